"""The best that can be done with no columns at all."""

import numpy as np

from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.data import Dataset
from fewest.metrics import Metric


def baseline_folds(scheme: Scheme, data: Dataset, metric: Metric) -> list[FoldResult]:
    """The results, on the splits of ``scheme``, of the constant that suits the metric best."""
    response, weights = data.response, data.weights
    constants = [response.take(train).baseline(metric, weights[train]) for train, _ in scheme.folds]
    if metric.needs == "label" and (data.rows.time is None or metric.is_balanced):
        # Holding rows out tips an even vote against them, so that the majority would do worse
        # than chance. All folds therefore name the same class.
        commonest = np.bincount(np.concatenate(constants)).argmax(axis=0, keepdims=True)
        constants = [commonest] * len(scheme)
    return [
        FoldResult(np.repeat(constant, len(test), axis=0))
        for constant, test in zip(constants, scheme.folds.tests, strict=True)
    ]
