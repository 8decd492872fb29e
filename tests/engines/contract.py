"""What every engine must do: give the losses of a plain scikit-learn refit, on awkward data too.

problem = make_problem("duplicate", n_classes=3, metric="log_loss", weighted=True)
check_walk(GaussianNB(), problem, engine="gaussian-bayes")
"""

import warnings

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fewest.core.batches import Additions, Removals, Subsets
from fewest.core.folds import Folds, draw_folds
from fewest.core.units import Units
from fewest.metrics import METRICS
from fewest.wrapper.incremental import make_evaluator
from tests.builders import problem_of

TABLES = ("plain", "constant", "duplicate", "collinear", "scaled", "shifted", "wide")
"""Awkward tables of real numbers. There are also "counts", "binary", "missing" and "empty"."""

SPLITTERS = ("folds", "leave-one-out", "shuffled", "repeated", "time", "bootstrap")
REGRESSION_METRICS = tuple(name for name, m in METRICS.items() if m.task == "regression")
CLASS_METRICS = tuple(name for name, m in METRICS.items() if m.task == "classification")


def make_table(kind, n_rows, random):
    """A table, and a signal that some of its columns carry."""
    X = random.normal(size=(n_rows, n_rows + 6 if kind == "wide" else 8))
    signal = X[:, :4] @ [1.0, -0.8, 0.6, 0.4] + random.normal(size=n_rows)
    if kind == "constant":
        X[:, 2], X[:, 5] = 3.7, 0.0
        X[:, 6] = np.arange(n_rows) == 4  # constant in the training rows of one fold
    elif kind == "duplicate":
        X[:, 4], X[:, 6] = X[:, 0], X[:, 1] - X[:, 2]
    elif kind == "collinear":
        X[:, 4] = X[:, 0] + 1e-3 * X[:, 4]
        X[:, 6] = X[:, 1] + 1e-7 * X[:, 6]
    elif kind == "scaled":
        X *= [1e6, 1e-6, 1, 1e3, 1e-3, 1, 1e9, 10]
    elif kind == "shifted":
        X += [1e4, -1e3, 0, 50, 1e5, 0, 3, -7]
    elif kind == "counts":
        X = np.floor(np.exp(X))
    elif kind == "binary":
        X = (X > 0.4).astype(float)
    elif kind in ("missing", "empty"):
        X[:, :5][random.random((n_rows, 5)) < 0.15] = np.nan
        if kind == "empty":
            X[:, 5], X[1:, 6] = np.nan, np.nan
    return X, signal


def make_folds(splitter, n_rows, classes, random):
    if splitter == "folds":
        return draw_folds(n_rows, 3, classes=classes)
    if splitter == "leave-one-out":
        return Folds.leave_one_out(n_rows)
    if splitter == "bootstrap":
        draws = random.integers(n_rows, size=(3, n_rows))
        return Folds.from_splits(n_rows, [(d, np.setdiff1d(range(n_rows), d)) for d in draws])
    cv = {
        "shuffled": ShuffleSplit(3, test_size=0.3, train_size=0.6, random_state=0),
        "repeated": RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        "time": TimeSeriesSplit(2),
    }[splitter]
    return Folds.from_splits(n_rows, cv.split(np.arange(n_rows)))


def make_problem(
    table="plain",
    *,
    n_classes=0,
    metric=None,
    splitter="folds",
    weighted=False,
    bundled=False,
    is_sparse=False,
    n_rows=None,
    seed=0,
):
    """A small problem: regression unless ``n_classes`` is given."""
    random = np.random.default_rng(seed)
    n_rows = n_rows or (18 if table == "wide" or splitter == "leave-one-out" else 61)
    X, target = make_table(table, n_rows, random)
    classes = None
    if n_classes:
        classes = np.array(list("abcdefgh"[:n_classes]))
        cuts = np.quantile(target, (np.arange(1, n_classes) / n_classes) ** 1.2)
        target = np.searchsorted(cuts, target)
    if is_sparse:
        X = sparse.csc_array(np.where(random.random(X.shape) < 0.4, 0, X))
    units = Units.single(X.shape[1])
    if bundled:
        units = Units.bundled([[0, 5], [1], [2, 3, 7], [4], *([c] for c in range(8, X.shape[1]))])
    return problem_of(
        X,
        target,
        classes,
        random.uniform(0.2, 3, n_rows) if weighted else None,
        make_folds(splitter, n_rows, target if n_classes else None, random),
        METRICS[metric or ("ber" if n_classes else "mse")],
        units,
    )


def refit_losses(estimator, problem, subset):
    """The slow, obvious way. A subset that cannot be fitted has infinite losses."""
    if not subset:
        return problem.constant_losses()[0]
    X = problem.X[:, problem.units.columns(subset)]
    X = X.tocsr() if sparse.issparse(X) else X
    try:
        parts = [_fold_predictions(estimator, problem, X, *split) for split in problem.folds]
    except (ValueError, IndexError, np.linalg.LinAlgError):
        return np.full(problem.n_scores, np.inf)
    losses = problem.fold_losses(np.concatenate(parts)[None])[0]
    return np.full(problem.n_scores, np.inf) if np.isnan(losses).any() else losses


def _fold_predictions(estimator, problem, X, train, test):
    options = {}
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if problem.weights is not None and has_fit_parameter(last, "sample_weight"):
        prefix = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
        options[f"{prefix}sample_weight"] = problem.weights[train]
    model = clone(estimator).fit(X[train], problem.data.response.y[train], **options)
    needs = problem.metric.needs
    if needs in ("value", "risk"):
        return model.predict(X[test])
    if needs == "label":
        return np.searchsorted(problem.classes, model.predict(X[test]))
    binary = needs == "score" and problem.n_classes == 2
    if (binary and hasattr(model, "decision_function")) or not hasattr(model, "predict_proba"):
        return model.decision_function(X[test])
    proba = np.zeros((len(test), problem.n_classes))
    proba[:, np.searchsorted(problem.classes, model.classes_)] = model.predict_proba(X[test])
    return proba[:, 1] if binary else proba


def random_batches(n_units, steps, random, start=(), most=3):
    """Additions and removals along a random walk, then subsets with and without a shared part."""
    base = tuple(start)
    for _ in range(steps):
        outside = random.permutation(np.setdiff1d(range(n_units), base))
        grow = len(outside) > 0 and (not base or random.random() < 0.7)
        batch = Additions(base, outside) if grow else Removals(base, random.permutation(base))
        yield batch.take(slice(most))
        base = batch.subset(0)
    if base:
        yield Removals(base, np.array(base[:most]))
    sizes = random.integers(1, n_units + 1, size=2)
    loners = [tuple(sorted(random.choice(n_units, size, replace=False).tolist())) for size in sizes]
    yield Subsets([(), *loners, *((0, unit) for unit in range(1, min(n_units, 5)))])


def check_walk(
    estimator,
    problem,
    *,
    engine=None,
    reference=None,
    tolerance=1e-8,
    steps=5,
    start=(),
    most_refitted=1.0,
    threads=1,
    seed=0,
):
    """Walk at random and compare each loss with refitting ``reference`` (or ``estimator``).

    ``most_refitted`` is the share of candidates that the engine may hand back.
    """
    evaluator = make_evaluator(estimator, problem, threads=threads)
    assert evaluator.engine != "refit", evaluator.reason
    assert engine in (None, evaluator.engine)
    reference = estimator if reference is None else reference
    count = 0
    for batch in random_batches(len(problem.units), steps, np.random.default_rng(seed), start):
        subsets = [batch.subset(position) for position in range(len(batch))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = [refit_losses(reference, problem, subset) for subset in subsets]
            found = evaluator.evaluate(batch)
        np.testing.assert_allclose(
            found, expected, rtol=tolerance, atol=tolerance, err_msg=repr(batch)
        )
        count += len(batch)
    assert evaluator.n_refitted <= most_refitted * count, f"{evaluator.n_refitted} of {count}"
    return evaluator
