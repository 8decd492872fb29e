"""The design matrix of each fold, and the weighted inner products of its columns.

A design holds the data's columns followed by a few extra ones: the intercept or the class
indicators, then the targets. Products have the axes ``(side, fold, ...)``. Side 0 sums over a
fold's training rows, and side 1, where it is wanted, over its held-out rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.folds import Folds

Columns = Ints | slice
ALL = slice(None)

_CACHED_CELLS = 2**15
"""Rows are copied in pieces of this size, which stay in the processor's cache meanwhile."""


class Design(ABC):
    """Inner products and held-out values of columns, fold by fold."""

    @abstractmethod
    def products(self, left: Columns, right: Columns = ALL) -> Floats:
        """Inner products ``(side, fold, left, right)``."""

    @abstractmethod
    def squares(self) -> tuple[Floats, Floats]:
        """Sums of squares ``(side, fold, column)``, and the sums whose rounding side 0 bears."""

    @abstractmethod
    def held_out(self, fold: int, columns: Columns) -> Floats:
        """The values ``(rows, columns)`` of a fold's held-out rows."""


class PartitionDesign(Design):
    """For folds that hold out each row once: one pass over the rows serves every fold.

    The rows are sorted by fold, and a fold's training sum is the total less its own part.
    """

    def __init__(
        self,
        X: Matrix,
        extras: Floats,
        folds: Folds,
        weights: Floats | None,
        *,
        centred: bool,
        n_sides: int,
    ) -> None:
        matrix = _extended(X, extras, folds.held_out, centred)
        spans = [slice(*span) for span in pairwise(folds.bounds.tolist())]
        self._blocks = [matrix[span] for span in spans]
        self._weights = [None if weights is None else weights[test] for test in folds.tests]
        self._n_sides = n_sides

    def products(self, left: Columns, right: Columns = ALL) -> Floats:
        parts = zip(self._blocks, self._weights, strict=True)
        return self._sides(_products(block, weights, left, right) for block, weights in parts)

    def squares(self) -> tuple[Floats, Floats]:
        parts = list(map(_squares, self._blocks, self._weights))
        sides = self._sides(iter(parts))
        return sides, sides[0] + parts

    def held_out(self, fold: int, columns: Columns) -> Floats:
        return _values(self._blocks[fold], columns)

    def _sides(self, parts: Iterator[Floats]) -> Floats:
        first = next(parts)
        sides = np.empty((self._n_sides, len(self._blocks), *first.shape))
        own = sides[-1]
        own[0] = first
        for fold, part in enumerate(parts, start=1):
            own[fold] = part
        np.subtract(own.sum(axis=0), own, out=sides[0])
        return sides


class WeightedDesign(Design):
    """For any folds: each has its own weight for every row, and may have its own matrix.

    ``weights`` is ``(side, fold, row)``, and is zero for the rows that are not on that side.
    """

    def __init__(
        self,
        matrices: Sequence[Matrix],
        extras: Floats,
        tests: Sequence[Ints],
        weights: Floats,
        *,
        centred: bool,
    ) -> None:
        rows = np.arange(len(extras))
        self._matrices = [_extended(X, extras, rows, centred) for X in matrices]
        self._tests = tests
        self._weights = weights

    def products(self, left: Columns, right: Columns = ALL) -> Floats:
        if len(self._matrices) == 1 and left is not ALL:
            return _stacked_products(self._matrices[0], self._weights, left, right)
        return np.array(
            [
                [
                    self._fold_products(fold, weights, left, right)
                    for fold, weights in enumerate(side)
                ]
                for side in self._weights
            ]
        )

    def squares(self) -> tuple[Floats, Floats]:
        sides = np.array(
            [
                [_squares(self._matrix(fold), weights) for fold, weights in enumerate(side)]
                for side in self._weights
            ]
        )
        return sides, sides[0].copy()

    def held_out(self, fold: int, columns: Columns) -> Floats:
        return _values(self._matrix(fold), columns).take(self._tests[fold], axis=0)

    def _matrix(self, fold: int) -> Matrix:
        return self._matrices[fold % len(self._matrices)]

    def _fold_products(self, fold: int, weights: Floats, left: Columns, right: Columns) -> Floats:
        if left is not ALL:
            return _products(self._matrix(fold), weights, left, right)
        rows = np.flatnonzero(weights)
        return _products(self._matrix(fold)[rows], weights[rows], left, right)


def _extended(X: Matrix, extras: Floats, rows: Ints, centred: bool) -> Matrix:
    """The one copy of ``X``: these rows, with the extra columns on the right.

    Moving dense columns near zero keeps their products accurate. Any centre will do, since the
    intercept absorbs it, so it is taken from a sample of the rows.
    """
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csc_array(extras)], format="csr")[rows].tocsc()
    n_columns = X.shape[1]
    sample = X[:: max(1, len(X) // 64)]
    centre = sample.sum(axis=0) / len(sample) if centred else 0.0
    matrix = np.empty((len(rows), n_columns + extras.shape[1]))
    matrix[:, n_columns:] = extras[rows]
    step = max(8, _CACHED_CELLS // max(n_columns, 1))
    for start in range(0, len(rows), step):
        piece = slice(start, start + step)
        np.subtract(X[rows[piece]], centre, out=matrix[piece, :n_columns])
    return matrix


def _values(matrix: Matrix, columns: Columns) -> Floats:
    values = matrix[:, columns]
    return values if isinstance(values, np.ndarray) else values.toarray()


def _products(matrix: Matrix, weights: Floats | None, left: Columns, right: Columns) -> Floats:
    chosen = matrix if left is ALL else _values(matrix, left)
    others = matrix if right is ALL else chosen if right is left else _values(matrix, right)
    products = (chosen.T if weights is None else chosen.T * weights) @ others
    return products if isinstance(products, np.ndarray) else products.toarray()


def _stacked_products(matrix: Matrix, weights: Floats, left: Columns, right: Columns) -> Floats:
    """The products under many sets of weights, in few passes over the matrix."""
    chosen = _values(matrix, left).T
    others = matrix if right is ALL else matrix[:, right]
    flat = weights.reshape(-1, 1, matrix.shape[0])
    step = max(1, 128 * _CACHED_CELLS // max(chosen.size, 1))
    pieces = [
        (flat[start : start + step] * chosen).reshape(-1, flat.shape[2]) @ others
        for start in range(0, len(flat), step)
    ]
    return np.concatenate(pieces).reshape(*weights.shape[:2], len(chosen), others.shape[1])


def _squares(matrix: Matrix, weights: Floats | None) -> Floats:
    if sparse.issparse(matrix):
        return (np.ones(matrix.shape[0]) if weights is None else weights) @ matrix.power(2)
    if weights is None:
        return np.einsum("ij,ij->j", matrix, matrix)
    return np.einsum("ij,ij,i->j", matrix, matrix, weights)
