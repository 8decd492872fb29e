"""What a least-squares fit leaves of every column, kept up to date as columns are added.

Regress the target and every column on the chosen columns, using the training rows. The inner
products of the residuals, on the training side and on the held-out side, give each candidate's
coefficient and its held-out squared error, without a look at any row.

Each chosen column leaves a pair of vectors ``r`` and ``n``. It takes ``r r'`` from the training
Gram matrix, as in a Cholesky factorisation, and ``r n' + n r'`` from the held-out one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fewest.core.arrays import Floats
from fewest.engines.linear.gram import Gram
from fewest.engines.linear.solution import Solution

_SPARE_CELLS = 2**21


@dataclass
class _Pairs:
    """A buffer ``(side, fold, capacity, column)``, shared by outlooks that extend one another."""

    buffer: Floats
    used: int

    def with_room_after(self, count: int) -> Self:
        """These pairs if the place after the first ``count`` is free, or else a copy of those."""
        if count == self.used < self.buffer.shape[2]:
            self.used += 1
            return self
        n_sides, n_folds, _, n_columns = self.buffer.shape
        # The room to spare lies at the end of the allocation, where it costs nothing until used.
        capacity = count + max(count, min(48, _SPARE_CELLS // (n_sides * n_folds * n_columns)), 4)
        buffer = np.empty((capacity, n_sides, n_folds, n_columns)).transpose(1, 2, 0, 3)
        buffer[:, :, :count] = self.buffer[:, :, :count]
        return type(self)(buffer, count + 1)


@dataclass
class ResidualUpdates:
    """The first ``count`` pairs, and an upper bound on their columns' ``inflation``.

    The target is the last column, and ``target_row`` is its row of the Gram matrices.
    """

    gram: Gram
    target_row: Floats
    pairs: _Pairs
    count: int
    inflation: float

    @classmethod
    def of(cls, solution: Solution) -> Self:
        gram, count = solution.equations.gram, len(solution.columns)
        rows = gram.rows(solution.with_targets)
        pairs = solution.whitener @ rows[:, :, 1:]
        pairs[1] -= (pairs[1].take(solution.columns, axis=2) @ solution.whitener.mT / 2) @ pairs[0]
        return cls(gram, rows[:, :, 0].copy(), _Pairs(pairs, count), count, solution.inflation)

    @cached_property
    def residuals(self) -> tuple[Floats, Floats]:
        """Their squares, halved on the held-out side, and their products with the target's.

        Each is ``(side, fold, column)``.
        """
        pairs = self.pairs.buffer[:, :, : self.count]
        squares = self.gram.diagonal * np.array([1, 0.5])[:, None, None]
        squares -= np.einsum("fkp,sfkp->sfp", pairs[0], pairs)
        return squares, self.target_row - _taken(pairs, -1)

    @cached_property
    def tolerances(self) -> Floats:
        """One over each column's variance inflation if it were added, in its worst fold."""
        return (self.residuals[0][0] / self.gram.rounding).min(axis=0)

    def extended(self, column: int) -> Self:
        """The updates with one more column. It takes over ``residuals``, which can be remade."""
        tolerance = self.tolerances[column]
        inflation = (1 + self.inflation) / tolerance if tolerance > 0 else np.inf
        pairs = self.pairs.with_room_after(self.count)
        larger = type(self)(self.gram, self.target_row, pairs, self.count + 1, inflation)
        pair = self._next_pair(column, out=pairs.buffer[:, :, self.count])
        squares, with_target = larger.residuals = self.residuals
        del self.residuals
        squares -= pair * pair[0]
        with_target -= pair * pair[0, :, -1:]
        with_target[1] -= pair[0] * pair[1, :, -1:]
        return larger

    def squared_errors(self) -> Floats:
        """``(fold, column)``: the held-out sums with each column added in turn.

        With the coefficient ``b``, the sum is ``yy - 2 b xy + b b xx``, worked out in place.
        """
        squares, with_target = self.residuals
        coefficients = with_target[0] / squares[0]
        errors = coefficients * squares[1]
        errors -= with_target[1]
        errors *= coefficients
        errors += squares[1, :, -1:]
        errors += errors
        return errors

    def _next_pair(self, column: int, out: Floats) -> Floats:
        taken = _taken(self.pairs.buffer[:, :, : self.count], column)
        pair = np.subtract(self.gram.row(column), taken, out=out)
        squares = self.residuals[0][:, :, column, None]
        pair *= squares[0] ** -0.5
        pair[1] -= pair[0] * (squares[1] / squares[0])
        return pair


def _taken(pairs: Floats, column: int) -> Floats:
    """What ``pairs`` take from one row ``(side, fold, column)`` of the Gram matrices."""
    heads = pairs[:, :, None, :, column]
    taken = heads[0] @ pairs
    taken[1] += heads[1] @ pairs[0]
    return taken[:, :, 0]
