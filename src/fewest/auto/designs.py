"""One training set's columns, prepared once for each style and then only sliced."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewest.auto.config import Config
from fewest.auto.fitting import fitting_weights
from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.core.space import unit_costs
from fewest.core.units import Units
from fewest.data import Dataset
from fewest.models.base import Training
from fewest.models.kernel import sensitivities
from fewest.models.preparation import Preparation, Style, learn_preparation
from fewest.models.trees import Binned, Boosting
from fewest.ranking import Sample, rank_columns

_SHORTLIST_CELLS = 4_000_000
_EDGES_FOR_ELIMINATION = 31
_COSTLY = ("elimination", "sensitivities")
_COLUMNS_FOR_ONE_AT_A_TIME = 500_000
"""A design holds several numbers for each column, which on such a table outweigh its rows."""


@dataclass(frozen=True)
class DesignMatrix:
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

    def __init__(self, data: Dataset, config: Config, train: Ints, test: Ints) -> None:
        self.config, self._whole, self._train, self._test = config, data, train, test
        self._designs: dict[Style, DesignMatrix] = {}

    @cached_property
    def data(self) -> Dataset:
        return self._whole.take(self._train)

    def forget(self) -> None:
        """Drop the copies of the rows. They are made again when needed."""
        self._designs.clear()
        vars(self).pop("data", None)

    def rankings(self) -> dict[str, object]:
        """Those of the costly rankings that have been made."""
        return {name: vars(self)[name] for name in _COSTLY if name in vars(self)}

    def recall(self, rankings: dict[str, object]) -> None:
        vars(self).update(rankings)

    @cached_property
    def weights(self) -> Floats:
        return fitting_weights(self.data, self.config.metric)

    def __getitem__(self, style: Style) -> DesignMatrix:
        if style not in self._designs:
            if self._whole.X.shape[1] > _COLUMNS_FOR_ONE_AT_A_TIME:
                self._designs.clear()
            self._designs[style] = self._prepare(style)
        return self._designs[style]

    @cached_property
    def elimination(self) -> tuple[Ints, Floats]:
        """The likely units, from the last to leave to the first, and each unit's gain as it left.

        A short run of boosting is refitted between removals. One run's ranking would begin with
        several copies of one signal.
        """
        design, space = self["raw"], self.config.constraints.space
        left, gains = np.union1d(self._likely, space.kept).astype(np.intp), np.zeros(space.n_units)
        gone: list[Ints] = []
        boosting = Boosting(3 if len(self.weights) < 500 else 4, 30, rate=0.2)
        first = np.sort(design.pieces.columns(left))
        training = self.training(design.train[:, first])
        binned = Binned.of(training.X, _EDGES_FOR_ELIMINATION)
        while True:
            columns, own = design.pieces.columns(left), np.zeros(design.train.shape[1])
            own[columns] = boosting.gains(binned.take(first.searchsorted(columns)), training)
            gains[left] = design.by_unit(np.add, own)[left]
            worth = gains / (1 if space.budget is None else np.maximum(unit_costs(space), 1e-12))
            worth[list(space.kept)] = np.inf
            ranked, n_kept = left[np.argsort(-worth[left], kind="stable")], len(space.kept)
            if (n_free := len(left) - n_kept) <= 3:
                return np.concatenate([ranked, *reversed(gone)]), gains
            count = min(
                n_kept + int(n_free * (0.4 if n_free > 100 else 0.7)), np.count_nonzero(worth[left])
            )
            left = np.sort(ranked[: max(count, n_kept + 1)])
            gone.append(ranked[len(left) :])

    @cached_property
    def importances(self) -> Floats:
        return self.elimination[1]

    @cached_property
    def sensitivities(self) -> Floats:
        """How much a kernel model depends on each unit, when boosting has told it where to look."""
        design = self["root"]
        columns, slopes = design.pieces.columns(self._likely), np.zeros(design.train.shape[1])
        factors = _mild_factors(self.importances)[self._likely]
        X = dense(design.train[:, columns]) * np.repeat(factors, design.pieces.widths[self._likely])
        slopes[columns] = sensitivities(self.training(X), 2 * self.config.work.landmarks)
        return design.by_unit(np.add, slopes)

    @cached_property
    def _likely(self) -> Ints:
        """The units that a costly order looks at: on a wide table, the filter's best."""
        return np.sort(np.argsort(-self.filter_scores("raw"), kind="stable")[: self.shortlist_size])

    @property
    def shortlist_size(self) -> int:
        """How many units a costly order may look at."""
        return int(np.clip(_SHORTLIST_CELLS // len(self.weights), 200, 1000))

    @property
    def emphasis(self) -> Floats:
        """The weighted preparation's factor for each column of the table."""
        units, factors = self.config.constraints.units, np.ones(self.data.X.shape[1])
        factors[units.members] = np.repeat(_mild_factors(self.sensitivities), units.widths)
        return factors

    def filter_scores(self, style: Style) -> Floats:
        """Each unit's relevance on its own: that of the best of its prepared columns."""
        design, data = self[style], self.data
        ranker = "signal_to_noise" if style == "counts" and data.n_classes == 2 else "f"
        sample = Sample(design.train, data.response, data.rows.weights)
        return design.by_unit(np.maximum, rank_columns(ranker, sample).scores)

    def training(self, X: Matrix) -> Training:
        return Training(X, self.data.response, self.weights, self.config.seed, self.data.rows)

    def _prepare(self, style: Style) -> DesignMatrix:
        units, X, test = self.config.constraints.units, self.data.X, self._whole.X[self._test]
        columns = np.sort(units.members)
        if len(columns) < X.shape[1]:
            X, test = X[:, columns], test[:, columns]
        preparation = learn_preparation(self.data, columns, style)
        if style == "weighted":
            preparation = preparation.weighted(self.emphasis[columns])
        unit_of_column = np.repeat(np.arange(len(units)), units.widths)[np.argsort(units.members)]
        owners = unit_of_column[preparation.owners]
        starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(units))))
        pieces = Units(np.argsort(owners, kind="stable"), starts)
        train, test = (_by_column(preparation.encode(part)) for part in (X, test))
        return DesignMatrix(preparation, train, test, pieces)


def _mild_factors(scores: Floats) -> Floats:
    """Factors that make distances follow the units that matter, without ignoring the rest."""
    return (scores / max(scores.mean(), 1e-300) + 0.01) ** 0.23


def _by_column(X: Matrix) -> Matrix:
    return sparse.csc_array(X) if sparse.issparse(X) else np.asfortranarray(X)
