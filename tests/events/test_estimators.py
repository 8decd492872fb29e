"""scikit-survival's estimators, in the selectors and in `assess`."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge

import fewest
from fewest.metrics import METRICS
from fewest.models.proportional import CoxRegression
from fewest.targets import Survival
from tests.engines.contract import check_walk, make_problem
from tests.events.samples import counts, policies, survival, tied


def in_time(problem):
    """The same problem, with its number turned into a censored time that has ties."""
    times = np.round(np.exp(-problem.target / 2), 1)
    target = Survival.of(times, np.arange(len(times)) % 4 > 0)
    return replace(problem, data=replace(problem.data, response=target), metric=METRICS["c_index"])


@pytest.mark.parametrize(
    ("table", "model", "options"),
    [
        ("plain", CoxPHSurvivalAnalysis(), {}),
        ("binary", CoxPHSurvivalAnalysis(1.0, ties="efron"), {"bundled": True}),
        ("duplicate", CoxRegression(), {"weighted": True, "splitter": "bootstrap"}),
        ("constant", CoxRegression(0), {"splitter": "time"}),
        ("scaled", make_pipeline(StandardScaler(), CoxRegression(0)), {}),
        ("shifted", CoxRegression(), {"is_sparse": True}),
        ("wide", CoxRegression(), {"splitter": "leave-one-out"}),
    ],
)
def test_the_engine_gives_the_losses_of_refits(table, model, options):
    most = 1 if table == "constant" else 0
    problem = in_time(make_problem(table, **options))
    check_walk(model, problem, engine="cox", steps=3, most_refitted=most)


def test_forward_search_finds_scikit_learns_subset():
    (X, target), model, cv = tied(), CoxPHSurvivalAnalysis(), KFold(3)
    ours = fewest.WrapperSelector(model, n_features=3, cv=cv).fit(X, target.y)
    theirs = SequentialFeatureSelector(model, n_features_to_select=3, cv=cv).fit(X, target.y)
    assert ours.engine_ == "cox" and ours.support_.tolist() == theirs.support_.tolist()


@pytest.mark.parametrize("ranker", ["f", "mutual_information", "l1", CoxPHSurvivalAnalysis()])
def test_a_ranking_selector_takes_the_target(ranker):
    X, target = tied(200)
    selector = fewest.RankingSelector(ranker=ranker, n_features=2).fit(X, target.y)
    assert selector.support_.tolist() == [True, True, False, False]


@pytest.mark.filterwarnings("error")
def test_a_ranking_selector_finds_its_own_size():
    X, target = tied(200)
    assert fewest.RankingSelector().fit(X, target.y).support_.tolist() == [True, True, False, False]


@pytest.mark.parametrize("model", [CoxPHSurvivalAnalysis(), IPCRidge()], ids=["risks", "times"])
def test_assess_gives_the_models_own_score(model):
    (X, target), cv, model = tied(), KFold(4), make_pipeline(StandardScaler(), model)
    found = fewest.assess(model, X, target.y, cv=cv)
    assert found.fold_values == approx(cross_val_score(model, X, target.y, cv=cv))
    assert found.estimate.metric == "c_index" and found.baseline.value == 0.5


@pytest.mark.parametrize("method", ["loo", "holdout", ".632+", "bbc"])
def test_every_method_of_assessment(method):
    X, target = tied(50)
    model = [CoxRegression(), CoxRegression(9.0)] if method == "bbc" else CoxRegression()
    options = {"repeats": 5} if method == ".632+" else {}
    found = fewest.assess(model, X, target.y, method=method, **options).estimate
    assert 0.6 < found.value < 0.9 and found.low < found.value < found.high <= 1


def test_compare_and_diagnose():
    X, target = tied()
    found = fewest.compare({"a": CoxRegression(), "b": CoxRegression(50.0)}, X, target.y, cv=3)
    assert found.differences[0].verdict == "unclear"
    diagnosis = fewest.diagnose(CoxRegression(), X, target.y)
    assert diagnosis.decomposition is None and diagnosis.held_out > 0.7


def test_a_plain_regressor_is_refused_for_survival():
    X, target = tied()
    for call in (
        lambda: fewest.assess(PoissonRegressor(), X, target.y),
        lambda: fewest.WrapperSelector(PoissonRegressor()).fit(X, target.y),
        lambda: survival(models=PoissonRegressor()),
    ):
        with pytest.raises(fewest.InputError, match="not for survival times"):
            call()


def test_the_deviance_makes_a_target_a_count():
    frame, cv, model = policies(), KFold(3), PoissonRegressor()
    X, y = frame.select("a", "b", "c").to_numpy(), frame["claims"].to_numpy()
    expected = -cross_val_score(model, X, y, cv=cv, scoring="neg_mean_poisson_deviance")
    assert fewest.assess(model, X, y, cv=cv, metric="poisson_deviance").fold_values == approx(
        expected
    )
    selector = fewest.WrapperSelector(model, n_features=1, cv=cv, scoring="poisson_deviance")
    assert selector.fit(X, y).support_.tolist() == [True, False, False]


def test_select_takes_users_estimators():
    assert set(survival(models=CoxPHSurvivalAnalysis(1.0), assess="none").features) == {"a", "b"}
    result, later = counts(models=PoissonRegressor(alpha=0.01), assess="none"), policies(2000, 1)
    assert result.predict(later).sum() == approx(later["claims"].sum(), rel=0.15)
