import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewest.core.batches import Additions
from fewest.wrapper.incremental import make_evaluator
from tests.builders import changed
from tests.engines.contract import (
    CLASS_METRICS,
    SPLITTERS,
    TABLES,
    check_walk,
    make_problem,
    refit_losses,
)


@pytest.mark.parametrize("solver", ["svd", "lsqr", "eigen"])
@pytest.mark.parametrize("table", TABLES)
def test_awkward_tables(table, solver):
    problem = make_problem(table, n_classes=2 + len(table) % 2, metric="log_loss")
    start = range(8) if table == "wide" else (0, 1, 5)
    # The other solvers do not centre the columns, so far from zero their own rounding shows.
    tolerance = 1e-5 if table == "shifted" and solver != "svd" else 1e-8
    check_walk(LDA(solver=solver), problem, engine="lda", start=start, steps=2, tolerance=tolerance)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_metrics(metric, n_classes):
    problem = make_problem(n_classes=n_classes, metric=metric, weighted=n_classes == 2)
    check_walk(LDA(), problem, steps=2, most_refitted=0)


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_splitters_with_bundles_and_priors(splitter):
    problem = make_problem(n_classes=3, metric="brier", splitter=splitter, bundled=True)
    check_walk(LDA(priors=[0.5, 0.2, 0.3]), problem, steps=2, most_refitted=0)


@pytest.mark.parametrize("table", ["scaled", "missing", "empty"])
def test_pipelines(table):
    model = make_pipeline(SimpleImputer(), StandardScaler(), LDA())
    check_walk(model, make_problem(table, n_classes=3, metric="log_loss"), steps=2)


def test_a_direction_that_the_solver_drops_is_refitted():
    problem = make_problem(n_classes=3, metric="log_loss", splitter="time")
    train, target, X = problem.folds.train(1), problem.target, problem.X.copy()
    means = np.array([X[train][target[train] == code, 1].mean() for code in range(3)])
    X[:, 1] += (np.array([0, 1e-5, 0]) - means)[target]
    problem = changed(problem, X=X)
    evaluator = make_evaluator(LDA(), problem)
    found = evaluator.evaluate(Additions((0,), np.array([1, 2])))
    np.testing.assert_allclose(found[0], refit_losses(LDA(), problem, (0, 1)), rtol=1e-9)
    assert evaluator.n_refitted == 1


def test_rows_that_tie_by_chance_are_refitted():
    problem = make_problem("binary", n_classes=2, metric="auc", splitter="time", n_rows=24, seed=19)
    model = make_pipeline(StandardScaler(), LDA())
    assert check_walk(model, problem, start=(1, 2, 5, 6), steps=2, seed=19).n_refitted


def test_shrinkage_is_refitted():
    evaluator = make_evaluator(LDA(solver="lsqr", shrinkage="auto"), make_problem(n_classes=2))
    assert evaluator.engine == "refit"
    assert "shrinkage" in evaluator.reason
