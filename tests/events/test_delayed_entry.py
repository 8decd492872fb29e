"""Rows that come under observation late, against statsmodels, scikit-survival and plain loops."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from statsmodels.duration.hazard_regression import PHReg

import fewest
from fewest.metrics import METRICS
from fewest.metrics.censoring import kaplan_meier
from fewest.models.proportional import CoxRegression
from fewest.targets import Survival
from fewest.targets.follow_up import follow_up_notices

OPTIONS = {"event": "died", "entry": "joined", "models": "cox", "effort": "quick", "horizon": 10}


def registry(n_rows, seed=0):
    """Only those who live to their entry are ever seen."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    death = random.exponential(10 / np.exp(0.8 * X[:, 0] - 0.5 * X[:, 1]))
    joined = random.uniform(-2, 12, n_rows).clip(0)
    end = joined + random.uniform(2, 15, n_rows)
    frame = pl.DataFrame(X, schema=list("abc"))
    frame = frame.with_columns(joined=joined, years=np.minimum(death, end), died=death <= end)
    return frame.filter(death > joined)


def true_chances(frame):
    return 1 - np.exp(-np.exp(0.8 * frame["a"] - 0.5 * frame["b"]).to_numpy())


def tied(n_rows=250, shift=0.0):
    """Whole times, so that entries tie with events unless they are shifted."""
    frame = registry(n_rows)
    entries, times = np.floor(frame["joined"].to_numpy()), np.ceil(frame["years"].to_numpy())
    target = Survival.of(times, frame["died"].to_numpy(), 10, entries + shift)
    return frame.select("a", "b", "c").to_numpy(), target


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_coefficients_are_those_of_statsmodels(ties):
    X, target = tied(shift=0.5)  # statsmodels counts a row as at risk at its very entry.
    expected = PHReg(target.times, X, target.events, target.values["entry"], ties=ties).fit()
    assert CoxRegression(0, ties).fit(X, tied()[1].y).coef_ == approx(expected.params, abs=1e-7)


def test_the_baseline_hazard_is_breslows_over_the_rows_at_risk():
    frame = registry(300)
    times, events, entries = (frame[name].to_numpy() for name in ("years", "died", "joined"))
    outputs = frame["a"].to_numpy()[None, :, None]
    decision = Survival.of(times, events, 10, entries).decision(
        outputs, np.ones(len(frame)), METRICS["c_index"]
    )
    rates = np.exp(decision.predictions(outputs, "risk")[0])
    jumps = [1 / rates[(entries < t) & (t <= times)].sum() for t in times[events & (times <= 10)]]
    assert decision.inverse_link.baseline(10) == approx(sum(jumps))


def test_kaplan_meier_is_that_of_scikit_survival():
    values = tied()[1].values
    times, free = kaplan_meier(values, np.ones(len(values)))
    at, expected = kaplan_meier_estimator(values["event"], values["time"], values["entry"])
    assert free == approx(expected[at.searchsorted(times)])


def test_the_c_index_counts_only_pairs_that_were_at_risk_together():
    X, target = tied()
    risks, weights, metric = X[:, 0].round(1), np.exp(X[:, 2] / 3), METRICS["c_index"]
    time, event, entry = (target.values[name] for name in ("time", "event", "entry"))
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] * outlasts * (entry < time[:, None]) * np.outer(weights, weights)
    wrong = (risks > risks[:, None]) + (risks == risks[:, None]) / 2
    loss = metric.loss(target.values, risks, weights)
    assert loss == approx((pairs * wrong).sum() / pairs.sum())
    nudged = weights * (1 + 1e-6 * np.eye(len(weights))[:10])
    moves = [(metric.loss(target.values, risks, each) - loss) / 1e-6 for each in nudged]
    assert metric.influence(target.values, risks, weights)[:10] == approx(moves, abs=1e-7)


def test_the_brier_score_is_that_of_the_population_that_nobody_saw_whole():
    frame = registry(40_000)
    target = Survival.of(*(frame[n].to_numpy() for n in ("years", "died")), 10, frame["joined"])
    everyone = true_chances(
        pl.DataFrame(np.random.default_rng(1).normal(size=(10**5, 2)), ["a", "b"])
    )
    found = METRICS["horizon_brier"].loss(target.values, true_chances(frame), None)
    assert found == approx(np.mean(everyone * (1 - everyone)), abs=0.006)


@pytest.mark.parametrize("more", [{}, {"models": "boosting"}, {"search": "forward"}])
def test_chances_are_right_only_with_the_entry(more):
    frame = registry(2500)
    options = OPTIONS | {"assess": "none", "sizes": [2]} | more
    result = fewest.select(frame, "years", **options)
    assert {"a", "b"} <= set(result.features)
    assert result.predict_proba(frame).mean() == approx(true_chances(frame).mean(), abs=0.04)
    if not more:
        ignoring = fewest.select(frame.drop("joined"), "years", **options | {"entry": None})
        assert ignoring.predict_proba(frame).mean() < true_chances(frame).mean() - 0.15


def test_a_saved_run_reads_the_entries_of_later_rows(tmp_path):
    result = fewest.select(registry(500), "years", assess="holdout", **OPTIONS)
    assert "entry" in result.held_out_frame().columns
    result.save(tmp_path / "run")
    result, later = fewest.load(tmp_path / "run"), registry(500, seed=1)
    target = Survival.of(*(later[n].to_numpy() for n in ("years", "died")), 10, later["joined"])
    expected = 1 - METRICS["c_index"].loss(
        target.values, result.predict(later.drop("joined")), None
    )
    assert result.evaluate(later).value == approx(expected)
    with pytest.raises(fewest.InputError, match="'joined' as the entry"):
        result.evaluate(later.drop("joined"))


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"years": pl.col("years") - pl.col("joined")}, {}, "on the same clock"),
        ({"joined": -pl.col("joined")}, {}, "from zero up to"),
        ({"joined": pl.date(2020, 1, 1)}, {}, "Entry times are numbers"),
        ({}, {"event": None, "horizon": None}, "--entry is for survival"),
        ({}, {"models": CoxPHSurvivalAnalysis()}, "cannot be told of delayed entry"),
    ],
)
def test_entries_that_cannot_be_used_are_refused(change, options, words):
    with pytest.raises(fewest.InputError, match=words):
        fewest.select(registry(200).with_columns(**change), "years", **OPTIONS | options)


def test_rows_that_were_never_at_risk_are_left_out_with_a_notice():
    frame = registry(200)
    frame[0, "joined"], frame[1, "joined"] = frame[0, "years"], None
    result = fewest.select(frame, "years", assess="none", **OPTIONS)
    assert result.record.data.n_rows == len(frame) - 2
    assert [each.code for each in result.warnings].count("missing-target") == 2


def test_notices_of_too_few_rows_at_risk():
    def codes(times, events, horizon, entries=0.0):
        target = Survival.of(times, np.asarray(events), horizon, entries).values
        return [each.code for each in follow_up_notices(target, "the rows")]

    times, some = np.append(np.linspace(1, 24, 199), 90), np.arange(200) % 20 == 0
    assert codes(times, some, 12) == []
    assert codes(times, some, 60) == ["short-follow-up"]
    assert codes(times, np.ones(200, dtype=bool), 60) == []
    assert codes(times, some, 12, 1.2 * (times > 1.3)) == ["few-at-risk"]
