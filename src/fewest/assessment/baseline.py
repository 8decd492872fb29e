"""The best that can be done with no columns at all."""

import numpy as np

from fewest.assessment.judging import FoldResult
from fewest.assessment.plan import Plan
from fewest.core.arrays import Array
from fewest.core.metrics import Metric, constant_prediction
from fewest.core.rows import Rows
from fewest.stats.influence import family


def baseline_folds(
    plan: Plan, target: Array, n_classes: int, rows: Rows, metric: Metric
) -> list[FoldResult]:
    """The results, on the splits of ``plan``, of the constant that suits the metric best."""
    weights = np.ones(len(target)) if rows.weights is None else rows.weights
    constants = [
        _constant(metric, target[train], weights[train], n_classes) for train, _ in plan.folds
    ]
    if metric.needs == "label" and (rows.time is None or family(metric) == "ber"):
        # Holding rows out tips an even vote against them, so that the majority would do worse
        # than chance. All folds therefore name the same class.
        constants = [np.bincount(np.concatenate(constants)).argmax(axis=0, keepdims=True)] * len(
            plan
        )
    return [
        FoldResult(np.repeat(constant, len(test), axis=0))
        for constant, test in zip(constants, plan.folds.tests, strict=True)
    ]


def _constant(metric: Metric, target: Array, weights: Array, n_classes: int) -> Array:
    if not weights.any():
        weights = np.ones(len(target))
    if metric.name == "mae":
        return np.quantile(target, [0.5], weights=weights, method="inverted_cdf")
    if metric.name == "f1" and n_classes == 2:
        return np.array([1])
    if metric.needs == "score":
        return np.zeros(1 if n_classes == 2 else (1, n_classes))
    return constant_prediction(metric.needs, target, weights, n_classes, 1)
