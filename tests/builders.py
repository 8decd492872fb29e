"""The shared types from bare arrays, unchecked, for tests of the parts that take them."""

from dataclasses import replace

import numpy as np

from fewest.core.arrays import default_names
from fewest.core.rows import Rows
from fewest.data import Dataset, Problem
from fewest.metrics import METRICS
from fewest.models.base import Training
from fewest.models.registry import FAMILIES
from fewest.ranking import Sample
from fewest.targets import Classes, Numbers

# A scorecard has one score, so it serves only two classes.
PLAIN_MODELS = [
    own.name for own in FAMILIES if "classification" in own.tasks and own.name != "scorecard"
]
PLAIN_METRICS = {n: m for n, m in METRICS.items() if m.task in ("classification", "regression")}


def target_of(y, n_classes=0, classes=None):
    """Numbers, or else codes of so many classes."""
    if classes is None and not n_classes:
        return Numbers(y)
    return Classes(y, np.arange(n_classes) if classes is None else classes)


def dataset_of(X, names, y, classes=None, rows=None, kinds=None):
    return Dataset(X, names, target_of(y, classes=classes), rows or Rows(), kinds or {})


def sample_of(X, y, n_classes=0, *more, classes=None, **options):
    return Sample(X, target_of(y, n_classes, classes), *more, **options)


def training_of(X, y, n_classes, weights):
    return Training(X, target_of(y, n_classes), weights)


def problem_of(X, y, classes, weights, folds, metric, units):
    data = dataset_of(X, default_names(X.shape[1]), y, classes, Rows(weights=weights))
    return Problem(data, folds, metric, units)


def changed(problem, **parts):
    """A problem with another X, target, classes, weights, folds, metric or units."""
    own = [
        parts.pop(name, getattr(problem, name)) for name in ("X", "target", "classes", "weights")
    ]
    return replace(problem_of(*own, problem.folds, problem.metric, problem.units), **parts)
