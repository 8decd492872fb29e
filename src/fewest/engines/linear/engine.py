"""What the linear engines share: solutions as states, and predictions from moved coefficients."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints, Matrix
from fewest.core.problem import Problem
from fewest.core.units import Subset
from fewest.engines.base import Engine
from fewest.engines.linear.algebra import Moves, Solution, whiten, whitener_with, whitener_without
from fewest.engines.linear.design import Columns, Design, PartitionDesign, WeightedDesign
from fewest.engines.linear.gram import Gram
from fewest.engines.steps import FoldViews

MOST_INFLATION = 1e7
"""The normal equations lose digits in step with the columns' summed variance inflation."""

MOST_CELLS = 2**28
"""The limit on the numbers kept for all folds together."""

_TIED = 1e-11
"""Decisions this close are settled by rounding, which only a refit can reproduce."""

quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")


@dataclass(frozen=True)
class System:
    """The equations that a model solves, beyond the data's own columns."""

    fixed: Floats
    """Unpenalised columns ``(rows, count)`` that every fit has. Unless absent, they sum to one."""
    targets: Floats
    """``(rows, count)``. With none, the right sides are the unit vectors of the fixed columns."""
    penalty: float = 0.0
    cutoff: float = 0.0
    """The model ignores directions whose singular value is below this share of the largest."""
    most_inflation: float = MOST_INFLATION
    is_weighted: bool = True
    """Whether sample weights count in the fit. They always count in the losses."""
    n_sides: int = 1
    """Two if the held-out rows' Gram matrix is wanted as well."""


class LinearEngine(Engine[Solution]):
    """Solves the normal equations of all folds together.

    A candidate whose equations are too near singular to match a refit gets NaN losses. Its
    "strain" is how near it is to that limit, where one is the limit itself.
    """

    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self.system = system = self._system()
        self.n_columns = views.X.shape[1]
        self.n_fixed, self.n_targets = system.fixed.shape[1], system.targets.shape[1]
        self.fixed = self.n_columns + np.arange(self.n_fixed)
        self.targets = self.n_columns + self.n_fixed + np.arange(self.n_targets)
        # A shift vanishes into the intercept and a scale into the penalty, so folds can share X.
        self.is_shared = views.is_shared or (views.is_affine and self.n_fixed > 0)
        self.gram = Gram(self._design())
        self.inert = self._inert_columns()
        self.square_scales = self._square_scales()
        self.gram.penalise(system.penalty * self.square_scales, self.inert)

    @abstractmethod
    def _system(self) -> System: ...

    @abstractmethod
    def _predictions(self, state: Solution, moves: Moves) -> tuple[Array, Bools]:
        """Predictions for each candidate, and whether each can be vouched for."""

    @staticmethod
    def _size_obstacle(problem: Problem, views: FoldViews) -> str | None:
        n_rows, n_columns = views.X.shape
        per_fold = 32 * n_columns + n_rows + (0 if views.is_affine else views.X.size)
        if len(problem.folds) * per_fold > MOST_CELLS:
            return "so many folds of so large a table would not fit in memory"
        return None

    # The folds' equations

    @cached_property
    def tests(self) -> Sequence[Ints]:
        return self.problem.folds.tests

    def _training_weights(self, fold: int) -> Floats:
        """The weight of every row in this fold's fit."""
        return self._weights_of(self.problem.folds.train(fold))

    def _weights_of(self, rows: Ints) -> Floats:
        counts = np.bincount(rows, minlength=len(self.problem.target)).astype(np.float64)
        return counts if self._weights is None else counts * self._weights

    @property
    def _weights(self) -> Floats | None:
        return self.problem.weights if self.system.is_weighted else None

    @property
    def _is_partition(self) -> bool:
        """Whether each row has one weight, and trains every fold but the one that holds it out."""
        return self.problem.folds.is_partition

    @cached_property
    def _matrices(self) -> list[Matrix]:
        if self.is_shared:
            return [self.views.X]
        return [self.views.matrix(fold) for fold in range(len(self.tests))]

    def _design(self) -> Design:
        system, problem, centred = self.system, self.problem, self.n_fixed > 0
        extras = np.concatenate([system.fixed, system.targets], axis=1)
        if self.is_shared and self._is_partition:
            X, folds, weights = self.views.X, problem.folds, self._weights
            return PartitionDesign(
                X, extras, folds, weights, centred=centred, n_sides=system.n_sides
            )
        sides = [[self._training_weights(fold) for fold in range(len(self.tests))]]
        if system.n_sides == 2:
            sides.append([self._weights_of(test) for test in self.tests])
        return WeightedDesign(self._matrices, extras, self.tests, np.array(sides), centred=centred)

    def _inert_columns(self) -> Bools:
        """``(fold, column)``: where centring leaves exact zeros, and so a coefficient of zero."""
        inert = self._spreads <= 1e-9 * self.gram.rounding[:, : self.n_columns]
        for fold in np.flatnonzero(inert.any(axis=1)):
            suspects, weights = np.flatnonzero(inert[fold]), self._training_weights(fold)
            X = self._matrices[fold % len(self._matrices)][:, suspects]
            if sparse.issparse(X) or not self.n_fixed or not np.isin(weights, (0, 1)).all():
                inert[fold, suspects] = weights @ abs(X) == 0
            else:
                inert[fold, suspects] = (X[weights > 0] == X[weights.argmax()].round()).all(axis=0)
        return inert

    @cached_property
    def _spreads(self) -> Floats:
        """``(fold, column)``: the training sums of squares that the fixed columns leave."""
        squares = self.gram.diagonal[0]
        sums = self.gram.rows(np.concatenate([self.targets, self.fixed]))[0, :, self.n_targets :]
        with np.errstate(divide="ignore", invalid="ignore"):
            explained = (np.square(sums) / squares[:, self.fixed, None]).sum(axis=1)
        return (squares - explained)[:, : self.n_columns]

    def _square_scales(self) -> Floats:
        """``(fold, column)``: the squares of what the steps divide the shared columns by."""
        if self.views.is_shared or not self.is_shared:
            return np.ones(self.inert.shape)
        return np.square([self.views.affine(fold)[1] for fold in range(len(self.tests))])

    # States

    def build(self, subset: Subset) -> Solution:
        return self._solve(np.concatenate([self.fixed, self.problem.units.columns(subset)]))

    @quietly
    def add(self, state: Solution, unit: int) -> Solution | None:
        new = self.problem.units[unit]
        if len(new) != 1:
            return None
        both = np.concatenate([self.targets, state.columns, new])
        block = self.gram.rows(both).take(both, axis=3)
        whitener = whitener_with(state.whitener, block[0, :, -1, self.n_targets :])
        return self._solution(both[self.n_targets :], block, whitener)

    def remove(self, state: Solution, unit: int) -> Solution | None:
        old = self.problem.units[unit]
        # Rounding errors of a strained solution would outlive the column that caused them.
        if len(old) != 1 or not self._inflation(state).max() < 1e-2 * MOST_INFLATION:
            return None
        stays = state.columns != old[0]
        kept = np.flatnonzero(np.concatenate([np.ones(self.n_targets, dtype=bool), stays]))
        block = state.block.take(kept, axis=2).take(kept, axis=3)
        whitener = whitener_without(state.whitener, int(stays.argmin()))
        return self._solution(state.columns[stays], block, whitener)

    def state_bytes(self, state: Solution) -> int:
        return state.block.nbytes + state.whitener.nbytes

    def _solve(self, columns: Ints) -> Solution:
        block = self.gram.block(np.concatenate([self.targets, columns]))
        own = slice(self.n_targets, None)
        return self._solution(columns, block, whiten(block[0, :, own, own]))

    def _solution(self, columns: Ints, block: Floats, whitener: Floats) -> Solution:
        if not self.n_targets:
            return Solution(columns, block, whitener, whitener[:, :, : self.n_fixed])
        right_sides = block[0, :, self.n_targets :, : self.n_targets]
        return Solution(columns, block, whitener, whitener @ right_sides)

    # Moves

    def _additions(self, state: Solution, columns: Columns) -> Moves:
        rows = self.gram.rows(np.concatenate([self.targets, state.columns]))[0][..., columns]
        return state.additions(rows, self.gram.diagonal[0][:, columns], columns)

    def _removals(self, state: Solution, columns: Ints) -> Moves:
        return state.removals((state.columns == columns[:, None]).argmax(axis=1))

    def _inflation(self, state: Solution) -> Floats:
        return np.vecdot(state.variances, self.gram.rounding.take(state.columns, axis=1))

    def _strain(self, state: Solution, moves: Moves) -> Floats:
        """``(fold, candidate)``, and NaN or above one for those that must be handed back."""
        strain = state.moved_traces(moves, self.gram.rounding) / self.system.most_inflation
        if self.system.cutoff:
            # The traces of a matrix and of its inverse bound its condition number.
            sizes, weights = self._condition_weights
            size = sizes[:, state.columns].sum(axis=1, keepdims=True)
            size = size if moves.added is None else size + sizes[:, moves.added]
            condition = size * state.moved_traces(moves, weights)
            strain = np.maximum(strain, 2 * condition * self.system.cutoff**2)
        return strain

    @cached_property
    def _condition_weights(self) -> tuple[Floats, Floats]:
        """Each column's sum of squares and the weight of its variance, as the model sees them."""
        sizes, weights = np.zeros((2, *self.gram.rounding.shape))
        sizes[:, : self.n_columns] = self._spreads / self.square_scales
        weights[:, : self.n_columns] = self.square_scales
        return sizes, weights

    # Predictions

    def _decisions(self, state: Solution, moves: Moves, shared: Floats, own: Floats) -> Floats:
        """``(output, row, candidate)``, from coefficients of the state's and the added columns."""
        design, bounds = self.gram.design, self.problem.folds.bounds.tolist()
        decisions = np.empty((shared.shape[1], bounds[-1], shared.shape[3]))
        for fold, span in enumerate(pairwise(bounds)):
            part = decisions[:, slice(*span)]
            np.matmul(design.held_out(fold, state.columns), shared[fold], out=part)
            if moves.added is not None:
                part += design.held_out(fold, moves.added) * own[fold, :, None]
        return decisions

    def _labels(self, decisions: Floats) -> tuple[Ints, Bools]:
        """The winning class ``(row, candidate)``, and where it wins by more than rounding."""
        if len(decisions) == 1:
            return (decisions[0] > _TIED).view(np.int8), np.abs(decisions[0]) > _TIED
        contends = decisions >= decisions.max(axis=0) - _TIED
        labels = np.zeros(decisions.shape[1:], dtype=np.int32)
        for code in reversed(range(len(decisions))):
            np.copyto(labels, code, where=contends[code])
        return labels, contends.sum(axis=0, dtype=np.int32) == 1

    def _blind(self, state: Solution, moves: Moves) -> Bools:
        """``(fold, candidate)``: where every column of the candidate is inert."""
        live = ~self.inert[:, state.columns[self.n_fixed :]]
        count = live.sum(axis=1, keepdims=True)
        if moves.added is not None:
            return (count == 0) & self.inert[:, moves.added]
        if moves.removed is not None:
            return count == live[:, moves.removed - self.n_fixed]
        return count == 0

    @quietly
    def predict(self, state: Solution) -> Array:
        return self._predictions(state, state.staying())[0]

    def predict_additions(self, state: Solution, units: Ints) -> Array:
        return np.concatenate([self.predict(self._with(state, unit)) for unit in units])

    def predict_removals(self, state: Solution, units: Ints) -> Array:
        return np.concatenate([self.predict(self._without(state, unit)) for unit in units])

    def _with(self, state: Solution, unit: int) -> Solution:
        return self._solve(np.concatenate([state.columns, self.problem.units[unit]]))

    def _without(self, state: Solution, unit: int) -> Solution:
        return self._solve(state.columns[~np.isin(state.columns, self.problem.units[unit])])

    # Losses

    def batch_size(self) -> int:
        rows = max(len(self.problem.folds.held_out), 16 * len(self.tests))
        cells = rows * max(self.problem.n_classes - 1, 1)
        return max(2**17 // cells, min(32, 2**22 // cells), 1)

    @quietly
    def losses(self, state: Solution) -> Floats:
        return self._losses(state, state.staying())

    @quietly
    def addition_losses(self, state: Solution, units: Ints) -> Floats:
        return self._by_width(state, units, partial(self._column_additions, state), self._with)

    @quietly
    def removal_losses(self, state: Solution, units: Ints) -> Floats:
        if not self._strain(state, state.staying()).max() < 1:
            return np.concatenate([self.losses(self._without(state, unit)) for unit in units])
        return self._by_width(state, units, partial(self._column_removals, state), self._without)

    def _by_width(
        self,
        state: Solution,
        units: Ints,
        score_columns: Callable[[Ints], Floats],
        solve: Callable[[Solution, int], Solution],
    ) -> Floats:
        """Score the single columns together, and each bundle from a solution of its own."""
        every = self.problem.units
        if every.are_single:
            return score_columns(every.members[units])
        losses = np.empty((len(units), self.problem.n_scores))
        is_single = every.widths[units] == 1
        if is_single.any():
            losses[is_single] = score_columns(every.members[every.starts[units[is_single]]])
        for position in np.flatnonzero(~is_single):
            losses[position] = self.losses(solve(state, units[position]))
        return losses

    def _column_additions(self, state: Solution, columns: Ints) -> Floats:
        span, wanted = covering(columns)
        return self._losses(state, self._additions(state, span))[wanted]

    def _column_removals(self, state: Solution, columns: Ints) -> Floats:
        return self._losses(state, self._removals(state, columns))

    def _losses(self, state: Solution, moves: Moves) -> Floats:
        predictions, is_sure = self._predictions(state, moves)
        losses = self.problem.fold_losses(predictions)
        losses[~is_sure] = np.nan
        return losses


def covering(columns: Ints) -> tuple[Columns, Columns]:
    """Columns to work on, and where ``columns`` are among them.

    Where they nearly fill a range, scoring all of it is quicker than gathering them.
    """
    first, last = int(columns.min()), int(columns.max())
    if last - first < 1.5 * len(columns):
        return slice(first, last + 1), columns - first
    return columns, slice(None)
