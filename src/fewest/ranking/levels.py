"""Columns as discrete levels, so that one count gives every column's table against the target."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Bools, Floats, Ints, Matrix
from fewest.ranking.sample import Sample

_ROWS_A_LEVEL = 5
"""A numeric column is discrete if its values, the commonest aside, repeat this often."""


@dataclass(frozen=True)
class Levels:
    """The level of every stored value. Levels are numbered across columns, by rising value."""

    rows: Ints
    levels: Ints
    """With ``rows``, one entry for each stored value, column after column."""
    starts: Ints
    """The first level of each column, and then the number of levels."""
    zeros: Ints | None
    """For sparse data, each column's level of the rows that store nothing."""
    weights: Floats

    @classmethod
    def distinct(cls, X: Matrix, weights: Floats) -> Self:
        """One level for each distinct value."""
        values, rows, bounds = _sorted_sparse(X) if sparse.issparse(X) else _sorted_dense(X)
        is_new = np.append(True, values[1:] != values[:-1])
        is_new[bounds[:-1]] = True
        levels = np.cumsum(is_new) - 1
        starts = np.append(levels[bounds[:-1]], levels[-1] + 1)
        if not sparse.issparse(X):
            return cls(rows, levels, starts, None, weights)
        stored = rows >= 0
        return cls(rows[stored], levels[stored], starts, levels[~stored], weights)

    @classmethod
    def binned(cls, sample: Sample) -> Self:
        """Discrete columns and categories as they are, the others in bins of equal weight."""
        exact = cls.distinct(_with_pooled_categories(sample), sample.row_weights)
        n_bins = int(np.clip(np.cbrt(sample.n_rows), 3, 10))
        bins = (exact.mid_ranks * (n_bins / sample.n_rows) + 1e-9).astype(np.intp)
        is_discrete = exact._is_discrete(sample.most_levels)
        is_discrete[sample.categories] = True
        is_new = np.append(True, bins[1:] != bins[:-1]) | exact.spread(is_discrete)
        is_new[exact.starts[:-1]] = True
        merged = np.cumsum(is_new) - 1
        starts = np.append(merged[exact.starts[:-1]], merged[-1] + 1)
        zeros = None if exact.zeros is None else merged[exact.zeros]
        return cls(exact.rows, merged[exact.levels], starts, zeros, exact.weights)

    def _is_discrete(self, most_levels: int) -> Bools:
        counts = self.sums(np.ones(len(self.weights)))
        others = len(self.weights) - np.maximum.reduceat(counts, self.starts[:-1])
        repeats = others >= _ROWS_A_LEVEL * (self.n_levels - 1)
        return (self.n_levels <= 3) | (repeats & (self.n_levels <= most_levels))

    @cached_property
    def totals(self) -> Floats:
        """The weight of each level."""
        return self.sums(self.weights)

    @cached_property
    def n_levels(self) -> Ints:
        """How many levels of each column occur."""
        return self.by_column((self.totals > 0).astype(np.intp))

    @cached_property
    def mid_ranks(self) -> Floats:
        """For each level, the weight below it in its column plus half of its own."""
        below = np.cumsum(self.totals) - self.totals
        return below - self.spread(below[self.starts[:-1]]) + self.totals / 2

    def sums(self, by_row: Floats) -> Floats:
        """The sum of ``by_row`` over the rows of each level."""
        sums = np.bincount(self.levels, by_row[self.rows], self.starts[-1]).astype(np.float64)
        return self._with_zeros(sums, by_row.sum())

    def table(self, codes: Ints) -> Floats:
        """The weight of each level, a row, together with each of ``codes``, a column."""
        width = int(codes.max()) + 1
        cells = self.levels * width + codes[self.rows]
        counts = np.bincount(cells, self._stored_weights, self.starts[-1] * width)
        table = counts.astype(np.float64).reshape(-1, width)
        return self._with_zeros(table, np.bincount(codes, self.weights))

    def codes(self, column: int) -> Ints:
        """The level of each row in one column, counted from zero."""
        first, end = self.starts[column : column + 2]
        stored = slice(*np.searchsorted(self.levels, [first, end]))
        codes = np.full(len(self.weights), first if self.zeros is None else self.zeros[column])
        codes[self.rows[stored]] = self.levels[stored]
        return codes - first

    def by_column(self, by_level: Array) -> Array:
        return np.add.reduceat(by_level, self.starts[:-1])

    def spread(self, by_column: Array) -> Array:
        return np.repeat(by_column, np.diff(self.starts))

    @cached_property
    def _stored_weights(self) -> Floats | None:
        return None if (self.weights == 1).all() else self.weights[self.rows]

    def _with_zeros(self, sums: Floats, whole: Array) -> Floats:
        if self.zeros is not None:
            rest = whole - self.by_column(sums)
            sums[self.zeros] += rest * (np.abs(rest) > 1e-12 * len(self.weights))
        return sums


def target_codes(sample: Sample) -> Ints:
    """The classes, or a numeric target in bins."""
    if sample.n_classes:
        return sample.target
    return Levels.binned(replace(sample, X=sample.target[:, None], categorical=None)).codes(0)


def _sorted_dense(X: Floats) -> tuple[Floats, Ints, Ints]:
    columns = np.ascontiguousarray(X.T)
    rows = np.argsort(columns, axis=1)
    bounds = np.arange(X.shape[1] + 1) * X.shape[0]
    return np.take_along_axis(columns, rows, axis=1).ravel(), rows.ravel(), bounds


def _sorted_sparse(X: Matrix) -> tuple[Floats, Ints, Ints]:
    """The stored values of each column in order, with one zero in row -1 for all the rest."""
    X, everywhere = X.tocsc(), np.arange(X.shape[1])
    values = np.append(X.data, np.zeros(X.shape[1]))
    rows = np.append(X.indices, np.full(X.shape[1], -1))
    order = np.lexsort((values, np.append(np.repeat(everywhere, np.diff(X.indptr)), everywhere)))
    return values[order], rows[order], X.indptr + np.arange(X.shape[1] + 1)


def _with_pooled_categories(sample: Sample) -> Matrix:
    if not sample.categories.size:
        return sample.X
    codes = np.column_stack([sample.level_codes(c, pooled=True) for c in sample.categories])
    if sparse.issparse(sample.X):
        sources = np.arange(sample.n_columns)
        sources[sample.categories] = sample.n_columns + np.arange(len(sample.categories))
        return sparse.hstack([sample.X, sparse.csc_array(codes)], format="csc")[:, sources]
    X = sample.X.copy()
    X[:, sample.categories] = codes
    return X
