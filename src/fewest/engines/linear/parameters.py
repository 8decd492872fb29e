"""Checks that a refit would accept a model, so that an engine never succeeds where it fails."""

import warnings

import numpy as np
from sklearn.base import clone

from fewest.core.arrays import Array, Estimator
from fewest.data import Problem

_ACCEPTED: set[str] = set()


def parameter_obstacle(model: Estimator, classes: Array | None) -> str | None:
    """Let the model judge its own parameters on a tiny table, once for each setting."""
    settings = {name: value for name, value in vars(model).items() if not name.endswith("_")}
    key = repr((type(model), settings, None if classes is None else classes.tolist()))
    if key not in _ACCEPTED:
        y = np.arange(4.0) if classes is None else np.repeat(classes, 2)
        try:
            with warnings.catch_warnings(action="ignore"):
                clone(model).fit(np.arange(len(y), dtype=np.float64)[:, None], y)
        except (TypeError, ValueError, RuntimeError, IndexError):
            return f"{type(model).__name__} refuses its parameters on a single column"
        _ACCEPTED.add(key)
    return None


def trains_on_every_class(problem: Problem) -> bool:
    folds, target, n_classes = problem.folds, problem.target, problem.n_classes
    if folds.is_leave_one_out:
        return bool(np.bincount(target, minlength=n_classes).min() > 1)
    return all(np.bincount(target[train], minlength=n_classes).all() for train, _ in folds)
