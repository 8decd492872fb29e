"""Imputing, scaling and encoding, learned from training rows and kept as plain data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, Matrix, dense
from fewest.data import Dataset
from fewest.models.binning import Binning, learn_binning

Style = Literal["standard", "scaled", "root", "weighted", "clipped", "counts", "raw", "binned"]

STYLE_TITLES: dict[Style, str] = {
    "standard": "standardised columns",
    "scaled": "columns scaled by their largest values",
    "root": "standardised columns, with skewed ones square-rooted",
    "clipped": "standardised columns, square-rooted where skewed and with their extremes clipped",
    "counts": "square-rooted values in rows of unit length",
    "raw": "unscaled columns",
    "binned": "columns cut into bins",
}

MOST_LEVELS = 50
NARROW = 200
_SMALL_CELLS = 500_000
DATE_PERIODS = (365.25, 7.0)


@dataclass(frozen=True)
class Preparation:
    """Turns some original columns into a design: numbers, missing flags, dates, then levels."""

    style: Style
    numbers: Ints
    """Positions of the columns that are numbers or dates; the next four arrays follow it."""
    rooted: Bools
    fill: Floats
    centre: Floats
    scale: Floats
    flagged: Ints
    """Columns that had missing values, and so get a 0/1 column that marks them."""
    dates: Ints
    lookups: dict[int, Floats]
    """For each category, a row for each level's code and a last one for missing or unseen."""
    emphasis: Floats | None = None
    """A factor for each design column, which the style "weighted" of formats 1 and 2 has."""
    bounds: Floats | None = None
    """``(2, numbers)``: the least and the most that each number may be, after any root."""
    directions: Ints | None = None
    """The `Direction` of each design column. None where all are free."""
    binning: Binning | None = None
    """In place of all the above, the design is each column's bin."""

    @property
    def owners(self) -> Ints:
        """For each design column, the position of the original column that it came from."""
        levels = [np.full(table.shape[1], column) for column, table in self.lookups.items()]
        seasons = np.tile(self.dates, 2 * len(DATE_PERIODS))
        return np.concatenate([self.numbers, self.flagged, seasons, *levels])

    def apply(self, X: Matrix) -> Matrix:
        return self.finish(self.encode(X))

    def encode(self, X: Matrix) -> Matrix:
        """The column-wise part, which any subset of these columns can share."""
        if self.binning is not None:
            return self.binning.bins(X)
        adds_columns = self.flagged.size or self.dates.size or self.lookups
        keeps_zeros = self.emphasis is None and self.bounds is None and not self.centre.any()
        if sparse.issparse(X) and keeps_zeros and not adds_columns:
            return self._encode_sparse(X)
        X = dense(X)
        numbers = X if len(self.numbers) == X.shape[1] else X[:, self.numbers]
        numbers = _take_roots(numbers, self.rooted)
        if np.isnan(numbers.sum()):
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        if self.bounds is not None:
            np.clip(numbers, *self.bounds, out=numbers)
        numbers -= self.centre
        numbers /= self.scale
        extras = [np.isnan(X[:, self.flagged])] if self.flagged.size else []
        extras += _seasons(X[:, self.dates]) if self.dates.size else []
        extras += [table[_codes(X[:, at], len(table) - 1)] for at, table in self.lookups.items()]
        design = np.hstack([numbers, *extras]) if extras else numbers
        return design if self.emphasis is None else design * self.emphasis

    def finish(self, design: Matrix) -> Matrix:
        """The part that depends on which columns were chosen."""
        if sparse.issparse(design) and design.shape[0] * design.shape[1] <= _SMALL_CELLS:
            design = design.toarray()
        if self.style != "counts":
            return design
        lengths = np.sqrt(squared_lengths(design))
        shrink = 1 / np.where(lengths > 0, lengths, 1)
        if sparse.issparse(design):
            return sparse.diags_array(shrink) @ design
        return design * shrink[:, None]

    def _encode_sparse(self, X: Matrix) -> Matrix:
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        values = _take_roots(X.data, self.rooted[X.indices])
        X.data = np.where(np.isnan(values), self.fill[X.indices], values) / self.scale[X.indices]
        return X


def squared_lengths(X: Matrix) -> Floats:
    return X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def stays_sparse(X: Matrix) -> bool:
    """Wide sparse data is scaled but never centred, which would fill it in."""
    return sparse.issparse(X) and X.shape[1] > NARROW


def learn_preparation(data: Dataset, columns: Ints, style: Style) -> Preparation:
    """Learn how to prepare ``data.X[:, columns]`` from the rows of ``data``."""
    if style == "binned":
        binning, directions = learn_binning(data, columns)
        return replace(_as_given(style, len(columns)), binning=binning, directions=directions)
    directed = {at: data.directions[columns[at]] for at in _directed(data, columns).tolist()}
    ranks = {
        at: data.level_ranks[columns[at]] for at in directed if columns[at] in data.level_ranks
    }
    preparation = _learn(data, columns, style, ranks)
    if not directed:
        return preparation
    # Seasons would turn a date's effect around twice a year.
    preparation = replace(preparation, dates=np.setdiff1d(preparation.dates, list(directed)))
    owners, first = np.unique(preparation.owners, return_index=True)
    directions = np.zeros(len(preparation.owners), dtype=np.intp)
    directions[first[owners.searchsorted(list(directed))]] = list(directed.values())
    return replace(preparation, directions=directions)


def _directed(data: Dataset, columns: Ints) -> Ints:
    wanted = [column for column, direction in data.directions.items() if direction]
    return np.flatnonzero(np.isin(columns, wanted))


def _learn(data: Dataset, columns: Ints, style: Style, ranks: dict[int, Ints]) -> Preparation:
    """``ranks`` are those of the categories that are to be encoded by their order."""
    X = data.columns_at(columns)
    categories, dates = (_of_kind(data, columns, kind) for kind in ("category", "date"))
    # The code of a two-level category is already its encoding.
    needs_levels = stays_sparse(data.X) and categories.size and X[:, categories].nanmax() > 1
    if stays_sparse(data.X) and not needs_levels and not ranks:
        return _learn_sparse(X, style)
    X = dense(X)
    numbers = np.setdiff1d(np.arange(len(columns)), categories, assume_unique=True)
    values = X[:, numbers] if categories.size else X
    missing = np.isnan(values) if np.isnan(values.sum()) else None
    rooted = np.full(len(numbers), style == "counts")
    if style in ("root", "clipped"):
        rooted = skewed_columns(values)
    values, fill = _filled(_take_roots(values, rooted), missing)
    centre, scale, bounds = np.zeros_like(fill), np.ones_like(fill), None
    if style == "clipped":
        bounds = _usual_range(values)
        fill = np.clip(values, *bounds, out=values).mean(axis=0)
    if style not in ("counts", "raw"):
        centre, scale = fill, _spread(values, fill)
    flagged = numbers[:0] if missing is None else numbers[missing.any(axis=0)]
    lookups = {
        int(at): _level_means(X[:, at], data) if style == "raw" else _one_hot(X[:, at])
        for at in categories
    } | {at: _by_rank(X[:, at], own) for at, own in ranks.items()}
    return Preparation(
        style, numbers, rooted, fill, centre, scale, flagged, dates, lookups, None, bounds
    )


def skewed_columns(values: Floats) -> Bools:
    """Columns that are never negative and have a long right tail."""
    values, mean = _filled(values, np.isnan(values) if np.isnan(values.sum()) else None)
    offsets = values - mean
    squares = offsets * offsets
    skewed = np.einsum("ij,ij->j", squares, offsets) / len(values) > squares.mean(axis=0) ** 1.5
    return skewed & (values.min(axis=0) >= 0)


def _of_kind(data: Dataset, columns: Ints, kind: str) -> Ints:
    wanted = [column for column, found in data.kinds.items() if found == kind]
    return np.flatnonzero(np.isin(columns, wanted)) if wanted else np.empty(0, dtype=np.intp)


def _as_given(style: Style, width: int) -> Preparation:
    zeros, none = np.zeros(width), np.empty(0, dtype=np.intp)
    return Preparation(style, np.arange(width), zeros > 0, zeros, zeros, zeros + 1, none, none, {})


def _learn_sparse(X: Matrix, style: Style) -> Preparation:
    width = X.shape[1]
    scale = np.zeros(width)
    if style not in ("counts", "raw"):
        np.fmax.at(scale, X.indices, np.abs(X.data) ** (0.5 if style == "clipped" else 1))
    scale[scale == 0] = 1
    rooted = np.full(width, style in ("counts", "clipped"))
    return replace(_as_given(style, width), rooted=rooted, scale=scale)


def _take_roots(values: Floats, rooted: Bools) -> Floats:
    roots = np.array(values, dtype=np.float64)
    if rooted.any():
        np.sqrt(np.abs(roots, out=roots), out=roots, where=True if rooted.all() else rooted)
        np.copysign(roots, values, out=roots)
    return roots


def _filled(values: Floats, missing: Bools | None) -> tuple[Floats, Floats]:
    """The values with each missing one filled by its column's mean, and those means."""
    if missing is None:
        return values, values.mean(axis=0)
    means = np.where(missing, 0, values).sum(axis=0) / np.maximum((~missing).sum(axis=0), 1)
    return np.where(missing, means, values), means


def _usual_range(values: Floats) -> Floats:
    """All but the lowest and highest hundredth, unless that would leave a column constant."""
    ordered, cut = np.sort(values, axis=0), len(values) // 100
    usual, whole = ordered[[cut, -1 - cut]], ordered[[0, -1]]
    return np.where(usual[0] < usual[1], usual, whole)


def _spread(values: Floats, mean: Floats) -> Floats:
    """The standard deviation, with a floor so that one rare value cannot swamp every distance."""
    offsets = values - mean
    deviation = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / len(values))
    reach = np.ptp(values, axis=0)
    return np.where(reach > 0, np.maximum(deviation, reach / 8), 1)


def _seasons(days: Floats) -> list[Floats]:
    angles = [2 * np.pi * days / period for period in DATE_PERIODS]
    return [np.nan_to_num(wave(angle)) for angle in angles for wave in (np.sin, np.cos)]


def _codes(values: Floats, n_levels: int) -> Ints:
    return np.where(values < n_levels, values, n_levels).astype(np.intp)


def _tally(values: Floats) -> tuple[Ints, Ints]:
    n_levels = int(np.nanmax(values, initial=-1)) + 1
    codes = _codes(values, n_levels)
    return codes, np.bincount(codes, minlength=n_levels + 1)


def _one_hot(values: Floats) -> Floats:
    """A centred column for each common level. Rare levels share the encoding "none of these"."""
    _, counts = _tally(values)
    common = np.argsort(-counts, kind="stable")[: np.clip((counts > 1).sum(), 1, MOST_LEVELS)]
    two_levels = np.count_nonzero(counts) == 2
    common = common[:1] if two_levels else common
    table = (np.arange(len(counts))[:, None] == common) - counts[common] / len(values)
    table[counts == 0] = 0
    return table * np.sqrt(2) if two_levels else table


def _by_rank(values: Floats, ranks: Ints) -> Floats:
    """Each level's standardised place in the order, then a mark for missing values if any are."""
    codes = _codes(values, len(ranks))
    places, mean = _filled(np.append(ranks, np.nan)[codes, None], codes[:, None] == len(ranks))
    table = np.zeros((len(ranks) + 1, 1 + (codes == len(ranks)).any()))
    table[:-1, 0], table[-1, 1:] = (ranks - mean) / _spread(places, mean), 1
    return table


def _level_means(values: Floats, data: Dataset) -> Floats:
    """Each level's mean responses, shrunk toward zero, so that one split can part many levels."""
    codes, counts = _tally(values)
    responses, weights = data.response.responses, data.weights / data.weights.mean()
    if responses.shape[1] > 1 and len(counts) <= max(MOST_LEVELS, responses.shape[1]):
        return _one_hot(values)
    excess = weights[:, None] * (responses - np.average(responses, axis=0, weights=weights))
    totals = np.column_stack([np.bincount(codes, output, len(counts)) for output in excess.T])
    means = totals / (np.bincount(codes, weights, len(counts)) + 10)[:, None]
    return np.where(counts[:, None] >= 5, means, 0)
