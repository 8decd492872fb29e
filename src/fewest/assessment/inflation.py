"""By how much a resampled estimate varies more than that of a fixed model on independent rows.

Folds share their training rows, and the final model is not the model of any fold. That matters
only as far as the fits differ (Bayle, Bayle, Janson and Mackey, 2020), so the factors on the
variance grow with the `instability`. Their sizes were set by ``benchmarks/coverage_table.py``.
"""

from math import inf, isfinite

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.metrics import Metric

UNKNOWN = inf
"""The instability where no final model is at hand to measure it."""

_LEAST = 1.25
_SLOPES, _LIMITS = np.array([20.0, 5.0]), np.array([3.3, 2.4])
"""For the better and the worse end. The final model may find a signal that most folds missed."""
_LIMIT_OF_HEAVY_TAILS = 4.0
_OF_DIFFERENCES, _OF_AUC_DIFFERENCES = 3.0, 3.5
_OF_ONE_SPLIT = 0.75
_OF_RELATIVE_METRICS = 1.3
"""Near chance, the rows move AUC and R2 less than the luck of the fits does."""


def instability(
    metric: Metric, target: Array, held_out: Array, final: Array, weights: Floats
) -> float:
    """How far the rows' losses differ between the folds' models and the final one.

    It is 0 if they are the same, and about 1 if they are unrelated.
    """
    if not np.isfinite(final).all():
        return UNKNOWN
    own, other = (metric.influences(target, each, weights) for each in (held_out, final))
    moved, spread = float((own - other) @ (own - other)), 2 * float(own @ own)
    if not (spread and isfinite(moved)):
        return UNKNOWN if moved else 0.0
    share = moved / spread
    # A small shift of a model flips labels in proportion to it, and not to its square.
    return 2 * share**2 if metric.needs == "label" else share


def of_interval(
    metric: Metric, n_splits: int, instability: float, kurtosis: float = 0.0
) -> tuple[float, float]:
    """The factors for the better and the worse end of an interval.

    Squared errors whose excess ``kurtosis`` is above zero suggest worse ones unseen, so the
    worse end gains that much, and the better end gives up half of it.

    >>> from fewest.metrics import METRICS
    >>> of_interval(METRICS["ber"], 10, 0.0), of_interval(METRICS["ber"], 10, UNKNOWN)
    ((1.25, 1.25), (3.3, 2.4))
    """
    limits = _LIMITS * _scale(metric, n_splits)
    better, worse = np.minimum(_LEAST + _SLOPES * instability, limits).tolist()
    lean = max(min(kurtosis, _LIMIT_OF_HEAVY_TAILS - worse), 0.0)
    return max(better - lean / 2, 1.0), worse + lean


def of_difference(metric: Metric, n_splits: int) -> float:
    """Equally good procedures give unequal models on any one sample, however stable each is."""
    factor = _OF_AUC_DIFFERENCES if metric.compares_pairs else _OF_DIFFERENCES
    return factor * _scale(metric, n_splits)


def excess_kurtosis(errors: Floats, weights: Floats) -> float:
    """About zero for normal errors."""
    squares = np.square(errors / (np.abs(errors).max() or 1))
    mean = np.average(squares, weights=weights)
    return float(np.average(squares**2, weights=weights) / mean**2 - 3) if mean else 0.0


def _scale(metric: Metric, n_splits: int) -> float:
    is_relative = metric.compares_pairs or metric.is_relative
    return (_OF_ONE_SPLIT if n_splits == 1 else 1) * (_OF_RELATIVE_METRICS if is_relative else 1)
