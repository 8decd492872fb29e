"""What the linear engines share: solutions as states, and predictions from moved coefficients."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.base import Engine
from fewest.engines.linear.design import Columns
from fewest.engines.linear.equations import Equations, System
from fewest.engines.linear.solution import Moves, Solution
from fewest.engines.steps import FoldViews

_CACHED_CELLS = 2**15
_TIED = 1e-11
"""Decisions this close are settled by rounding, which only a refit can reproduce."""

quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")
"""Singular equations give NaN, which marks a candidate as one to hand back."""


class LinearEngine(Engine[Solution]):
    """Solves the normal equations of all folds together."""

    _solution: ClassVar[type[Solution]] = Solution

    @quietly
    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self.equations = Equations(self._system(), problem, views)

    @abstractmethod
    def _system(self) -> System: ...

    @abstractmethod
    def _predictions(self, state: Solution, moves: Moves) -> tuple[Array, Bools]:
        """Predictions for each candidate, and whether each can be vouched for."""

    def build(self, subset: Subset) -> Solution:
        columns = np.concatenate([self.equations.fixed, self.problem.units.columns(subset)])
        return self._solution(self.equations, columns)

    @quietly
    def add(self, state: Solution, unit: int) -> Solution | None:
        columns = self.problem.units[unit]
        return state.with_column(columns) if len(columns) == 1 else None

    @quietly
    def remove(self, state: Solution, unit: int) -> Solution | None:
        columns = self.problem.units[unit]
        return state.without_column(columns) if len(columns) == 1 else None

    def state_bytes(self, state: Solution) -> int:
        return state.n_bytes

    def batch_size(self) -> int:
        """Few enough to stay in the processor's cache, but enough to use each row that is read."""
        rows = max(len(self.problem.folds.held_out), 16 * len(self.equations.tests))
        cells = rows * max(self.problem.n_classes - 1, 1)
        return max(2**17 // cells, min(32, 2**22 // cells), 1)

    @quietly
    def losses(self, state: Solution) -> Floats:
        return self._losses(state, state.staying())

    def subset_losses(self, subsets: Sequence[Subset]) -> Floats:
        return np.concatenate([self.losses(self.build(subset)) for subset in subsets])

    @quietly
    def addition_losses(self, state: Solution, units: Ints) -> Floats:
        return self._by_width(state, units, self._column_additions, self._with)

    @quietly
    def removal_losses(self, state: Solution, units: Ints) -> Floats:
        if not state.is_sound:
            return np.concatenate([self.losses(self._without(state, unit)) for unit in units])
        return self._by_width(state, units, self._column_removals, self._without)

    def _with(self, state: Solution, unit: int) -> Solution:
        return Solution(self.equations, np.concatenate([state.columns, self.problem.units[unit]]))

    def _without(self, state: Solution, unit: int) -> Solution:
        stays = (state.columns != self.problem.units[unit][:, None]).all(axis=0)
        return Solution(self.equations, state.columns[stays])

    def _by_width(
        self,
        state: Solution,
        units: Ints,
        score_columns: Callable[[Any, Ints], Floats],
        solve: Callable[[Solution, int], Solution],
    ) -> Floats:
        """Score the single columns together, and each bundle from a solution of its own."""
        every = self.problem.units
        if every.are_single:
            return score_columns(state, every.members[units])
        losses = np.empty((len(units), self.problem.n_scores))
        is_single = every.widths[units] == 1
        if is_single.any():
            losses[is_single] = score_columns(state, every.members[every.starts[units[is_single]]])
        for position in np.flatnonzero(~is_single):
            losses[position] = self.losses(solve(state, units[position]))
        return losses

    def _column_additions(self, state: Solution, columns: Ints) -> Floats:
        span, wanted = _covering(columns)
        return self._losses(state, state.additions(span))[wanted]

    def _column_removals(self, state: Solution, columns: Ints) -> Floats:
        return self._losses(state, state.removals(columns))

    def _losses(self, state: Solution, moves: Moves) -> Floats:
        predictions, is_sure = self._predictions(state, moves)
        losses = self.problem.fold_losses(predictions)
        losses[~is_sure] = np.nan
        return losses

    def _decisions(self, state: Solution, moves: Moves, shared: Floats, own: Floats) -> Floats:
        """Held-out decision values ``(output, row, candidate)``.

        ``shared`` ``(fold, output, column, candidate)`` holds the coefficients of the state's
        columns, and ``own`` ``(fold, output, candidate)`` those of the added ones.
        """
        design, bounds = self.equations.gram.design, self.problem.folds.bounds.tolist()
        decisions = np.empty((shared.shape[1], bounds[-1], shared.shape[3]))
        step = max(256, _CACHED_CELLS // max(decisions[:, 0].size, 1))
        for fold, span in enumerate(pairwise(bounds)):
            fold_decisions, known = decisions[:, slice(*span)], design.held_out(fold, state.columns)
            added = None if moves.added is None else design.held_out(fold, moves.added)
            for start in range(0, len(known), step):
                rows = slice(start, start + step)
                part = np.matmul(known[rows], shared[fold], out=fold_decisions[:, rows])
                if added is not None:
                    part += added[rows] * own[fold, :, None]
        return decisions

    def _has_stable_order(self, state: Solution, moves: Moves, decisions: Floats) -> Bools | bool:
        """Whether the only rows that tie in a fold are those with the same values.

        Other ties, which discrete columns can give, are put in order by a refit's rounding.
        """
        if self.problem.is_pooled:
            return True
        ties = self._count_ties(decisions)
        if not ties.any():
            return True
        # Arbitrary coefficients tell apart any two rows that differ.
        equations = self.equations
        arbitrary = np.random.default_rng(0).uniform(1, 2, equations.gram.rounding.shape[1])
        arbitrary = arbitrary / np.sqrt(equations.gram.rounding + _TIED)
        arbitrary[:, equations.fixed] = 0
        shared = arbitrary[:, None, state.columns, None].repeat(ties.shape[1], axis=3)
        if moves.removed is not None:
            shared[:, :, moves.removed, np.arange(len(moves.removed))] = 0
        own = arbitrary[:, None, slice(0) if moves.added is None else moves.added]
        return ties.max(axis=0) <= self._count_ties(self._decisions(state, moves, shared, own))[0]

    def _count_ties(self, decisions: Floats) -> Ints:
        """``(output, candidate)``: how many rows tie with the next in their fold's order."""
        ordered = (
            np.sort(decisions[:, start:stop].mT)
            for start, stop in pairwise(self.problem.folds.bounds)
        )
        return np.sum([(np.diff(fold) < _TIED).sum(axis=2) for fold in ordered], axis=0)


def winning_labels(decisions: Floats) -> tuple[Ints, Bools]:
    """The winning class ``(row, candidate)``, and where it wins by more than rounding."""
    if len(decisions) == 1:
        is_positive = decisions[0] > _TIED
        return is_positive.view(np.int8), is_positive | (decisions[0] < -_TIED)
    contends = decisions >= decisions.max(axis=0) - _TIED
    labels = np.zeros(decisions.shape[1:], dtype=np.int16)
    is_open = np.ones(labels.shape, dtype=bool)
    for each in contends[:-1]:
        is_open &= ~each
        labels += is_open
    return labels, contends.sum(axis=0, dtype=np.int16) == 1


def _covering(columns: Ints) -> tuple[Columns, Columns]:
    """Columns to work on, and where ``columns`` are among them.

    Where they nearly fill a range, scoring all of it is quicker than gathering them.
    """
    first, last = int(columns.min()), int(columns.max())
    if last - first < 1.5 * len(columns):
        return slice(first, last + 1), columns - first
    return columns, slice(None)
