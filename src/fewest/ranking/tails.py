"""Whether a test's formula can be believed as far out in its tail as many columns push it.

Each test rests on a sum over the rows of something of the column times something of the target.
If the two are unrelated, the skewness and the excess kurtosis of that sum are the products of
theirs, over the root of the number of rows and over that number. The first terms of Cramér's series
then say how much likelier a large sum is than the formula, which takes the sum for normal, allows.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse, special

from fewest.core.arrays import Floats
from fewest.ranking.adjusted import Projection
from fewest.ranking.levels import Levels, target_codes
from fewest.ranking.moments import ratio, standardised
from fewest.ranking.rankers import Ranker
from fewest.ranking.sample import Sample
from fewest.ranking.score_test import as_numbers
from fewest.targets import Proportional

_MOST_EXCESS = 1.1
"""How many times as many unrelated columns as promised a formula may let through."""
_LEAST_COUNT = 2.5
"""A table of counts needs this many rows in every cell, times the squared normal score."""

Shapes = Floats
"""The skewness and the excess kurtosis of some columns, ``(2, columns)``."""


def formula_holds(ranker: Ranker, sample: Sample, p_value: float) -> bool:
    """Whether unrelated columns would reach ``p_value`` about as seldom as it says."""
    sample, z = sample.completed(), -float(special.ndtri(p_value / 2))
    if sample.spreads is not None:
        return False
    if isinstance(sample.response, Proportional):
        sample = as_numbers(sample)
    of_columns, of_target = _VIEWS.get(ranker if isinstance(ranker, str) else "", _BY_VALUE)
    if of_columns is _of_rarest_levels and _least_count(sample) < _LEAST_COUNT * z**2:
        return False
    columns = np.hstack([of_columns(block) for block in sample.blocks()])
    if sample.categories.size:
        columns[:, sample.categories] = _of_categories(sample)
    target = of_target(sample)
    target = target - target.mean(axis=0)
    excesses = (
        _excess(columns * shape[:, None], sample.n_rows, z)
        for shape in _of_values(Sample(target * sample.row_weights[:, None], sample.response)).T
    )
    return max(excesses, default=1.0) <= _MOST_EXCESS


def _excess(products: Shapes, n_rows: int, z: float) -> float:
    """The chance of a sum beyond ``z`` over the normal chance, for the average column."""
    skewed, peaked = products[0] / n_rows**0.5 * z**3 / 6, products[1] / n_rows * z**4 / 24
    logarithms = np.logaddexp(skewed, -skewed) - np.log(2) + peaked
    return float(np.exp(np.minimum(logarithms, 50)).mean())


def _shapes(first: Floats, second: Floats, third: Floats, fourth: Floats) -> Shapes:
    """From the means of the first four powers. A constant column counts as normal."""
    variance = second - first**2
    variance *= variance > 1e-12 * second
    skewness = ratio(third - 3 * first * second + 2 * first**3, variance**1.5)
    peak = fourth - 4 * first * third + 6 * first**2 * second - 3 * first**4
    return np.array([skewness, ratio(peak - 3 * variance**2, variance**2)])


def _of_values(sample: Sample) -> Shapes:
    X = standardised(sample)
    if sample.covariates is not None and not sparse.issparse(X):
        X = Projection(sample).residuals(X)
    squares, shares = X * X, sample.row_weights / sample.n_rows
    return _shapes(*(shares @ each for each in (X, squares, squares * X, squares * squares)))


def _of_ranks(sample: Sample) -> Shapes:
    levels = Levels.distinct(sample.X, sample.row_weights)
    ranks, shares = levels.mid_ranks / sample.n_rows - 0.5, levels.totals / sample.n_rows
    return _shapes(*(levels.by_column(shares * ranks**power) for power in (1, 2, 3, 4)))


def _of_rarest_levels(sample: Sample) -> Shapes:
    return _shapes(*[_rarest_shares(sample)] * 4)


def _of_categories(sample: Sample) -> Shapes:
    totals = (np.bincount(sample.level_codes(at), sample.row_weights) for at in sample.categories)
    return _shapes(*[np.array([each.min() for each in totals]) / sample.n_rows] * 4)


def _rarest_shares(sample: Sample) -> Floats:
    levels = Levels.binned(sample)
    totals = np.where(levels.totals > 0, levels.totals, np.inf)
    return np.minimum.reduceat(totals, levels.starts[:-1]) / sample.n_rows


def _least_count(sample: Sample) -> float:
    rarest = min(_rarest_shares(block).min() for block in sample.blocks())
    return (
        rarest * (sample.row_weights @ _bins(sample)).min() / sample.n_rows * sample.effective_rows
    )


def _responses(sample: Sample) -> Floats:
    return sample.responses


def _ranks(sample: Sample) -> Floats:
    if sample.n_classes:
        return sample.responses
    levels = Levels.distinct(sample.responses, sample.row_weights)
    return levels.mid_ranks[levels.codes(0), None]


def _bins(sample: Sample) -> Floats:
    codes = target_codes(sample)
    return np.eye(codes.max() + 1)[codes]


_View = tuple[Callable[[Sample], Shapes], Callable[[Sample], Floats]]
_BY_VALUE: _View = (_of_values, _responses)
_VIEWS: dict[str, _View] = {
    "auc": (_of_ranks, _ranks),
    "chi2": (_of_rarest_levels, _bins),
    "mutual_information": (_of_rarest_levels, _bins),
}
"""What each ranker's test sees of the columns and of the target, if not their values."""
