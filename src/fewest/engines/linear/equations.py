"""A linear model's normal equations on a problem: columns, weights and penalty, fold by fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, Matrix
from fewest.data import Problem
from fewest.engines.linear.design import Design, PartitionDesign, WeightedDesign
from fewest.engines.linear.gram import Gram
from fewest.engines.steps import FoldViews

MOST_INFLATION = 1e7
"""The normal equations lose digits in step with the columns' summed variance inflation."""

_MOST_CELLS = 2**28


@dataclass(frozen=True)
class System:
    """What a model adds to the data's own columns."""

    fixed: Floats
    """Unpenalised columns ``(rows, count)`` that every fit has. Unless absent, they sum to one."""
    targets: Floats
    """``(rows, count)``. With none, the right sides are the unit vectors of the fixed columns."""
    weights: Floats | None = None
    penalty: float = 0.0
    cutoff: float = 0.0
    """The model ignores directions whose singular value is below this share of the largest."""
    most_inflation: float = MOST_INFLATION
    ignores_constants: bool = True
    """Whether the model gives a constant column no coefficient, rather than failing."""
    n_sides: int = 1
    """Two if the held-out rows' Gram matrix is wanted as well."""
    fits: Sequence[tuple[Floats, Ints]] | None = None
    """In place of the problem's folds: each fit's weight for every row, and the rows it serves."""


def size_obstacle(problem: Problem, views: FoldViews) -> str | None:
    n_rows, n_columns = views.X.shape
    per_fold = 32 * n_columns + n_rows + (0 if views.is_affine else views.X.size)
    if len(problem.folds) * per_fold > _MOST_CELLS:
        return "so many folds of so large a table would not fit in memory"
    return None


class Equations:
    """The Gram matrices of a system. Columns are numbered: the data's, ``fixed``, ``targets``.

    ``inert`` ``(fold, column)`` marks where centring leaves exact zeros, and so no coefficient.
    """

    def __init__(self, system: System, problem: Problem, views: FoldViews) -> None:
        self.system, self._folds, self._views = system, problem.folds, views
        self.n_columns = views.X.shape[1]
        self.n_fixed, self.n_targets = system.fixed.shape[1], system.targets.shape[1]
        self.fixed = np.arange(self.n_columns, self.n_columns + self.n_fixed)
        self.targets = self.n_columns + self.n_fixed + np.arange(self.n_targets)
        self.tests = [rows for _, rows in system.fits] if system.fits else problem.folds.tests
        # A shift vanishes into the intercept and a scale into the penalty, so folds can share X.
        self._is_shared = views.is_shared or (views.is_affine and self.n_fixed > 0)
        self.gram = Gram(self._design())
        self._spreads = self._spreads_about_centres()
        self.inert = self._inert_columns()
        self.gram.penalise(system.penalty and system.penalty * self._square_scales, self.inert)

    @cached_property
    def condition_weights(self) -> tuple[Floats, Floats]:
        """Each column's sum of squares and the weight of its variance, as the model sees them."""
        sizes, weights = np.zeros((2, *self.gram.rounding.shape))
        sizes[:, : self.n_columns] = self._spreads / self._square_scales
        weights[:, : self.n_columns] = self._square_scales
        return sizes, weights

    def safe_inflation(self, n_columns: int) -> float:
        """An inflation below which any solution with so many columns is within every limit."""
        return min(self.system.most_inflation, self._inflation_at_cutoff / n_columns)

    @cached_property
    def _inflation_at_cutoff(self) -> float:
        if not self.system.cutoff:
            return np.inf
        sizes, weights = self.condition_weights
        imbalance = sizes.max() * (weights / self.gram.rounding).max()
        return float(0.5 / self.system.cutoff**2 / imbalance)

    @cached_property
    def _matrices(self) -> list[Matrix]:
        if self._is_shared:
            return [self._views.X]
        return [self._views.matrix(fold) for fold in range(len(self.tests))]

    @cached_property
    def _square_scales(self) -> Floats | float:
        """``(fold, column)``: the squares of what the steps divide the shared columns by."""
        if self._views.is_shared or not self._is_shared:
            return 1.0
        return np.square([self._views.affine(fold)[1] for fold in range(len(self.tests))])

    def _training_weights(self, fold: int) -> Floats:
        fits = self.system.fits
        return fits[fold][0] if fits else self._weights_of(self._folds.train(fold))

    def _weights_of(self, rows: Ints) -> Floats:
        return row_weights(rows, self._folds.n_rows, self.system.weights)

    def _design(self) -> Design:
        system, folds, centred = self.system, self._folds, self.n_fixed > 0
        extras = np.concatenate([system.fixed, system.targets], axis=1)
        if self._is_shared and not system.fits and folds.is_partition:
            X, weights, n_sides = self._views.X, system.weights, system.n_sides
            return PartitionDesign(X, extras, folds, weights, centred=centred, n_sides=n_sides)
        sides = [[self._training_weights(fold) for fold in range(len(self.tests))]]
        if system.n_sides == 2:
            sides.append([self._weights_of(test) for test in self.tests])
        return WeightedDesign(self._matrices, extras, self.tests, np.array(sides), centred=centred)

    def _spreads_about_centres(self) -> Floats:
        """``(fold, column)``: the training sums of squares that the fixed columns leave."""
        squares = self.gram.diagonal[0]
        sums = self.gram.rows(np.concatenate([self.targets, self.fixed]))[0, :, self.n_targets :]
        explained = (np.square(sums) / squares[:, self.fixed, None]).sum(axis=1)
        return (squares - explained)[:, : self.n_columns]

    def _inert_columns(self) -> Bools:
        inert = self._spreads <= 1e-9 * self.gram.rounding[:, : self.n_columns]
        if not (self.system.ignores_constants and inert.any()):
            return np.zeros(inert.shape, dtype=bool)
        for fold in np.flatnonzero(inert.any(axis=1)).tolist():
            suspects, weights = np.flatnonzero(inert[fold]), self._training_weights(fold)
            X = self._matrices[fold % len(self._matrices)][:, suspects]
            if sparse.issparse(X) or not self.n_fixed or not np.isin(weights, (0, 1)).all():
                inert[fold, suspects] = weights @ abs(X) == 0
            else:
                # The unweighted mean of a whole number is exact.
                inert[fold, suspects] = (X[weights > 0] == X[weights.argmax()].round()).all(axis=0)
        return inert


def row_weights(rows: Ints, n_rows: int, weights: Floats | None) -> Floats:
    """The weight of every row in a sum over ``rows``, which may repeat."""
    counts = np.bincount(rows, minlength=n_rows).astype(np.float64)
    return counts if weights is None else counts * weights
