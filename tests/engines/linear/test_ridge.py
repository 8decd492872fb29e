from itertools import cycle

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from fewest.core.batches import Additions
from fewest.engines.linear import gram
from fewest.wrapper.incremental import make_evaluator
from tests.builders import changed
from tests.engines.contract import (
    REGRESSION_METRICS,
    SPLITTERS,
    TABLES,
    check_walk,
    make_problem,
    refit_losses,
)

REGRESSORS = [Ridge(0.7), LinearRegression(), Ridge(2.0, fit_intercept=False)]
CASES = [*((model, "mse") for model in REGRESSORS), (LinearRegression(), "mae")]
CLASS_METRICS = ["ber", "accuracy", "f1", "auc", "average_precision"]


@pytest.fixture(params=["whole", "row by row"])
def gram_matrix(request, monkeypatch):
    if request.param == "row by row":
        monkeypatch.setattr(gram, "_MOST_WHOLE_CELLS", 0)


@pytest.mark.parametrize(("model", "metric"), CASES, ids=str)
@pytest.mark.parametrize("table", TABLES)
def test_awkward_tables(table, model, metric):
    problem = make_problem(table, metric=metric)
    start = range(0, 20) if table == "wide" else (0, 1)
    check_walk(model, problem, engine="ridge", start=start, steps=3, seed=len(metric + table))


@pytest.mark.parametrize("table", ["constant", "duplicate", "collinear", "scaled", "wide"])
@pytest.mark.parametrize("model", REGRESSORS[:2], ids=str)
def test_leave_one_out_on_awkward_tables(table, model):
    problem = make_problem(table, splitter="leave-one-out", n_rows=10)
    check_walk(model, problem, start=(0, 1, 2, 4, 6), steps=2)


@pytest.mark.parametrize("table", ["plain", "constant", "duplicate", "scaled", "shifted", "wide"])
def test_a_penalty_spares_the_refits(table):
    if table == "scaled":
        check_walk(make_pipeline(StandardScaler(), Ridge()), make_problem(table), most_refitted=0)
    else:
        check_walk(Ridge(), make_problem(table), most_refitted=0)


@pytest.mark.parametrize(
    ("splitter", "metric"),
    [*zip(SPLITTERS, cycle(REGRESSION_METRICS)), *zip(SPLITTERS, cycle(["mae", "r2", "rmse"]))],
)
def test_splitters_with_weights(splitter, metric):
    problem = make_problem(metric=metric, splitter=splitter, weighted=metric != "mse", n_rows=11)
    check_walk(Ridge(), problem, steps=2, most_refitted=0)


@pytest.mark.parametrize("splitter", ["folds", "time", "leave-one-out"])
@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_bundles(splitter, metric, gram_matrix):
    problem = make_problem(metric=metric, splitter=splitter, bundled=True, n_rows=9)
    check_walk(Ridge(), problem, steps=3, most_refitted=0)


@pytest.mark.parametrize(
    ("splitter", "weighted"),
    [("folds", False), ("folds", True), ("time", True), ("leave-one-out", False)],
)
def test_sparse_data_matches_a_converged_refit(splitter, weighted, gram_matrix):
    problem = make_problem(
        "constant", splitter=splitter, weighted=weighted, is_sparse=True, n_rows=12
    )
    check_walk(Ridge(), problem, reference=Ridge(tol=1e-13), steps=2, most_refitted=0)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_classifier_metrics(metric, n_classes):
    problem = make_problem(n_classes=n_classes, metric=metric, weighted=n_classes == 3)
    check_walk(RidgeClassifier(), problem, engine="ridge", steps=2, most_refitted=0)


@pytest.mark.parametrize("table", ["binary", "counts", "constant"])
@pytest.mark.parametrize("metric", ["error", "auc"])
def test_tied_rows_stay_tied(table, metric):
    problem = make_problem(table, n_classes=2, metric=metric, n_rows=60)
    check_walk(RidgeClassifier(), problem, steps=4, seed=3, most_refitted=0.5)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 3.0}], ids=str)
@pytest.mark.parametrize("splitter", ["folds", "leave-one-out"])
def test_class_weights(splitter, class_weight):
    problem = make_problem(n_classes=3, metric="auc", splitter=splitter, weighted=True, n_rows=10)
    check_walk(RidgeClassifier(class_weight=class_weight), problem, steps=2, most_refitted=0)


@pytest.mark.parametrize(
    ("table", "steps"),
    [
        ("constant", [StandardScaler()]),
        ("shifted", [MinMaxScaler(), StandardScaler(with_mean=False)]),
        ("plain", [SimpleImputer(), RobustScaler()]),
        ("missing", [SimpleImputer(), StandardScaler()]),
        ("missing", [MaxAbsScaler(), SimpleImputer(strategy="median")]),
        ("empty", [SimpleImputer()]),
        ("missing", []),
    ],
    ids=str,
)
@pytest.mark.parametrize("model", REGRESSORS[::2], ids=str)
def test_pipelines(model, table, steps):
    check_walk(make_pipeline(*steps, model), make_problem(table), steps=1, start=(5,))


@pytest.mark.parametrize("table", ["constant", "scaled"])
def test_scaling_spares_least_squares_the_refits(table):
    model = make_pipeline(StandardScaler(), LinearRegression())
    check_walk(model, make_problem(table), start=(0, 1, 6), steps=1, most_refitted=0.3, seed=1)


def test_a_long_forward_search_does_not_drift(gram_matrix):
    problem = make_problem("wide", n_rows=40)
    evaluator = make_evaluator(Ridge(0.01), problem)
    for size in range(45):
        found = evaluator.evaluate(Additions(tuple(range(size)), np.array([size])))
    expected = refit_losses(Ridge(0.01), problem, tuple(range(45)))
    np.testing.assert_allclose(found[0], expected, rtol=1e-9)
    assert evaluator.n_refitted == 0


def test_a_scaler_is_refitted_for_each_row_left_out():
    problem = make_problem(splitter="leave-one-out", n_rows=9)
    check_walk(make_pipeline(StandardScaler(), Ridge()), problem, steps=2, most_refitted=0)


def test_a_perfect_fit_keeps_its_tiny_loss():
    problem = make_problem(metric="rmse")
    problem = changed(problem, target=1e3 * problem.X[:, 0] + 1e-4 * problem.X[:, 1])
    found = make_evaluator(LinearRegression(), problem).evaluate(Additions((), np.arange(8)))
    np.testing.assert_allclose(found[0], refit_losses(LinearRegression(), problem, (0,)), rtol=1e-7)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Ridge(positive=True), "positive"),
        (Ridge(solver="sag"), "iterative"),
        (Ridge(alpha=np.ones(1)), "alpha"),
        (Ridge(alpha=-1), "refuses"),
        (RidgeClassifier(), "kind of target"),
    ],
    ids=str,
)
def test_other_settings_are_refitted(model, reason):
    evaluator = make_evaluator(model, make_problem())
    assert evaluator.engine == "refit"
    assert reason in evaluator.reason
