"""Solving the normal equations of every fold, and changing a solution by one column.

Arrays have folds on their first axis and candidates on their last.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.engines.linear.design import Columns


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


@dataclass(frozen=True)
class Solution:
    """The fit on ``columns``. ``whitener.T @ whitener`` is the inverse of their Gram matrix.

    ``block`` is the Gram matrix of the targets and then the columns. A fit that is singular in
    some fold has NaN for its whitener.
    """

    columns: Ints
    block: Floats  # (side, fold, target + column, target + column)
    whitener: Floats  # (fold, column, column)
    white_targets: Floats  # (fold, column, target)

    @cached_property
    def coefficients(self) -> Floats:
        """``(fold, target, column)``."""
        return self.white_targets.mT @ self.whitener

    @cached_property
    def variances(self) -> Floats:
        """The diagonal ``(fold, column)`` of the inverse Gram matrix."""
        return np.einsum("fij,fij->fj", self.whitener, self.whitener)

    def staying(self) -> Moves:
        """The solution itself, as a batch of one."""
        n_folds, n_columns, n_targets = self.white_targets.shape
        shapes = (n_folds, n_columns, 1), (n_folds, 1), (n_folds, n_targets, 1)
        return Moves(*map(np.zeros, shapes))  # type: ignore[arg-type]

    def removals(self, positions: Ints) -> Moves:
        direction = self.whitener.mT @ self.whitener[:, :, positions]
        gain = -1 / self.variances[:, positions]
        step = self.coefficients[:, :, positions] * gain[:, None]
        return Moves(direction, gain, step, removed=positions)

    def additions(self, rows: Floats, diagonal: Floats, columns: Columns) -> Moves:
        """``rows`` and ``diagonal`` are the candidates' part of the training Gram matrix."""
        n_targets = rows.shape[1] - len(self.columns)
        white = self.whitener @ rows[:, n_targets:]
        gain = 1 / (diagonal - np.einsum("fkm,fkm->fm", white, white))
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

    def moved_traces(self, moves: Moves, weights: Floats) -> Floats:
        """Each candidate's variances, summed with ``weights`` ``(fold, all columns)``."""
        own = weights[:, self.columns]
        change = (own[:, None] @ np.square(moves.direction))[:, 0]
        if moves.added is not None:
            change += weights[:, moves.added]
        return np.vecdot(self.variances, own)[:, None] + np.abs(moves.gain) * change


def whiten(gram: Floats) -> Floats:
    """The inverse of each Cholesky factor; NaN throughout if any matrix is not positive."""
    try:
        return np.linalg.inv(np.linalg.cholesky(gram))
    except np.linalg.LinAlgError:
        return np.full_like(gram, np.nan)


def whitener_with(whitener: Floats, row: Floats) -> Floats:
    """Border the whitener with one column, whose Gram ``row`` ends with its own square."""
    n_folds, size = row.shape
    white = whitener @ row[:, :-1, None]
    pivot = row[:, -1:, None] - white.mT @ white
    larger = np.zeros((n_folds, size, size))
    larger[:, :-1, :-1] = whitener
    larger[:, -1:, :-1] = white.mT @ whitener
    larger[:, -1, -1] = -1
    larger[:, -1:] /= -np.sqrt(pivot)
    return larger


def whitener_without(whitener: Floats, position: int) -> Floats:
    """Reflect one column's whole part into the last row, then drop that row and the column."""
    normal = whitener[:, :, position].copy()
    normal[:, -1] += np.copysign(np.sqrt(np.vecdot(normal, normal)), normal[:, -1])
    others = np.delete(whitener, position, axis=2)
    along = (normal * (2 / np.vecdot(normal, normal))[:, None])[:, None] @ others
    return others[:, :-1] - normal[:, :-1, None] * along
