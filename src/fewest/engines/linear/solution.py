"""The solution of every fold's equations on some columns, and how one column changes it.

With the Gram matrix ``G = L L'``, the *whitener* is ``inv(L)``: it turns the columns into
orthonormal ones. Adding or removing a column changes ``inv(G)`` by a matrix of rank one, so a whole
batch of candidates costs a few matrix products. *Inflation* is the sum of the columns' variance
inflation factors, and says how many digits the equations lose.

Arrays have folds on their first axis and candidates on their last.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.engines.linear.design import Columns
from fewest.engines.linear.equations import MOST_INFLATION, Equations


@dataclass(frozen=True)
class Moves:
    """Candidates that each move the coefficients by ``step`` along one ``direction``.

    The inverse Gram matrix changes by ``gain`` times the direction's outer product. A column that
    is being ``added`` has a direction of one; a position being ``removed`` ends at zero.
    """

    direction: Floats  # (fold, column, candidate)
    gain: Floats  # (fold, candidate)
    step: Floats  # (fold, target, candidate)
    added: Columns | None = None
    removed: Ints | None = None


class Solution:
    """The fit on ``columns``, the fixed ones first. Each part is worked out when first needed."""

    def __init__(self, equations: Equations, columns: Ints) -> None:
        self.equations = equations
        self.columns = columns

    @cached_property
    def with_targets(self) -> Ints:
        return np.concatenate([self.equations.targets, self.columns])

    @cached_property
    def block(self) -> Floats:
        """The Gram matrices ``(side, fold, ...)`` of ``with_targets``."""
        return self.equations.gram.block(self.with_targets)

    @cached_property
    def whitener(self) -> Floats:
        """``whitener.mT @ whitener`` is the columns' inverse Gram matrix; NaN if there is none."""
        own = slice(self.equations.n_targets, None)
        gram = self.block[0, :, own, own]
        try:
            return np.linalg.inv(np.linalg.cholesky(gram))
        except np.linalg.LinAlgError:
            return np.full_like(gram, np.nan)

    @cached_property
    def white_targets(self) -> Floats:
        """``(fold, column, target)``: the coefficients of the orthonormal columns."""
        n_targets = self.equations.n_targets
        if not n_targets:
            return self.whitener[:, :, : self.equations.n_fixed]
        return self.whitener @ self.block[0, :, n_targets:, :n_targets]

    @cached_property
    def coefficients(self) -> Floats:
        """``(fold, target, column)``."""
        return self.white_targets.mT @ self.whitener

    @cached_property
    def variances(self) -> Floats:
        """The diagonal ``(fold, column)`` of the inverse Gram matrix."""
        return np.einsum("fij,fij->fj", self.whitener, self.whitener)

    @cached_property
    def inflation(self) -> float:
        """The columns' summed variance inflation, in the worst fold."""
        rounding = self.equations.gram.rounding.take(self.columns, axis=1)
        return float(np.vecdot(self.variances, rounding).max())

    @cached_property
    def is_sound(self) -> bool:
        """Whether this solution matches a refit, as then does every one with fewer columns."""
        if self.inflation < self.equations.safe_inflation(len(self.columns)):
            return True
        return bool(self.strain(self.staying()).max() < 1)

    @property
    def n_bytes(self) -> int:
        """About the most that this solution will hold."""
        return 24 * len(self.equations.tests) * (len(self.columns) + 1) ** 2

    def with_column(self, column: Ints) -> Self:
        """Border the whitener with one more column."""
        larger = type(self)(self.equations, np.concatenate([self.columns, column]))
        larger.block = self.equations.gram.rows(larger.with_targets).take(larger.with_targets, 3)
        row = larger.block[0, :, self.equations.n_targets :, -1:]
        white = self.whitener @ row[:, :-1]
        whitener = np.zeros((len(row), len(larger.columns), len(larger.columns)))
        whitener[:, :-1, :-1] = self.whitener
        whitener[:, -1:, :-1] = white.mT @ self.whitener
        whitener[:, -1, -1] = -1
        whitener[:, -1:] /= -np.sqrt(row[:, -1:] - white.mT @ white)
        larger.whitener = whitener
        return larger

    def without_column(self, column: Ints) -> Self:
        """Reflect the column's part of the whitener into the last row, and drop both."""
        stays = self.columns != column
        smaller = type(self)(self.equations, self.columns[stays])
        # The rounding errors of a strained solution would outlive the column that caused them.
        if "whitener" not in vars(self) or not self.inflation < MOST_INFLATION / 100:
            return smaller
        normal = self.whitener[:, :, stays.argmin()].copy()
        normal[:, -1] += np.copysign(np.sqrt(np.vecdot(normal, normal)), normal[:, -1])
        others = self.whitener.compress(stays, axis=2)
        along = (normal * (2 / np.vecdot(normal, normal))[:, None])[:, None] @ others
        smaller.whitener = others[:, :-1] - normal[:, :-1, None] * along
        kept = self.with_targets != column
        smaller.block = self.block.compress(kept, axis=2).compress(kept, axis=3)
        return smaller

    def staying(self) -> Moves:
        """The solution itself, as a batch of one."""
        n_folds, n_columns, n_targets = self.white_targets.shape
        direction, step = np.zeros((n_folds, n_columns, 1)), np.zeros((n_folds, n_targets, 1))
        return Moves(direction, np.zeros((n_folds, 1)), step)

    def removals(self, columns: Ints) -> Moves:
        """Each steps along its own column of the inverse, until its coefficient is zero."""
        positions = (self.columns == columns[:, None]).argmax(axis=1)
        direction = self.whitener.mT @ self.whitener.take(positions, axis=2)
        gain = -1 / self.variances.take(positions, axis=1)
        step = self.coefficients.take(positions, axis=2) * gain[:, None]
        return Moves(direction, gain, step, removed=positions)

    def additions(self, columns: Columns) -> Moves:
        """Each regresses the residual on what the present columns leave of the new one."""
        gram, n_targets = self.equations.gram, self.equations.n_targets
        rows = gram.rows(self.with_targets)[0][..., columns]
        white = self.whitener @ rows[:, n_targets:]
        gain = 1 / (gram.diagonal[0][:, columns] - np.einsum("fkm,fkm->fm", white, white))
        unexplained = (rows[:, :n_targets] if n_targets else 0) - self.white_targets.mT @ white
        return Moves(-self.whitener.mT @ white, gain, unexplained * gain[:, None], added=columns)

    def moved_coefficients(self, moves: Moves) -> Floats:
        """``(fold, target, column, candidate)``, for the columns of this solution."""
        moved = moves.direction[:, None] * moves.step[:, :, None]
        moved += self.coefficients[..., None]
        if moves.removed is not None:
            # Exactly zero, so that rows which differ only in this column tie.
            moved[:, :, moves.removed, np.arange(len(moves.removed))] = 0
        return moved

    def strain(self, moves: Moves) -> Floats:
        """``(fold, candidate)``: below one if the equations are regular enough to match a refit."""
        equations, system = self.equations, self.equations.system
        strain = self._moved_traces(moves, equations.gram.rounding) / system.most_inflation
        if not system.cutoff:
            return strain
        # The traces of a matrix and of its inverse bound its condition number.
        sizes, weights = equations.condition_weights
        size = sizes[:, self.columns].sum(axis=1, keepdims=True)
        size = size if moves.added is None else size + sizes[:, moves.added]
        return np.maximum(strain, 2 * system.cutoff**2 * size * self._moved_traces(moves, weights))

    def blind(self, moves: Moves) -> Bools:
        """``(fold, candidate)``: where every column of the candidate is inert."""
        inert, n_fixed = self.equations.inert, self.equations.n_fixed
        live = ~inert[:, self.columns[n_fixed:]]
        count = live.sum(axis=1, keepdims=True)
        if moves.added is not None:
            return (count == 0) & inert[:, moves.added]
        return count == (0 if moves.removed is None else live[:, moves.removed - n_fixed])

    def _moved_traces(self, moves: Moves, weights: Floats) -> Floats:
        """Bounds each candidate's variances, summed with ``weights`` ``(fold, all columns)``."""
        own = weights.take(self.columns, axis=1)
        trace = np.vecdot(self.variances, own)[:, None]
        if moves.added is None:
            return trace + np.zeros_like(moves.gain)
        change = (own[:, None] @ np.square(moves.direction))[:, 0] + weights[:, moves.added]
        return trace + np.abs(moves.gain) * change
