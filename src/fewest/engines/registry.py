"""Finds the engine that reproduces an estimator, or says why there is none."""

from importlib import import_module
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from fewest.core.arrays import Data, Estimator, Matrix, is_frame
from fewest.data import Problem
from fewest.engines.base import Engine
from fewest.engines.steps import FoldViews, steps_obstacle
from fewest.metrics import Metric

_RIDGE = (
    "linear.leave_one_out.LeaveOneOutEngine",
    "linear.squared.SquaredErrorEngine",
    "linear.ridge.RidgeEngine",
)

ENGINES: dict[str, tuple[str, ...]] = {
    # An estimator class, and its engines to try in turn, as "module.Class". Imported on first use.
    "Ridge": _RIDGE,
    "LinearRegression": _RIDGE,
    "RidgeClassifier": _RIDGE,
    "LinearDiscriminantAnalysis": ("linear.lda.DiscriminantEngine",),
    "KNeighborsClassifier": ("neighbours.NeighboursEngine",),
    "KNeighborsRegressor": ("neighbours.NeighboursEngine",),
    "LogisticRegression": ("logistic.LogisticEngine",),
    "CoxPHSurvivalAnalysis": ("cox.CoxEngine",),
    "CoxRegression": ("cox.CoxEngine",),
    "GaussianNB": ("bayes.GaussianBayesEngine",),
    "BernoulliNB": ("bayes.BernoulliBayesEngine",),
    "MultinomialNB": ("bayes.MultinomialBayesEngine",),
}


def find_engine(estimator: Estimator, problem: Problem) -> Engine[Any] | str:
    """An engine ready to score ``problem`` as ``estimator`` would, or the reason why none can."""
    steps, model = _unpack(estimator)
    engines = _engines_for(model)
    if not engines:
        return f"there is no engine for {type(model).__name__}"
    if not isinstance(problem.metric, Metric):
        return "the scorer is not a built-in metric"
    if problem.data.metadata is not None and problem.data.metadata.params:
        return "fit is given further parameters"
    X = _as_numbers(problem.X)
    if X is None:
        return "some columns are not numbers"
    if reason := steps_obstacle(steps, X):
        return reason
    views = FoldViews(problem, X, steps)
    for engine in engines:
        reason = engine.obstacle(model, problem, views)
        if reason is None:
            return engine(model, problem, views)
    return str(reason)


def _unpack(estimator: Estimator) -> tuple[list[Estimator], Estimator]:
    """The steps that prepare the data, and the model that ends them."""
    *steps, model = _flatten(estimator) or [estimator]
    return steps, model


def _flatten(estimator: Estimator) -> list[Estimator]:
    if type(estimator) is Pipeline:
        return [part for _, step in estimator.steps for part in _flatten(step)]
    return [] if estimator is None or isinstance(estimator, str) else [estimator]


def _engines_for(model: Estimator) -> list[type[Engine[Any]]]:
    paths = (path.rsplit(".", 1) for path in ENGINES.get(type(model).__name__, ()))
    engines = (getattr(import_module(f"fewest.engines.{module}"), name) for module, name in paths)
    return [engine for engine in engines if engine.reproduces(model)]


def _as_numbers(X: Data) -> Matrix | None:
    """``X`` in double precision, copied only if it must be; None if it holds anything else."""
    if is_frame(X):
        frame = nw.from_native(X, eager_only=True)
        if not all(kind.is_numeric() or kind == nw.Boolean for kind in frame.schema.dtypes()):
            return None
        if any(kind != nw.Float64 for kind in frame.schema.dtypes()):
            frame = frame.select(nw.all().cast(nw.Float64))
        return np.asarray(frame.to_numpy(), dtype=np.float64)
    if X.dtype.kind not in "biuf":
        return None
    if sparse.issparse(X):
        matrix = sparse.csc_array(X, dtype=np.float64)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix
    return np.asarray(X, dtype=np.float64)
