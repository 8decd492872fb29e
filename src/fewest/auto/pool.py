"""The rows and columns among which a path is sought, ordered by relevance and not as given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fewest.auto.config import Config
from fewest.auto.fitting import fitting_weights
from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.core.rows import Rows
from fewest.core.space import Space, unit_costs
from fewest.core.units import Units
from fewest.data import Dataset
from fewest.models.base import Training
from fewest.models.preparation import Style, learn_preparation
from fewest.ranking import Sample, rank_columns

_CELLS, _FEWEST_UNITS, _MOST_UNITS = 400_000, 500, 3000
_BLOCKS = 5


@dataclass(frozen=True)
class UnitDesign:
    """Every unit's prepared columns, for the rows of one training set."""

    data: Dataset
    config: Config
    X: Matrix
    pieces: Units
    """Which columns of ``X`` belong to each unit."""
    directions: Ints | None

    @classmethod
    def of(cls, data: Dataset, config: Config, style: Style) -> Self:
        units = config.constraints.units
        columns = np.sort(units.members)
        preparation = learn_preparation(data, columns, style)
        X = preparation.encode(data.columns_at(columns))
        unit_of_column = units.owners[np.argsort(units.members)]
        owners = unit_of_column[preparation.owners]
        starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(units))))
        pieces = Units(np.argsort(owners, kind="stable"), starts)
        X = sparse.csc_array(X) if sparse.issparse(X) else X
        return cls(data, config, X, pieces, preparation.directions)

    @cached_property
    def weights(self) -> Floats:
        return fitting_weights(self.data, self.config.metric)

    @cached_property
    def ranking(self) -> Ints:
        """The units by the relevance of their best piece alone; under a budget, for its cost."""
        data, space = self.data, self.config.constraints.space
        ranker = "signal_to_noise" if sparse.issparse(self.X) and data.n_classes == 2 else "f"
        scores = rank_columns(ranker, Sample(self.X, data.response, data.rows.weights)).scores
        scores = np.maximum.reduceat(scores[self.pieces.members], self.pieces.starts[:-1])
        if space.budget is not None:
            scores = scores / np.maximum(unit_costs(space), 1e-12)
        return np.argsort(-scores, kind="stable")

    @property
    def training(self) -> Training:
        data, seed = self.data, self.config.seed
        return Training(self.X, data.response, self.weights, seed, data.rows, self.directions)


@dataclass(frozen=True)
class Pool:
    """Some units, the kept ones first and then by relevance, as least squares sees them."""

    units: Ints
    X: Array
    """Centred, in single precision, with each unit's pieces side by side."""
    pieces: Units
    responses: Floats
    """Centred, and of unit variance in all."""
    weights: Floats
    rows: Ints
    """Positions in the training set. A large one is sampled."""
    blocks: list[Ints]
    """Rows that must be held out together. Any other stands alone."""

    @classmethod
    def of(cls, design: UnitDesign, is_wide: bool) -> Self:
        data, config = design.data, design.config
        responses, weights = data.response.working(design.weights)
        rows, weights = _sampled(weights, config.work.path_rows, config.seed)
        count = int(np.clip(_CELLS // len(rows), _FEWEST_UNITS, _MOST_UNITS))
        units = kept_first(design.ranking, config.constraints.space)
        units = units[: count + len(config.constraints.space.kept)]
        pieces = design.pieces.take(units)
        X = dense(design.X[:, pieces.members][rows])
        if sparse.issparse(design.X):
            X = X / np.maximum(np.maximum(X.std(axis=0), np.ptp(X, axis=0) / 8), 1e-12)
        elif is_wide:
            X = _towards_ranks(X)
        X, responses = (part - weights @ part / len(rows) for part in (X, responses[rows]))
        responses /= np.sqrt(weights @ np.square(responses).sum(axis=1) / len(rows)) or 1
        pieces = Units(np.arange(X.shape[1]), pieces.starts)
        X = np.asfortranarray(X, dtype=np.float32)
        return cls(units, X, pieces, responses, weights, rows, _blocks(data.rows.take(rows)))

    @cached_property
    def roots(self) -> Array:
        return np.sqrt(self.weights, dtype=np.float32)[:, None]

    def by_unit(self, scores: Array) -> Floats:
        return np.add.reduceat(scores, self.pieces.starts[:-1])

    def narrowed(self, positions: Ints) -> Self:
        pieces = self.pieces.take(positions)
        X = np.asfortranarray(self.X[:, pieces.members])
        pieces = Units(np.arange(X.shape[1]), pieces.starts)
        return replace(self, units=self.units[positions], X=X, pieces=pieces)

    def landmarks(self, count: int) -> Ints:
        """Rows that are spread evenly along the target, and within its ties along the columns."""
        level = self.responses @ np.arange(1, self.responses.shape[1] + 1)
        score = self.X @ (level.astype(np.float32) @ self.X)
        count = min(count, len(level))
        places = (np.arange(count) + 0.5) * len(level) / count
        return np.lexsort([score, level])[places.astype(np.intp)]


def kept_first(ranking: Ints, space: Space) -> Ints:
    is_kept = np.isin(ranking, space.kept)
    return np.concatenate([ranking[is_kept], ranking[~is_kept]])


def _sampled(weights: Floats, most: int, seed: int) -> tuple[Ints, Floats]:
    """Rows drawn in proportion to their weight, so that a rare class stays, and new weights."""
    chances = np.minimum(weights * most / weights.sum(), 1) if len(weights) > most else 1.0
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(weights)) < chances)
    weights = np.maximum((weights / chances)[rows], 1e-12 * weights.max())
    return rows, weights / weights.mean()


def _towards_ranks(X: Floats) -> Floats:
    """Half way to each column's ranks. Among few rows, one large value can lift any column."""
    from fewest.models.bin_kernels import mean_ranks

    columns = np.ascontiguousarray(X.T)
    ranks = mean_ranks(columns, columns.argsort(axis=1)).T
    return (X + ranks * (X.std(axis=0) / (ranks.std(axis=0) + 1e-9))) / 2


def _blocks(rows: Rows) -> list[Ints]:
    """Periods, or else whole groups, in a few blocks."""
    n_rows = 0 if rows.time is None else len(rows.time)
    # Groups that only keep a few copies together leave time to decide.
    if rows.time is not None and (rows.groups is None or len(np.unique(rows.groups)) > n_rows / 2):
        codes = np.searchsorted(np.sort(rows.time), rows.time) * _BLOCKS // n_rows
    elif rows.groups is not None:
        _, owners, sizes = np.unique(rows.groups, return_inverse=True, return_counts=True)
        codes = np.where(sizes > 1, np.cumsum(sizes > 1) % _BLOCKS, -1)[owners]
    else:
        return []
    blocks = (np.flatnonzero(codes == code) for code in range(_BLOCKS))
    return [block for block in blocks if 0 < len(block) < len(codes)]
