"""Exact leave-one-out for the ridge family, from one fit to all rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fewest.core.arrays import Bools, Estimator, Floats, Ints
from fewest.data import Problem
from fewest.engines.linear.ridge import RidgeEngine, model_obstacle
from fewest.engines.linear.solution import Moves, Solution
from fewest.engines.steps import FoldViews


class LeaveOneOutEngine(RidgeEngine):
    """A row's held-out residual is its residual in the whole fit, over ``1 - leverage``.

    Balanced class weights depend on the class of the row left out, so they need one fit a class.
    """

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if not (problem.folds.is_leave_one_out and views.is_shared):
            return "one fit serves only leave-one-out without steps"
        return model_obstacle(estimator, problem, views)

    def _fits(self) -> Sequence[tuple[Floats, Ints]]:
        rows, target = self.problem.folds.held_out, self.problem.target
        if getattr(self.estimator, "class_weight", None) != "balanced":
            return [(self._class_weighted(rows, np.empty(0, dtype=np.intp)), rows)]
        remaining = np.bincount(target) - np.eye(self.problem.n_classes, dtype=np.intp)
        return [
            (self._class_weighted(rows, counts), rows[target[rows] == code])
            for code, counts in enumerate(remaining)
        ]

    @cached_property
    def _served(self) -> list[tuple[Floats | None, Floats]]:
        """For each fit, the weights ``(rows, 1)``, unless all one, and ``(targets, rows, 1)``."""
        system = self.equations.system
        return [
            (
                None if (weights == 1).all() else weights[rows, None],
                system.targets[rows].T[..., None],
            )
            for weights, rows in system.fits or ()
        ]

    @cached_property
    def _order(self) -> Ints:
        """Where each held-out row is, when the fits' rows are laid end to end."""
        return np.argsort(np.concatenate(self.equations.tests))[self.problem.folds.held_out]

    def _held_out_decisions(self, state: Solution, moves: Moves) -> tuple[Floats, Bools]:
        fits = [self._left_out(fit, state, moves) for fit in range(len(self._served))]
        decisions, slack = zip(*fits, strict=True)
        is_sure = (state.strain(moves) - slack).max(axis=0) < 0
        if len(fits) == 1:
            return decisions[0], is_sure
        return np.concatenate(decisions, axis=1).take(self._order, axis=1), is_sure

    def _left_out(self, fit: int, state: Solution, moves: Moves) -> tuple[Floats, Floats]:
        """Decisions ``(target, row, candidate)``, and each candidate's least ``1 - leverage``."""
        design, (weights, targets) = self.equations.gram.design, self._served[fit]
        X = design.held_out(fit, state.columns)
        white = X @ state.whitener[fit].T
        change = X @ moves.direction[fit]
        if moves.added is not None:
            change += design.held_out(fit, moves.added)
        # Each move shifts the fit by step * change, and the leverage by gain * change ** 2.
        residuals = change * moves.step[fit, :, None]
        residuals += (white @ state.white_targets[fit]).T[..., None] - targets
        slack = np.square(change, out=change)
        slack *= -moves.gain[fit]
        if weights is not None:
            slack *= weights
        slack += 1 - np.vecdot(white, white)[:, None] * (1 if weights is None else weights)
        residuals /= slack
        residuals += targets
        return residuals, slack.min(axis=0)

    def _may_tie(self, state: Solution, moves: Moves) -> bool:
        return False
