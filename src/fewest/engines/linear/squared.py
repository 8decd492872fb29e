"""The ridge family under squared error, whose held-out sum needs only Gram matrices."""

from functools import cached_property
from typing import Self

import numpy as np

from fewest.core.arrays import Estimator, Floats, Ints
from fewest.data import Problem
from fewest.engines.linear.engine import quietly
from fewest.engines.linear.residual_updates import ResidualUpdates
from fewest.engines.linear.ridge import RidgeEngine
from fewest.engines.linear.solution import Moves, Solution
from fewest.engines.steps import FoldViews
from fewest.metrics import Metric

_LEAST_SHARE = 1e-5
"""An error below this share of the target's sum of squares is too small to get by subtraction."""


class Prospect(Solution):
    """A solution with its updates for every column, which a forward search need never solve."""

    @cached_property
    def updates(self) -> ResidualUpdates:
        return ResidualUpdates.of(self)

    @property
    def n_bytes(self) -> int:
        return super().n_bytes + self.equations.gram.diagonal.nbytes * (len(self.columns) + 3)

    def with_column(self, column: Ints) -> Self:
        if "updates" not in vars(self):
            return super().with_column(column)
        larger = type(self)(self.equations, np.concatenate([self.columns, column]))
        larger.updates = self.updates.extended(int(column[0]))
        return larger


class SquaredErrorEngine(RidgeEngine):
    """Scores candidates without predicting any row, unless they fit almost perfectly."""

    _solution = Prospect
    _n_sides = 2

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        metric = problem.metric
        if not (isinstance(metric, Metric) and metric.is_squared_error) or problem.is_pooled:
            return "the loss is not each fold's squared error"
        return super().obstacle(estimator, problem, views)

    def batch_size(self) -> int:
        return self.equations.n_columns

    @cached_property
    def _divisors(self) -> Floats:
        """``(fold, 1)``: what turns each fold's sum of squared errors into its loss."""
        folds, weights = self.problem.folds, self.problem.weights
        starts, sizes = folds.bounds[:-1], folds.bounds[1:] - folds.bounds[:-1]
        weights = np.ones(len(folds.held_out)) if weights is None else weights[folds.held_out]
        totals = np.add.reduceat(weights, starts)
        if not self.metric.is_relative:
            return totals[:, None]
        target = self.problem.target[folds.held_out]
        deviations = target - (np.add.reduceat(weights * target, starts) / totals).repeat(sizes)
        spreads = np.add.reduceat(weights * np.square(deviations), starts)
        return np.where(spreads > 0, spreads, np.nan)[:, None]

    @cached_property
    def _floors(self) -> Floats:
        return _LEAST_SHARE * self.equations.gram.diagonal[1, :, -1:]

    def _column_additions(self, state: Prospect, columns: Ints) -> Floats:  # type: ignore[override]
        errors = state.updates.squared_errors().take(columns, axis=1)
        losses, too_small = self._from_sums(errors)
        for piece in self._pieces(too_small):
            losses[piece] = super()._losses(state, state.additions(columns[piece]))
        for piece in self._pieces(self._perhaps_strained(state, columns)):
            is_sure = state.strain(state.additions(columns[piece])).max(axis=0) < 1
            losses[piece[~is_sure]] = np.nan
        return losses

    def _perhaps_strained(self, state: Prospect, columns: Ints) -> Ints:
        """The positions of the candidates that a quick bound cannot clear."""
        updates, limit = state.updates, self.equations.safe_inflation(len(state.columns) + 1)
        if not updates.inflation < limit / 100:
            updates.inflation = state.inflation
        is_safe = updates.tolerances.take(columns) > (1 + updates.inflation) / limit
        return (~is_safe).nonzero()[0]

    def _column_removals(self, state: Solution, columns: Ints) -> Floats:
        moves = state.removals(columns)
        losses, too_small = self._from_sums(_moved_errors(state, moves))
        for piece in self._pieces(too_small):
            losses[piece] = super()._column_removals(state, columns[piece])
        return losses

    @quietly
    def losses(self, state: Solution) -> Floats:
        if not state.is_sound:
            return np.full((1, self.problem.n_scores), np.nan)
        losses, too_small = self._from_sums(_errors_and_slopes(state)[0])
        return super().losses(state) if too_small.size else losses

    def _from_sums(self, errors: Floats) -> tuple[Floats, Ints]:
        """Losses from sums ``(fold, candidate)``, and the candidates whose sums are too small."""
        too_small = np.logical_or.reduce(errors < self._floors).nonzero()[0]
        errors /= self._divisors
        return (np.sqrt(errors) if self.metric.power == 2 else errors).T, too_small

    def _pieces(self, positions: Ints) -> list[Ints]:
        if not positions.size:
            return []
        return np.array_split(positions, -(-len(positions) // super().batch_size()))


def _errors_and_slopes(state: Solution) -> tuple[Floats, Floats]:
    """Held-out sums of squared errors ``(fold, 1)``, and half their gradient."""
    held_out, coefficients = state.block[1], state.coefficients
    products = coefficients @ held_out[:, 1:] - held_out[:, :1]
    return np.vecdot(products[..., 1:], coefficients) - products[..., 0], products[..., 1:]


def _moved_errors(state: Solution, moves: Moves) -> Floats:
    errors, slopes = _errors_and_slopes(state)
    direction, step = moves.direction, moves.step[:, 0]
    curvatures = np.einsum("fkm,fkm->fm", direction, state.block[1, :, 1:, 1:] @ direction)
    return errors + step * (2 * (slopes @ direction)[:, 0] + step * curvatures)
