"""What some columns looked like in training, kept without any of their rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special
from scipy.stats import rankdata

from fewest.core.arrays import Floats, Matrix, dense

_MADE_UP_ROWS, _FEWEST_MADE_UP = 64, 8
_MOST_MADE_UP_CELLS = 128_000
_MOST_ROWS, _MOST_CELLS = 10_000, 500_000


@dataclass(frozen=True)
class ColumnProfile:
    """The columns' distributions, on the scale of a `Dataset`."""

    rows: Floats
    """Made-up rows. Each column holds its evenly spaced quantiles and its missing share, in an
    order that gives the columns about the rank correlations that they had."""
    lowest: Floats
    highest: Floats
    missing: Floats
    """The share of missing values."""
    n_independent: int
    """How many rows, or groups, it rests on."""

    @classmethod
    def of(cls, X: Matrix, n_groups: int | None = None) -> Self:
        sample = sampled(X, min(_MOST_ROWS, max(_MOST_CELLS // max(X.shape[1], 1), 50)))
        count = min(len(sample), n_groups or len(sample))
        return cls(_made_up(sample), *extremes(X), missing_shares(X), count)

    def quantiles(self, column: int) -> Floats:
        """Evenly spaced among the values that were there, in rising order."""
        values = self.rows[:, column]
        return np.sort(values[~np.isnan(values)])


def sampled(X: Matrix, most: int) -> Floats:
    if X.shape[0] > most:
        X = X[np.sort(np.random.default_rng(0).choice(X.shape[0], most, replace=False))]
    return np.asarray(dense(X), dtype=np.float64)


def extremes(X: Matrix) -> tuple[Floats, Floats]:
    """Each column's least and greatest value; NaN where it has none."""
    if sparse.issparse(X) and X.shape[1]:
        return X.nanmin(axis=0).toarray().ravel(), X.nanmax(axis=0).toarray().ravel()
    return np.fmin.reduce(dense(X), axis=0), np.fmax.reduce(dense(X), axis=0)


def missing_shares(X: Matrix) -> Floats:
    if not sparse.issparse(X):
        return np.isnan(X).mean(axis=0)
    X = sparse.csr_array(X)
    return np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1]) / X.shape[0]


def _made_up(sample: Floats) -> Floats:
    """A Gaussian copula: random sums of all rows' normal scores order the quantiles."""
    n_rows, width = sample.shape
    count = int(np.clip(_MOST_MADE_UP_CELLS // max(width, 1), _FEWEST_MADE_UP, _MADE_UP_ROWS))
    places = ((np.arange(count) + 0.5) * n_rows / count).astype(np.intp)
    ranks = rankdata(np.where(np.isnan(sample), np.inf, sample), axis=0)
    scores = special.ndtri(ranks / (n_rows + 1))
    mixing = np.random.default_rng(0).normal(size=(count, n_rows))
    draws = mixing @ (scores - scores.mean(axis=0))
    order = draws.argsort(axis=0, kind="stable").argsort(axis=0)
    return np.take_along_axis(np.sort(sample, axis=0)[places], order, axis=0)
