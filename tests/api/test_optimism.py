"""The figure allows for the luck of picking the size on the rows that judge it."""

from dataclasses import replace

import numpy as np
import pytest

import fewest
from fewest.api.options import Options
from fewest.api.setup import set_up
from fewest.auto.choice import Chooser
from fewest.auto.predictor import fit_choice
from fewest.report.methods import methods_paragraph

OPTIONS = {"effort": "quick", "models": "ridge", "cv": 5}


def faint(seed, n_rows=60):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 12))
    return X, (0.5 * X[:, 0] + 0.4 * X[:, 1] + random.normal(size=n_rows) > 0).astype(int)


def held_out_error(X, y, size=None):
    """By hand: every fold at one size, or else at the size that it picks."""
    run = set_up(X, Options(target=y, **OPTIONS))
    said = np.empty(len(y))
    for train, test in run.experiment.scheme.folds:
        chooser = Chooser(part := run.data.take(train), run.portfolio, is_rough=True)
        choice = chooser.chosen(chooser.verdict.size if size is None else size)
        model = fit_choice(choice, run.portfolio, part)
        said[test] = model.predictions(X[test][:, model.columns], "label")
    return np.mean([np.mean(said[y == code] != code) for code in (0, 1)])


@pytest.fixture(scope="module")
def runs():
    return [fewest.select(*faint(seed), **OPTIONS) for seed in range(10)]


@pytest.fixture(scope="module")
def lucky(runs):
    return max(runs, key=lambda result: result.to_dict()["optimism"])


def own_sizes(X, y):
    run = set_up(X, Options(target=y, **OPTIONS))
    parts = (run.data.take(train) for train, _ in run.experiment.scheme.folds)
    return [Chooser(part, run.portfolio, is_rough=True).verdict.size for part in parts]


def test_the_allowance_is_what_folds_lose_at_their_own_sizes_against_one_anothers(runs):
    allowances = []
    for seed, result in enumerate(runs):
        (X, y), size = faint(seed), len(result.features)
        picks = [own for own in own_sizes(X, y) if own] or [size]
        errors = {own: held_out_error(X, y, own) for own in {None, size, *picks}}
        lost = errors[None] - np.mean([errors[own] for own in picks])
        allowances.append(lost * (size > 0 and lost > 0.02 * errors[size]))
        assert result.to_dict()["optimism"] == pytest.approx(allowances[-1])
        assert result.estimate.value == pytest.approx(errors[size] + allowances[-1])
    assert any(allowances) and not all(allowances)


def test_the_whole_curve_and_the_comparisons_move_together(runs, lucky):
    evidence, X, y = lucky.record.evidence, *faint(runs.index(lucky))
    assert lucky.estimate == lucky.at(len(lucky.features)).estimate
    assert lucky.at(5).estimate.value == pytest.approx(held_out_error(X, y, 5) + evidence.optimism)
    assert evidence.against_baseline.value == pytest.approx(lucky.estimate.value - 0.5)
    for row in lucky.size_frame().iter_rows(named=True):
        assert row["difference"] == pytest.approx(row["value"] - lucky.estimate.value)


@pytest.mark.parametrize("other", [{"sizes": []}, {"jobs": 2}])
def test_neither_the_sizes_shown_nor_the_jobs_change_it(runs, lucky, other):
    assert fewest.select(*faint(runs.index(lucky)), **OPTIONS, **other).estimate == lucky.estimate


def test_the_kept_columns_alone_were_no_pick():
    results = (fewest.select(*faint(seed), keep=["x5"], **OPTIONS) for seed in range(10))
    result = next(own for own in results if own.record.evidence.optimism)
    assert result.at(1).record.evidence.optimism == 0
    gain = result.estimate.value - result.at(1).estimate.value
    assert result.record.evidence.against_kept.value == pytest.approx(gain)


def test_the_output_and_the_saved_run_say_so(lucky, tmp_path):
    lucky.save(tmp_path)
    loaded, points = fewest.load(tmp_path), f"{100 * lucky.to_dict()['optimism']:.1f} points"
    assert f"It allows {points} for luck" in " ".join(str(loaded).split())
    assert points in methods_paragraph(loaded.record)
    plain = replace(loaded.record, evidence=replace(loaded.record.evidence, optimism=0.0))
    assert "their own number" not in methods_paragraph(plain)


@pytest.mark.parametrize(
    ("n_rows", "other"),
    [(60, {"cv": 3}), (60, {"time": np.arange(60)}), (60, {"max_evaluations": 3}), (2000, {})],
)
def test_folds_pick_no_size_where_that_would_measure_something_else(n_rows, other):
    def picks_size(X, y, **more):
        return set_up(X, Options(target=y, **OPTIONS | more)).experiment.procedures[0].picks_size

    assert picks_size(*faint(0)) and not picks_size(*faint(0, n_rows), **other)
