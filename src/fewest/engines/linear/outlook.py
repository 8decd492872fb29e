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

from fewest.core.arrays import Floats, Ints
from fewest.engines.linear.gram import Gram
from fewest.engines.linear.solution import Solution

_ONCE_AND_TWICE = np.array([1.0, 2.0])[:, None, None]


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
        buffer = np.empty((n_sides, n_folds, count + max(12, count // 2), n_columns))
        buffer[:, :, :count] = self.buffer[:, :, :count]
        return type(self)(buffer, count + 1)


@dataclass
class Outlook:
    """Residual ``squares`` and products ``with_target``, each ``(side, fold, column)``.

    The target is the last column. ``inflation`` is an upper bound on that of the chosen columns.
    """

    gram: Gram
    pairs: _Pairs
    count: int
    squares: Floats
    with_target: Floats
    inflation: float

    @classmethod
    def of(cls, solution: Solution) -> Self:
        gram = solution.equations.gram
        rows = gram.rows(solution.with_targets)
        pairs = solution.whitener @ rows[:, :, 1:]
        pairs[1] -= (pairs[1].take(solution.columns, axis=2) @ solution.whitener.mT / 2) @ pairs[0]
        squares = gram.diagonal - np.einsum("fkp,sfkp->sfp", pairs[0], pairs) * _ONCE_AND_TWICE
        count, with_target = len(solution.columns), _residual_row(rows[:, :, 0], pairs, -1)
        return cls(gram, _Pairs(pairs, count), count, squares, with_target, solution.inflation)

    def extended(self, with_targets: Ints) -> Self:
        """The outlook once the last of ``with_targets`` has been chosen too."""
        column, pairs = int(with_targets[-1]), self.pairs.with_room_after(self.count)
        row = _residual_row(
            self.gram.last_row(with_targets), pairs.buffer[:, :, : self.count], column
        )
        pivot, held_out = row[:, :, column, None]
        row[1] -= row[0] * (held_out / (2 * pivot))
        row /= np.sqrt(pivot)
        pairs.buffer[:, :, self.count] = row
        squares = self.squares - row * row[0] * _ONCE_AND_TWICE
        with_target = self.with_target - row * row[0, :, -1:]
        with_target[1] -= row[0] * row[1, :, -1:]
        inflation = (1 + self.inflation) * float(self.own_inflations[column])
        return type(self)(self.gram, pairs, self.count + 1, squares, with_target, inflation)

    @cached_property
    def own_inflations(self) -> Floats:
        """Each column's variance inflation if it were added, in its worst fold."""
        return np.abs(self.gram.rounding / self.squares[0]).max(axis=0)

    def squared_errors(self) -> Floats:
        """``(fold, column)``: the held-out sums with each column added in turn."""
        coefficients = self.with_target[0] / self.squares[0]
        errors = coefficients * self.squares[1]
        errors -= 2 * self.with_target[1]
        errors *= coefficients
        errors += self.squares[1, :, -1:]
        return errors


def _residual_row(row: Floats, pairs: Floats, column: int) -> Floats:
    """One row ``(side, fold, column)`` of the Gram matrices, less what ``pairs`` take from it."""
    taken = pairs[..., column].transpose(1, 0, 2) @ pairs
    residual = row - taken[:, :, 0]
    residual[1] -= taken[0, :, 1]
    return residual
