"""The mathematics, against scikit-survival, scikit-learn and plain loops."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sksurv import metrics as reference
from sksurv.compare import compare_survival
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.nonparametric import kaplan_meier_estimator

from fewest.metrics import METRICS
from fewest.metrics.censoring import kaplan_meier
from fewest.models.base import Training
from fewest.models.proportional import Cox, CoxRegression, Poisson
from fewest.models.trees import Boosting
from fewest.ranking import Sample, rank_columns
from fewest.ranking.adjusted import adjusted_for
from fewest.stats.proportional import ScoreTests
from fewest.targets import Counts, Survival
from tests.events.samples import policies, tied


def claims(n_rows=200):
    frame = policies(n_rows)
    target = Counts.of(frame["claims"].to_numpy(), frame["years"].to_numpy())
    return frame.select("a", "b", "c", "d").to_numpy(), target


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("alpha", [0, 3.0])
def test_cox_coefficients(ties, alpha):
    X, target = tied()
    expected = CoxPHSurvivalAnalysis(alpha, ties=ties, tol=1e-14).fit(X, target.y).coef_
    assert CoxRegression(alpha, ties).fit(X, target.y).coef_ == approx(expected, abs=1e-7)


@pytest.mark.parametrize("n_rows", [80, 12], ids=["tall", "wide"])
def test_the_cox_family_is_a_ridge_with_efrons_ties(n_rows):
    _, target = tied(n_rows)
    X = np.random.default_rng(1).normal(size=(n_rows, 15))
    model = Cox().fit(Training(X, target, np.ones(n_rows)), [{"penalty": 0.1}])
    alpha = 0.1 * X.var(axis=0).sum()
    expected = CoxPHSurvivalAnalysis(alpha, ties="efron", tol=1e-14).fit(X, target.y).coef_
    assert model.coefficients[0, :, 0] == approx(expected, abs=1e-7)


def test_a_weight_counts_as_so_many_rows():
    X, target = tied()
    times = np.arange(80) % 3
    copies = np.repeat(np.arange(80), times)
    weighted = CoxRegression(0, "breslow").fit(X, target.y, times.astype(float))
    assert weighted.coef_ == approx(
        CoxRegression(0, "breslow").fit(X[copies], target.y[copies]).coef_
    )
    for name in ("c_index", "horizon_auc", "horizon_brier"):
        values, chances = tied(horizon=5)[1].values, 1 / (1 + np.exp(-X[:, 0]))
        expected = METRICS[name].loss(values[copies], chances[copies])
        assert METRICS[name].loss(values, chances, times.astype(float)) == approx(expected)


@pytest.mark.parametrize("penalty", [0, 0.1])
def test_poisson_coefficients_with_exposure_and_weights(penalty):
    X, target = claims()
    weights = np.tile([0.5, 1.5], 100)
    model = Poisson().fit(Training(X, target, weights), [{"penalty": penalty}])
    sizes = weights * target.exposures
    spread = np.average(np.square(X - weights @ X / 200).mean(axis=1), weights=sizes)
    alpha = penalty * spread * (weights @ target.events) / sizes.sum()
    expected = PoissonRegressor(alpha=alpha, solver="newton-cholesky", tol=1e-12)
    expected.fit(X, target.y, sample_weight=sizes)
    assert np.exp(model.outputs(X)[0, :, 0]) == approx(expected.predict(X), rel=1e-7)


def test_the_metrics_and_kaplan_meier():
    X, target = tied()
    y, risks = target.y, np.array([X[:, 0], X[:, 1].round(), np.zeros(80)])
    expected = [reference.concordance_index_censored(y["event"], y["time"], r)[0] for r in risks]
    assert 1 - METRICS["c_index"].losses(target.values, risks) == approx(expected, abs=1e-12)
    curve = kaplan_meier_estimator(y["event"], y["time"])
    assert np.array(kaplan_meier(target.values, np.ones(80))) == approx(np.array(curve))
    X, target = claims()
    expected = mean_poisson_deviance(target.events, np.exp(X[:, 0]) * target.exposures)
    assert METRICS["poisson_deviance"].loss(target.values, np.exp(X[:, 0])) == approx(expected)


def test_the_metrics_at_a_horizon():
    X, target = tied()
    times = target.times + np.random.default_rng(0).random(80)
    target, chances = Survival.of(times, target.events > 0, 6), 1 / (1 + np.exp(-X[:, 0]))
    area = reference.cumulative_dynamic_auc(target.y, target.y, chances, 6)[0][0]
    assert 1 - METRICS["horizon_auc"].loss(target.values, chances) == approx(area)
    brier = reference.brier_score(target.y, target.y, 1 - chances, 6)[1][0]
    assert METRICS["horizon_brier"].loss(target.values, chances) == approx(brier)


def test_an_influence_on_the_c_index_is_its_slope_in_a_rows_weight():
    (X, target), metric = tied(30), METRICS["c_index"]
    risks, weights = X[:, 0].round(), np.random.default_rng(1).uniform(0.5, 2, 30)
    loss = metric.loss(target.values, risks, weights)
    moved = [metric.loss(target.values, risks, weights * (1 + 1e-7 * row)) for row in np.eye(30)]
    slopes = (np.array(moved) - loss) / 1e-7
    assert metric.influences(target.values, risks, weights) == approx(slopes, abs=1e-6)


def test_the_score_test_is_the_log_rank_test():
    X, target = tied()
    target = Survival.of(target.times + np.random.default_rng(0).random(80), target.events > 0)
    groups = np.column_stack([X[:, 0] > 0, np.digitize(X[:, 1], [-0.5, 0.5]), np.ones(80)])
    expected = [compare_survival(target.y, column)[1] for column in groups.T[:2]]
    for table in (groups, sparse.csr_array(groups)):
        ranking = rank_columns("f", Sample(table, target, categorical=np.array([0, 1, 0], bool)))
        assert ranking.p_values == approx([*expected, 1])


def test_overdispersed_counts_do_not_make_noise_significant():
    random = np.random.default_rng(0)
    years = random.uniform(0.1, 3, 400)
    target = Counts.of(random.poisson(10 * years * random.gamma(1, size=400)), years)
    X = random.normal(size=(400, 1000)) + 2 * years[:, None] * (np.arange(1000) % 2) / 10
    assert np.mean(rank_columns("f", Sample(X, target)).p_values < 0.05) == approx(0.05, abs=0.025)


def test_adjusting_takes_out_an_effect_that_multiplies():
    random = np.random.default_rng(0)
    age, gene, bent = random.normal(size=(3, 2000))
    rates, X = np.exp(1.5 * age + 0.2 * gene), np.column_stack([age, gene, age**2 + bent])
    in_time = Survival.of(random.exponential(1 / rates), np.ones(2000, dtype=bool))
    ranking = rank_columns("f", adjusted_for(Sample(X, in_time), np.array([0])))
    assert ranking.p_values[0] < 1e-6 and ranking.p_values[1] > 0.01


@pytest.mark.parametrize("sample", [tied, claims])
def test_score_tests_are_those_of_the_whole_information(sample):
    X, target = sample()
    sets = target.risk_sets(np.ones(len(X)))
    columns, steps = sets.arranged(X.T), 1e-5 * np.eye(4)
    start = np.array([0.5, -0.3, 0, 0])

    def gradient(at):
        return (
            np.array(
                [sets.at((at + h) @ columns).log - sets.at((at - h) @ columns).log for h in steps]
            )
            / 2e-5
        )

    information = (
        np.array([gradient(start - 10 * h) - gradient(start + 10 * h) for h in steps]) / 2e-4
    )
    tests = ScoreTests.at(sets.at(start @ columns), columns[:2], columns[2:])
    assert tests.scores == approx(gradient(start)[2:], abs=1e-6)
    own = [np.linalg.inv(information[np.ix_(at, at)])[2, 2] for at in ([0, 1, 2], [0, 1, 3])]
    assert 1 / tests.variances == approx(own, rel=1e-4)


def test_the_chance_by_a_horizon_is_breslows():
    X, target = tied()
    target = Survival.of(target.times + np.random.default_rng(0).random(80), target.events > 0, 6)
    decision = target.decision(X[None, :, :1], np.ones(80), METRICS["c_index"])
    risks = decision.predictions(X[None, :, :1], "risk")[0]
    fitted = CoxPHSurvivalAnalysis().fit(X[:, :1], target.y)
    assert risks == approx(fitted.predict(X[:, :1]), rel=0.03)
    curves = (
        BreslowEstimator().fit(risks, target.events > 0, target.times).get_survival_function(risks)
    )
    assert decision.predictions(X[None, :, :1], "chance")[0] == approx(
        [1 - each(6) for each in curves]
    )


def test_boosting_does_not_overshoot_a_rare_huge_count():
    X = np.repeat([0.0, 1], [970, 30])[:, None]
    target = Counts.of(np.where(X[:, 0], 1e5, 1))
    family = Boosting(2, 100)
    rates = np.exp(family.fit(Training(X, target, np.ones(1000)), family.settings).outputs(X))
    assert rates.max() < 1.1e5 and rates[-1, [0, -1], 0] == approx([1, 1e5], rel=0.3)
