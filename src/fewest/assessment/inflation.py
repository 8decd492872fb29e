"""By how much a resampled estimate varies more than that of a fixed model on independent rows.

Folds share their training rows, and the final model is not the model of any fold. No formula
allows for that in general, so these factors on the variance were set by simulation, with
``benchmarks/coverage_table.py``.
"""

from fewest.core.arrays import Floats
from fewest.metrics import Metric
from fewest.stats.design import SamplingDesign

OF_FOLDS = 2.0
"""Cross-validated rows are worth half their number."""

OF_ONE_SPLIT = 1.5

_TOWARDS_BETTER = 1.5
"""The final model has more rows than any fold, and may find a signal that most folds missed."""

_OF_CLUSTERS = 0.75
"""A clustered variance is already the largest of several, and comes with Student's quantile."""

_OF_DIFFERENCES = 1.5
_OF_AUC_DIFFERENCES = 2.1
"""Equally good procedures give unequal models on any one sample, and AUC shows it most."""

_MOST_LEAN = 1.5
_SKEWNESS_OF_FEW_ROWS = 0.3
"""An estimate that is skewed this much owes its variance to a few rows."""


def of_interval(
    metric: Metric, loss: float, design: SamplingDesign, influences: Floats
) -> tuple[float, float]:
    """The factors for the lower and the upper end of the interval around ``loss``."""
    base = design.inflation * _of_metric(metric, loss)
    clustered = design.groups is not None or design.periods is not None
    lean = _of_tail(metric, loss, design, influences)
    better = _TOWARDS_BETTER / lean ** _times_given_up(design, influences)
    return base * better, base * lean * (_OF_CLUSTERS if clustered else 1)


def of_difference(metric: Metric, loss: float, design: SamplingDesign) -> float:
    extra = _OF_AUC_DIFFERENCES if metric.compares_pairs else _OF_DIFFERENCES
    return design.inflation * _of_metric(metric, loss) * extra


def _of_tail(metric: Metric, loss: float, design: SamplingDesign, influences: Floats) -> float:
    """Errors with heavier tails than normal suggest worse ones unseen, so the interval leans up."""
    if not metric.is_squared_error or metric.is_relative or loss == 0:
        return 1.0
    relative = influences / loss * metric.power
    # The variance of the squared errors over their squared mean: 2, if the errors are normal.
    spread = float(relative @ relative) * design.copies * design.n_rows
    return min(max(spread - 1, 1.0), _MOST_LEAN)


def _times_given_up(design: SamplingDesign, influences: Floats) -> float:
    """The better end gives up the lean once, or up to twice where a few rows make the variance.

    Such rows have already stretched that end. Where many rows share the large errors, it needs its
    width, since a flexible model varies from one sample to the next.
    """
    spread = float(influences @ influences) ** 0.5
    skewness = float(((influences / (spread or 1)) ** 3).sum()) * design.copies**0.5
    return min(max(2 * skewness / _SKEWNESS_OF_FEW_ROWS, 1.0), 2.0)


def _of_metric(metric: Metric, loss: float) -> float:
    level, slope = metric.inflation
    return level + slope * min(loss, 0.5)
