"""The figures beside the estimate, and the words that go with them."""

from dataclasses import replace

import numpy as np
import pytest

from fewest.api.evaluation import Evaluation
from fewest.assessment.loop import Experiment
from fewest.record import wording
from fewest.record.wording import detail_lines
from fewest.report.methods import methods_paragraph
from fewest.stats import Difference, Estimate, holdout_estimate
from tests.api.samples import codes, message, quickly, two_of_five


def linear(n_rows=400, n_columns=8, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    return X, 2 * X[:, 0] + X[:, 1] + random.normal(size=n_rows)


@pytest.fixture(scope="module")
def stable():
    return quickly(*linear(), keep="x0", assess="nested")


def test_a_stable_procedure_is_little_wider_than_a_fixed_model(stable):
    fixed = stable.evaluate(*linear(seed=1))
    ours, naive = ((each.high - each.low) / each.value for each in (stable.estimate, fixed))
    assert 1 < ours / naive <= 1.25
    assert "towards the better end" in methods_paragraph(stable.record)


def test_the_chosen_columns_are_compared_with_the_kept_ones(stable):
    against = stable.to_dict()["against_kept"]
    assert against["verdict"] == "better"
    X, y = linear()
    gap = np.std(y - X[:, :2] @ [2, 1]) - np.std(y - 2 * X[:, 0])
    assert against["value"] == pytest.approx(gap, abs=0.02)
    assert "Adding 1 column to the kept column improves" in str(stable)


def test_only_a_column_that_was_free_to_lose_is_marked(stable):
    assert stable.to_dict()["standing_out"] == {"features": ["x1"], "level": 0.1}
    assert stable.feature_frame().filter("stands_out")["feature"].to_list() == ["x1"]
    assert "x1 (false discovery rate 10%)" in " ".join(detail_lines(stable.record).values())


def test_kept_columns_do_not_count_towards_stability():
    X = np.random.default_rng(0).normal(size=(100, 60))
    y = X[:, :8].sum(axis=1) + 0.25 * X[:, 8:].sum(axis=1)
    options = {"keep": list(range(8)), "max_features": 10, "size_rule": "best", "sizes": [10]}
    assert quickly(X, y, assess="nested", **options).to_dict()["stability"] < 0.6


def changed(result, **fields):
    return replace(result.record, evidence=replace(result.record.evidence, **fields))


def test_the_rival_on_all_columns_is_named_or_said_to_be_missing(stable):
    assert "ridge regression on all 8 columns" in wording.comparison(stable.record)
    untested = changed(stable, against_all_columns=None)
    assert wording.comparison(untested).endswith("It was not tested against all 8 columns.")
    assert (
        "not tested against no columns"
        in quickly(*two_of_five(), assess="bbc").to_dict()["conclusion"]
    )


def test_a_verdict_that_the_interval_does_not_suggest_is_explained(stable):
    assert "The interval" not in wording.comparison(stable.record)
    assert "row by row" in wording.comparison(changed(stable, baseline=stable.estimate.high))
    unclear = replace(stable.record.evidence.against_baseline, verdict="unclear")
    assert "is stricter" in wording.comparison(changed(stable, against_baseline=unclear))
    corrected = Difference("a", "b", 0.05, 0.01, 0.09, 0.08, "unclear", "ber", "corrected")
    assert "follows the p-value" in str(corrected)


def test_advice_on_more_rows_foresees_the_hold_out(stable):
    record = replace(stable.record, provenance=replace(stable.record.provenance, options={}))
    assert "--assess nested" not in wording.rows_to_halve(record)
    larger = replace(record, data=replace(record.data, n_rows=6000))
    assert "--assess nested" in wording.rows_to_halve(larger)


@pytest.mark.parametrize(("value", "place"), [(0.15, "inside"), (0.18, "outside")])
def test_a_miss_allows_for_the_noise_of_the_test_rows(value, place):
    measured = Estimate(value, value - 0.06, value + 0.08, "error", "exact")
    expected = Estimate(0.10, 0.09, 0.11, "error", "holdout")
    assert place in str(Evaluation(**vars(measured), rows=100, expected=expected, warnings=()))


def drifting(start=0):
    when = np.arange(start, start + 200)
    x = np.random.default_rng(start).normal(size=200)
    return {"x": x, "t": when, "y": 3 * x + np.sin(when / 15)}


def test_evaluate_allows_for_time():
    result, later = quickly(drifting(), "y", time="t"), drifting(200)
    expected = holdout_estimate(later["y"], result.predict(later), "rmse", time=later["t"])
    found = result.evaluate(later)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))
    del later["t"]
    assert "role-column-absent" in codes(result.evaluate(later))
    assert result.to_dict()["standing_out"] is None


def test_a_time_limit_leaves_the_latest_periods_judged(monkeypatch):
    tested, judge = [], Experiment.judge

    def twice_only(self, procedure, split):
        tested.append(split[1])
        return judge(self, procedure, split) if len(tested) <= 2 else None

    monkeypatch.setattr(Experiment, "judge", twice_only)
    result = quickly(drifting(), "y", time="t", assess="nested", time_limit="1h")
    assert sorted(np.concatenate(tested[:2])) == list(range(180, 200))
    assert "the latest 20 rows" in message(result, "assessment-cut-short")
    assert result.cut_short
