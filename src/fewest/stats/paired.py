"""Tests of whether two models, judged on the same rows, really differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtr, stdtr, stdtrit

from fewest.core.arrays import Array, Floats
from fewest.core.errors import InputError, unknown
from fewest.metrics import Metric, balanced_weights
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Difference, Span, tail_risk

_ALTERNATIVES = ("two-sided", "less", "greater")


def mcnemar(
    only_first_wrong: int,
    only_second_wrong: int,
    *,
    alternative: str = "two-sided",
    method: str = "exact",
) -> float:
    """McNemar's p-value for two fixed classifiers on the same untouched, independent rows.

    Parameters
    ----------
    only_first_wrong, only_second_wrong : int
        The rows on which just one of the two errs. Rows where they agree say nothing.
    alternative : {"two-sided", "less", "greater"}
        ``"less"`` asks whether the first errs less. Choose a side before seeing the counts.
    method : {"exact", "normal", "corrected"}
        The binomial test, its normal approximation, or that with a continuity correction.

    Examples
    --------
    >>> round(mcnemar(5, 15), 4), mcnemar(0, 0)
    (0.0414, 1.0)
    """
    if alternative not in _ALTERNATIVES:
        raise unknown("alternative", alternative, _ALTERNATIVES)
    if method not in ("exact", "normal", "corrected"):
        raise unknown("method", method, ("exact", "normal", "corrected"))
    counts = (only_first_wrong, only_second_wrong)
    if not all(count >= 0 and float(count).is_integer() for count in counts):
        raise InputError(f"McNemar's test needs two counts of rows, not {counts}.")
    less, greater = (_lower_tail(int(count), int(sum(counts)), method) for count in counts)
    return {"less": less, "greater": greater}.get(alternative, min(1.0, 2 * min(less, greater)))


def _lower_tail(count: int, total: int, method: str) -> float:
    if total == 0:
        return 1.0
    if method == "exact":
        return float(bdtr(count, total, 0.5))
    return float(ndtr((2 * count - total + (method == "corrected")) / sqrt(total)))


@dataclass(frozen=True)
class TTest:
    """A mean, its standard error and interval, and the two-sided p-value against zero."""

    value: float
    standard_error: float
    low: float
    high: float
    p_value: float


def corrected_t(scores: ArrayLike, test_to_train: float, *, confidence: float = 0.95) -> TTest:
    """Nadeau and Bengio's t-test for scores, or paired differences, from overlapping splits.

    ``test_to_train`` is the ratio of test to training rows: ``1 / (k - 1)`` for k folds.

    Examples
    --------
    >>> test = corrected_t([0.02, 0.05, 0.01, 0.04, 0.03], 1 / 4)
    >>> round(test.value, 3), round(test.p_value, 3)
    (0.03, 0.047)
    """
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1 or values.size < 2 or not np.isfinite(values).all():
        raise InputError("The corrected t-test needs a finite score from each of 2 or more splits.")
    if not 0 <= test_to_train < inf:
        raise InputError(f"test_to_train is a ratio of row counts, and cannot be {test_to_train}.")
    mean, freedom = float(values.mean()), values.size - 1
    error = float(values.std(ddof=1)) * sqrt(1 / values.size + test_to_train)
    reach = -float(stdtrit(freedom, tail_risk(confidence))) * error
    return TTest(mean, error, mean - reach, mean + reach, two_sided(mean, error, freedom))


def first_within(losses: Sequence[float], bar: float) -> int:
    """The position of the first loss within ``bar`` of the least. List the simplest model first.

    This is a rule for choosing, and not a test.

    Examples
    --------
    >>> first_within([0.20, 0.16, 0.15], 0.02)
    1
    """
    values = np.asarray(losses, dtype=np.float64)
    if values.size == 0 or np.isnan(values).any() or not bar >= 0:
        raise InputError("Give one or more losses, none missing, and an error bar of zero or more.")
    return int(np.argmax(values <= values.min() + bar + 1e-12 * abs(values.min())))


def two_sided(gap: float, error: float, freedom: float) -> float:
    if error == 0:
        return float(gap == 0)
    statistic = -abs(gap) / error
    return 2 * float(ndtr(statistic) if freedom == inf else stdtr(freedom, statistic))


def paired_error(metric: Metric, target: Array, moves: Floats, design: SamplingDesign) -> float:
    """The standard error of a difference in loss, where ``moves`` is that of the influences."""
    variance = design.variance(moves)
    if metric.needs in ("label", "score"):
        # Few disagreements show too little variance, so imagine one more (Agresti and Min).
        weights = design.weights
        plain = metric.counts_errors
        shares = weights / weights.sum() if plain else balanced_weights(target, weights)
        variance += float(shares @ shares * design.copies) ** 2
    return sqrt(variance * design.inflation)


def difference_of(
    names: tuple[str, str],
    metric: Metric,
    gap: float,
    span: Span,
    p_value: float,
    method: str,
    confidence: float,
) -> Difference:
    """State a gap in loss, first minus second, on the metric's own scale."""
    sign = -1.0 if metric.gain else 1.0
    low, high = sorted(sign * float(end) + 0.0 for end in span)
    if metric.needs in ("label", "score"):
        low, high = max(low, -1.0), min(high, 1.0)
    found = verdict(gap, p_value, confidence)
    value = sign * float(gap) + 0.0
    return Difference(*names, value, low, high, p_value, found, metric.name, method, confidence)


def verdict(gap: float, p_value: float, confidence: float) -> Literal["better", "worse", "unclear"]:
    if p_value > 1 - confidence:
        return "unclear"
    return "better" if gap < 0 else "worse"
