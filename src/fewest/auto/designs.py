"""One training set's columns, prepared once for each style and then only sliced."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewest.auto.models.base import Training
from fewest.auto.preparation import Preparation, Style, learn_preparation
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.dataset import Dataset
from fewest.core.metrics import balanced_weights
from fewest.core.units import Units


def fitting_weights(data: Dataset, recipe: Recipe) -> Floats:
    """The user's weights, with a mean of one; under a balanced metric, classes weigh alike."""
    weights = np.ones(len(data.target)) if data.rows.weights is None else data.rows.weights
    if recipe.balanced:
        weights = balanced_weights(data.target, weights)
    return weights / weights.mean() if weights.any() else np.ones(len(weights))


@dataclass(frozen=True)
class Design:
    """Every unit's prepared columns."""

    preparation: Preparation
    train: Matrix
    test: Matrix
    pieces: Units
    """Which design columns belong to each unit."""

    def take(self, matrix: Matrix, units: Ints) -> Matrix:
        whole = len(units) == len(self.pieces)
        return self.preparation.finish(matrix if whole else matrix[:, self.pieces.columns(units)])

    def by_unit(self, combine: np.ufunc, scores: Floats) -> Floats:
        return combine.reduceat(scores[self.pieces.members], self.pieces.starts[:-1])


class Designs:
    """Learns from the ``train`` rows alone, and applies what it learned to the ``test`` rows."""

    def __init__(self, data: Dataset, recipe: Recipe, train: Ints, test: Ints) -> None:
        self.recipe, self.data = recipe, data.take(train)
        self._test = data.X[test]
        self._designs: dict[Style, Design] = {}

    @cached_property
    def weights(self) -> Floats:
        return fitting_weights(self.data, self.recipe)

    def __getitem__(self, style: Style) -> Design:
        if style not in self._designs:
            self._designs[style] = self._prepare(style)
        return self._designs[style]

    def training(self, X: Matrix) -> Training:
        return Training(X, self.data.target, self.data.n_classes, self.weights, self.recipe.seed)

    def _prepare(self, style: Style) -> Design:
        units, X, test = self.recipe.menu.units, self.data.X, self._test
        columns = np.sort(units.members)
        if len(columns) < X.shape[1]:
            X, test = X[:, columns], test[:, columns]
        preparation = learn_preparation(self.data, columns, style)
        unit_of_column = np.repeat(np.arange(len(units)), units.widths)[np.argsort(units.members)]
        owners = unit_of_column[preparation.owners]
        starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(units))))
        pieces = Units(np.argsort(owners, kind="stable"), starts)
        train, test = (_by_column(preparation.encode(part)) for part in (X, test))
        return Design(preparation, train, test, pieces)


def _by_column(X: Matrix) -> Matrix:
    return sparse.csc_array(X) if sparse.issparse(X) else np.asfortranarray(X)
