import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer, mean_squared_error
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fewest.core.batches import Additions, Removals, Subsets
from fewest.core.errors import InputError
from fewest.core.folds import Folds, draw_folds
from fewest.core.units import Units
from fewest.execution.workers import Workers
from fewest.metrics import find_metric
from fewest.wrapper.refit import RefitEvaluator
from tests.builders import changed, problem_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 5))
NUMBERS = 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * RANDOM.normal(size=40)
TWO = np.where(NUMBERS + RANDOM.normal(size=40) > 0, "yes", "no")
THREE = np.array(["a", "b", "c"])[np.digitize(NUMBERS, [-1.5, 1.5])]
WEIGHTS = RANDOM.uniform(0.1, 3, size=40)
LEAVE_ONE_OUT = Folds.leave_one_out(40)


def pose(y, metric, *, data=X, weights=None, folds=None):
    classes, target = np.unique(y, return_inverse=True) if y.dtype.kind == "U" else (None, y)
    folds = folds or draw_folds(len(y), 4, classes=None if classes is None else target)
    metric = find_metric(metric) if isinstance(metric, str) else metric
    return problem_of(data, target, classes, weights, folds, metric, Units.single(data.shape[1]))


def losses_of(estimator, problem, *subsets):
    evaluator = RefitEvaluator(estimator, problem)
    losses = evaluator.evaluate(Subsets(subsets))
    assert evaluator.failures == []
    return losses


@pytest.mark.parametrize("is_foreign", [False, True])
@pytest.mark.parametrize(
    ("estimator", "y", "name"),
    [
        (Ridge(), NUMBERS, "r2"),
        (DecisionTreeRegressor(max_depth=3, random_state=0), NUMBERS, "neg_mean_absolute_error"),
        (DecisionTreeClassifier(max_depth=2, random_state=0), TWO, "roc_auc"),
        (DecisionTreeClassifier(class_weight={"a": 9}, random_state=0), THREE, "accuracy"),
        (LinearSVC(), TWO, "roc_auc"),
        (GaussianNB(), THREE, "roc_auc_ovr"),
        (GaussianNB(), THREE, "neg_log_loss"),
    ],
)
def test_losses_are_those_of_cross_val_score(estimator, y, name, is_foreign):
    problem = pose(y, get_scorer(name) if is_foreign else name)
    subsets = [(0, 3), (3, 4), (1,)]
    losses = losses_of(estimator, problem, *subsets)
    expected = [
        cross_val_score(estimator, X[:, s], y, cv=list(problem.folds), scoring=name)
        for s in subsets
    ]
    assert np.allclose(-losses if is_foreign else problem.metric.score(losses), expected)


def test_classes_need_not_be_sorted():
    problem = pose(TWO, "auc")
    flipped = changed(problem, classes=problem.classes[::-1], target=1 - problem.target)
    for model in (LinearSVC(), GaussianNB()):
        assert np.allclose(losses_of(model, problem, (3,)), losses_of(model, flipped, (3,)))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("metric", ["mse", get_scorer("neg_mean_squared_error")])
def test_weights_reach_the_fit_through_pipelines_and_the_score(metric, routing):
    model = make_pipeline(StandardScaler(), make_pipeline(Ridge(alpha=20)))
    problem, expected = pose(NUMBERS, metric, weights=WEIGHTS), []
    for train, test in problem.folds:
        weights = {"pipeline__ridge__sample_weight": WEIGHTS[train]}
        predicted = clone(model).fit(X[train, 3:], NUMBERS[train], **weights).predict(X[test, 3:])
        expected.append(mean_squared_error(NUMBERS[test], predicted, sample_weight=WEIGHTS[test]))
    with config_context(enable_metadata_routing=routing):
        assert np.allclose(losses_of(model, problem, (3, 4)), expected)


def test_weights_are_never_ignored_silently():
    evaluator = RefitEvaluator(KNeighborsRegressor(), pose(NUMBERS, "mse", weights=WEIGHTS))
    assert [notice.code for notice in evaluator.notices] == ["weights-not-passed"]
    with pytest.raises(InputError, match="sample_weight"):
        RefitEvaluator(Ridge(), pose(NUMBERS, lambda model, X, y: 0.0, weights=WEIGHTS))


@pytest.mark.parametrize(
    ("estimator", "y", "name"),
    [
        (Ridge(), NUMBERS, "r2"),
        (LinearSVC(), TWO, "roc_auc"),
        (GaussianNB(), THREE, "neg_log_loss"),
    ],
)
def test_a_foreign_scorer_pools_like_a_built_in_metric(estimator, y, name):
    ours, theirs = (pose(y, metric, folds=LEAVE_ONE_OUT) for metric in (name, get_scorer(name)))
    expected = ours.metric.score(losses_of(estimator, ours, (), (3, 4))).mean(axis=1)
    assert np.allclose(-losses_of(estimator, theirs, (), (3, 4))[:, 0], expected)
    assert expected[1] > expected[0]


def test_a_class_missing_from_a_training_fold_gets_no_probability():
    y = np.where(np.arange(40) == 0, "a", TWO)
    problem = pose(y, "brier", folds=Folds(40, (np.array([0]),)))
    model = LogisticRegression().fit(X[1:, [3]], y[1:])
    expected = 1 + np.square(model.predict_proba(X[:1, [3]])).sum()
    assert losses_of(LogisticRegression(), problem, (3,))[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("data", [sparse.csc_array(X), pd.DataFrame(X), pl.DataFrame(X)])
def test_containers_agree(data):
    model, batch = KNeighborsRegressor(), Removals((0, 3, 4), np.array([0, 4]))
    expected = RefitEvaluator(model, pose(NUMBERS, "rmse")).evaluate(batch)
    losses = RefitEvaluator(model, pose(NUMBERS, "rmse", data=data)).evaluate(batch)
    assert np.allclose(losses, expected)


def test_column_types_reach_the_estimator():
    frame = pd.DataFrame({"noise": X[:, 0], "level": pd.Categorical(THREE)})
    encode = (OneHotEncoder(), make_column_selector(dtype_include="category"))
    model = make_pipeline(make_column_transformer(encode, remainder="passthrough"), Ridge())
    noise, level = losses_of(model, pose(NUMBERS, "mse", data=frame), (0,), (1,)).mean(axis=1)
    assert level < noise / 2


def test_a_missing_value_fails_only_its_own_subsets_unless_imputed():
    holed = X.copy()
    holed[7, 1] = np.nan
    problem = pose(NUMBERS, "mse", data=holed)
    evaluator = RefitEvaluator(LinearRegression(), problem)
    losses = evaluator.evaluate(Additions((), np.arange(5)))
    assert np.isinf(losses).all(axis=1).tolist() == [False, True, False, False, False]
    assert ["NaN" in str(failure) for failure in evaluator.failures] == [True]
    assert np.isfinite(losses_of(make_pipeline(SimpleImputer(), Ridge()), problem, (1,))).all()


def test_a_score_of_nan_is_a_failure():
    def scorer(model, X, y):
        return np.nan if X.shape[1] == 2 else 1.0

    evaluator = RefitEvaluator(Ridge(), pose(NUMBERS, scorer))
    assert evaluator.evaluate(Subsets([(0,), (0, 1)]))[:, 0].tolist() == [-1, np.inf]
    assert len(evaluator.failures) == 1


def test_a_bad_parameter_fails_every_subset():
    evaluator = RefitEvaluator(Ridge(alpha=-1), pose(NUMBERS, "mse"))
    assert np.isinf(evaluator.evaluate(Subsets([(), (0,), (1,)]))[1:]).all()
    assert ["alpha" in str(failure) for failure in evaluator.failures] == [True, True]


class Interrupted(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise KeyboardInterrupt


class InterruptedNetwork(MLPRegressor):
    def _backprop(self, *arguments):
        raise KeyboardInterrupt


@pytest.mark.parametrize("estimator", [Interrupted(), InterruptedNetwork()])
def test_ctrl_c_stops_everything(estimator):
    with pytest.raises(KeyboardInterrupt):
        RefitEvaluator(estimator, pose(NUMBERS, "mse")).evaluate(Subsets([(0,)]))


def test_racing_keeps_the_winner_and_exact_losses_for_any_number_of_jobs():
    wide = np.column_stack([X, np.random.default_rng(1).normal(size=(40, 25))])
    problem, batch = pose(NUMBERS, "mse", data=wide), Additions((3,), np.delete(np.arange(30), 3))
    full = RefitEvaluator(Ridge(), problem).evaluate(batch)
    evaluator = RefitEvaluator(Ridge(), problem, racing=True)
    raced = evaluator.evaluate(batch)
    finished = np.isfinite(raced).all(axis=1)
    assert finished[full.mean(axis=1).argmin()] and finished.sum() < 10
    assert np.array_equal(raced[finished], full[finished]) and np.isinf(raced[~finished]).all()
    assert evaluator.failures == []
    with Workers(2) as workers:
        shared = RefitEvaluator(Ridge(), problem, racing=True, workers=workers).evaluate(batch)
    assert np.array_equal(shared, raced)
