"""Error rates of one fixed model on rows that it has never seen."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv, betaincinv, ndtri

from fewest.core.errors import InputError
from fewest.stats.estimate import Span, tail_risk


def standard_error(errors: ArrayLike, n_rows: ArrayLike) -> float:
    """The standard error of an error rate; given a count for each class, of the balanced error.

    Examples
    --------
    >>> round(standard_error(10, 100), 4), round(standard_error([6, 18], [20, 180]), 4)
    (0.03, 0.0524)
    """
    wrong, total = np.atleast_1d(errors), np.atleast_1d(n_rows)
    if wrong.shape != total.shape or wrong.size == 0:
        raise InputError("errors and n_rows differ in length. Give one of each for every class.")
    rates = np.array([_rate(*counts) for counts in zip(wrong, total, strict=True)])
    return float(np.sqrt((rates * (1 - rates) / total).sum()) / len(rates))


def wilson(errors: float, n_rows: float, *, confidence: float = 0.95) -> Span:
    """Wilson's score interval for a rate. Its coverage is right on average.

    Examples
    --------
    >>> [round(end, 4) for end in wilson(10, 100)]
    [0.0552, 0.1744]
    """
    rate, z = _rate(errors, n_rows), -float(ndtri(tail_risk(confidence)))
    pull = z * z / n_rows
    centre = (rate + pull / 2) / (1 + pull)
    reach = sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull)
    return (0.0 if rate == 0 else centre - reach), (1.0 if rate == 1 else centre + reach)


def clopper_pearson(errors: float, n_rows: float, *, confidence: float = 0.95) -> Span:
    """The exact interval for a rate: it covers at least as often as stated, whatever the rate.

    Examples
    --------
    >>> [round(end, 4) for end in clopper_pearson(10, 100)]
    [0.049, 0.1762]
    """
    rate, risk = _rate(errors, n_rows), tail_risk(confidence)
    low = 0.0 if rate == 0 else betaincinv(errors, n_rows - errors + 1, risk)
    high = 1.0 if rate == 1 else betainccinv(errors + 1, n_rows - errors, risk)
    return float(low), float(high)


def _rate(errors: float, n_rows: float) -> float:
    if not (0 < n_rows < np.inf and 0 <= errors <= n_rows):
        raise InputError(
            f"{errors} errors in {n_rows} rows is not possible. "
            "Give at least one row, and between zero and that many errors."
        )
    return float(errors / n_rows)
