import tracemalloc

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewest.core.batches import Additions, Removals, Subsets
from fewest.engines import fold_columns
from fewest.wrapper.incremental import make_evaluator
from tests.builders import changed
from tests.engines.contract import SPLITTERS, TABLES, check_walk, make_problem, refit_losses


def walk(estimator, problem, **options):
    return check_walk(estimator, problem, engine="neighbours", steps=3, **options)


@pytest.mark.parametrize("table", TABLES)
def test_awkward_tables(table):
    walk(KNeighborsClassifier(3), make_problem(table, n_classes=3))
    walk(KNeighborsRegressor(2, weights="distance"), make_problem(table), start=(0, 1))


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_splitters(splitter):
    problem = make_problem(n_classes=2, splitter=splitter, metric="auc", bundled=True)
    walk(KNeighborsClassifier(3), problem, most_refitted=0, threads=2)


@pytest.mark.parametrize("table", ["counts", "binary"])
@pytest.mark.parametrize(
    ("model", "n_classes", "metric"),
    [
        (KNeighborsClassifier(4), 2, "error"),
        (KNeighborsClassifier(5, p=1, leaf_size=5), 3, "f1"),
        (KNeighborsClassifier(weights="distance"), 3, "error"),
        (KNeighborsClassifier(weights="distance", algorithm="ball_tree"), 2, "brier"),
        (KNeighborsRegressor(), 0, "mae"),
    ],
)
def test_ties_are_broken_as_a_refit_breaks_them(table, model, n_classes, metric):
    problem = make_problem(table, n_classes=n_classes, metric=metric, n_rows=150)
    walk(model, problem, most_refitted=0)


@pytest.mark.parametrize("table", ["plain", "counts", "shifted"])
def test_ties_and_rounding_without_a_tree(table):
    model = KNeighborsClassifier(algorithm="brute", weights="distance")
    walk(model, make_problem(table, n_classes=2, metric="auc"))
    walk(KNeighborsRegressor(3), make_problem(table, is_sparse=True), start=(1, 2, 3))


@pytest.mark.parametrize(("table", "most_refitted"), [("missing", 0.6), ("counts", 1)])
@pytest.mark.parametrize("kept_bytes", [0, 2**28])
def test_behind_steps(table, most_refitted, kept_bytes, monkeypatch):
    monkeypatch.setattr(fold_columns, "KEPT_BYTES", kept_bytes)
    model = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier())
    walk(model, make_problem(table, n_classes=2), most_refitted=most_refitted)


@pytest.mark.parametrize("bundled", [False, True])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_removals_from_a_wide_table(bundled, weights):
    model = KNeighborsClassifier(3, weights=weights)
    problem = make_problem("wide", n_classes=2, metric="auc", bundled=bundled)
    batch = Removals(tuple(range(18)), np.arange(17, 0, -1))
    evaluator = make_evaluator(model, problem)
    expected = [refit_losses(model, problem, batch.subset(place)) for place in range(len(batch))]
    np.testing.assert_allclose(evaluator.evaluate(batch), expected)
    assert evaluator.n_refitted == 0


def test_harmless_ties_need_no_refit():
    problem = make_problem(n_classes=2)
    twice = np.arange(61) // 2
    problem = changed(problem, X=problem.X[twice], target=problem.target[twice])
    walk(make_pipeline(StandardScaler(), KNeighborsClassifier()), problem, most_refitted=0)


def test_weights_count_in_the_score_alone():
    model, problem = KNeighborsClassifier(), make_problem(n_classes=2, weighted=True)
    batch = Additions((0,), np.arange(1, 8))
    fast, slow = (make_evaluator(model, problem, engine=name) for name in ("auto", "refit"))
    assert fast.engine == "neighbours"
    assert [notice.code for notice in fast.notices] == ["weights-not-passed"]
    np.testing.assert_allclose(fast.evaluate(batch), slow.evaluate(batch))


def test_many_rows_need_no_matrix_of_distances():
    model, problem = KNeighborsRegressor(), make_problem(n_rows=5000)
    evaluator = make_evaluator(model, problem)
    alone = evaluator.evaluate(Subsets([(0, 1)]))
    tracemalloc.start()
    losses = evaluator.evaluate(Additions((0,), np.arange(1, 8)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2
    np.testing.assert_allclose([alone[0], losses[0]], [refit_losses(model, problem, (0, 1))] * 2)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"metric": "cosine"}, "distance"),
        ({"p": 3}, "distance"),
        ({"weights": np.exp}, "function"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"n_neighbors": 50}, "training rows"),
    ],
)
def test_obstacles(options, reason):
    assert reason in make_evaluator(KNeighborsRegressor(**options), make_problem()).reason
