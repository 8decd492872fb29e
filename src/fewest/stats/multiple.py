"""Corrections for making many tests at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from fewest.core.arrays import Floats
from fewest.core.errors import InputError, unknown

CORRECTIONS = ("bonferroni", "holm", "bh", "by")


def adjust_p_values(p_values: ArrayLike, correction: str = "holm") -> Floats:
    """Raise p-values so that they can be read together. They keep their order.

    Parameters
    ----------
    p_values : array-like of shape (n_tests,)
    correction : {"holm", "bonferroni", "bh", "by"}
        The first two bound the chance of any false alarm, and Holm's is never the weaker.
        The others bound the false discovery rate: Benjamini-Hochberg for independent or
        positively dependent tests, and Benjamini-Yekutieli for any.

    Examples
    --------
    >>> adjust_p_values([0.04, 0.01, 0.3]).tolist()
    [0.08, 0.03, 0.3]
    """
    if correction not in CORRECTIONS:
        raise unknown("correction", correction, CORRECTIONS)
    values = np.asarray(p_values, dtype=np.float64)
    if values.ndim != 1 or not ((values >= 0) & (values <= 1)).all():
        raise InputError("p_values must be a flat list of p-values, each between 0 and 1.")
    if correction == "bonferroni" or values.size < 2:
        return np.minimum(values * values.size, 1)
    if correction == "holm":
        return _holm(values)
    return false_discovery_control(values, method=correction)


def _holm(values: Floats) -> Floats:
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(values.size, 0, -1))
    return np.minimum(adjusted, 1)
