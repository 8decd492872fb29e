"""A decision from some held-out rows, finished with all training rows."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis

from fewest.core.rows import Rows
from fewest.metrics import METRICS
from fewest.models.base import Training
from fewest.models.logistic import Logistic
from fewest.models.proportional import Poisson
from fewest.targets import Classes, Counts, Survival
from fewest.targets.thresholds import ThresholdRule

N, SOME = 10_000, slice(-1000, None)
WEIGHTS = np.ones(N)


def classes(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=N)
    return x, Classes(1 * (0.7 * x + random.logistic(size=N) > 1), np.array([0, 1]))


def decided(target, held_out, own, metric):
    first = target.take(SOME).decision(held_out[None, SOME, None], WEIGHTS[SOME], metric)
    return first, target.finished(first, lambda: own[None, :, None], WEIGHTS, metric)


@pytest.mark.parametrize("metric", ["error", "auc"])
@pytest.mark.parametrize("shrinkage", [1, 0.2])
def test_odds_ratios_are_those_of_a_plain_fit_whatever_the_penalty(metric, shrinkage):
    for seed in range(4):
        x, target = classes(seed)
        _, last = decided(target, shrinkage * x, shrinkage * x, METRICS[metric])
        plain = LogisticRegression(C=1e6).fit(x[:, None], target.values)
        assert shrinkage * last.frequencies.slopes == approx(plain.coef_[0], abs=0.005)
        assert last.threshold == approx(0.5 if metric == "error" else target.y.mean(), abs=0.01)


def test_a_model_that_overfits_keeps_its_held_out_calibration():
    x, target = classes(0)
    first, last = decided(target, x, x + 2 * target.values, METRICS["error"])
    assert last is first


def test_a_learned_threshold_calls_the_same_rows_and_a_given_one_stays():
    x, target = classes(0)

    def under(**way):
        return ThresholdRule(**way).for_rows(METRICS["error"], target.values, WEIGHTS)

    first, last = decided(target, x, x, under(sensitivity=0.9))
    assert first.threshold != last.threshold
    assert (
        first.predictions(x[None, :, None], "label") == last.predictions(x[None, :, None], "label")
    ).all()
    assert decided(target, x, x, under(threshold=0.2))[1].threshold == 0.2


def test_the_baseline_hazard_outlasts_the_follow_up_of_the_latest_rows():
    random = np.random.default_rng(0)
    x, followed = random.normal(size=N), np.linspace(120, 0.1, N)
    death = random.exponential(80 * np.exp(-0.7 * x))
    target = Survival.of(np.minimum(death, followed), death <= followed, 60)
    first, last = decided(target, x, x, METRICS["c_index"])
    truth = 1 - np.exp(-60 / 80 * np.exp(0.7 * x))
    assert first.predictions(x[None, :, None], "chance").mean() < truth.mean() / 2
    assert last.predictions(x[None, :, None], "chance")[0] == approx(truth, abs=0.03)
    plain = CoxPHSurvivalAnalysis().fit(x[:, None], target.y)
    assert last.inverse_link.slopes == approx(plain.coef_, abs=0.003)


@pytest.mark.parametrize("family", [Logistic(), Poisson()])
def test_with_many_events_no_penalty_bends_the_ratios_of_correlated_columns(family):
    random = np.random.default_rng(0)
    X = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 2 * N)
    counts = random.poisson(np.exp(X @ [0.7, -0.4] - 1))
    is_count = isinstance(family, Poisson)
    target = Counts.of(counts) if is_count else Classes(1 * (counts > 0), np.array([0, 1]))
    fitted = family.fit(Training(X, target, np.ones(2 * N), 0, Rows()), family.settings)
    ratios = fitted.coefficients[:, 1, 0] / fitted.coefficients[:, 0, 0]
    assert ratios == approx(ratios[-1], abs=0.012)  # About half a standard error.


def test_hazard_ratios_never_overshoot_a_plain_fit():
    random = np.random.default_rng(0)
    x, weights, metric = random.normal(size=300), np.ones(300), METRICS["c_index"]
    target = Survival.of(random.exponential(np.exp(-x)), np.ones(300, dtype=bool), 1)
    in_folds = target.decision(0.5 * x[None, :, None], weights, metric)
    last = target.finished(in_folds, lambda: 0.7 * x[None, :, None], weights, metric)
    plain = CoxPHSurvivalAnalysis().fit(x[:, None], target.y)
    assert 0.7 * last.inverse_link.slopes == approx(plain.coef_, rel=0.01)
