"""Fine bins with round edges, from which a scorecard merges its own."""

from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.data import Dataset
from fewest.models.monotone import Direction

MISSING = 0
"""The bin of missing values and unseen levels. The others are numbered from one."""
_MOST_EDGES = 18
_ROWS_AN_EDGE = 15
_MOST_LEVELS = 60
_ROWS_A_LEVEL = 10
_BLOCK_CELLS = 4_000_000
_SIGNAL_IN_ORDER = 0.8
"""A natural order stands if it holds this share of what sets the levels apart, beyond chance."""


def least_rows(n_rows: int) -> int:
    """The fewest rows in a bin of a card: a twentieth, though 200 are always enough."""
    on_a_small_table = min(10, n_rows // 4 + 1)
    return int(np.clip(-(-n_rows // 20), on_a_small_table, 200))


@dataclass(frozen=True)
class Binning:
    edges: Floats
    """``(columns, edges)``, padded with infinity. A value on an edge is in the bin above it."""
    levels: dict[int, Ints]
    """For each category, the bin of each level's code, and last that of any other."""
    ranks: dict[int, Ints]
    """For the categories whose bins follow the order of their levels, each code's place in it."""

    def listed_levels(self, column: int) -> list[int]:
        codes = self.ranks.get(column, np.arange(len(self.levels[column]) - 1))
        return np.argsort(codes).tolist()

    def bins(self, X: Matrix) -> Array:
        from fewest.models.bin_kernels import find_bins

        bins = np.empty(X.shape[::-1], dtype=np.uint8)
        for block in _blocks(X):
            values = np.array(dense(X[:, block]).T, dtype=np.float64, order="C")
            find_bins(values, np.nextafter(self.edges[block], -np.inf), bins[block])
            bins[block] = np.where(np.isnan(values), MISSING, bins[block] + 1)
        for at, table in self.levels.items():
            codes, other = dense(X[:, [at]])[:, 0], len(table) - 1
            bins[at] = table[np.where(codes < other, codes, other).astype(np.intp)]
        return bins.T


def learn_binning(data: Dataset, columns: Ints) -> tuple[Binning, Ints]:
    """The bins of ``data.X[:, columns]``, and the direction of each column along its bins."""
    X = data.columns_at(columns)
    edges = np.concatenate([_edges(dense(X[:, block])) for block in _blocks(X)])
    directions, levels = np.full(len(columns), Direction.ONE_WAY), {}
    ordered: dict[int, Ints] = {}
    for at in np.flatnonzero(np.isin(columns, [*data.kinds, *data.directions])).tolist():
        column, values = int(columns[at]), dense(X[:, [at]])[:, 0]
        directions[at] = data.directions.get(column, Direction.ONE_WAY)
        if data.kinds.get(column) == "date":
            edges[at] = _calendar_edges(edges[at], values)
        elif data.kinds.get(column) == "category":
            ranks, edges[at] = data.level_ranks.get(column), np.inf
            if ranks is not None and directions[at] == Direction.ONE_WAY:
                directions[at] = _direction_along(values, ranks, data)
            if ranks is not None and directions[at] != Direction.FREE:
                levels[at], ordered[at] = _ordered_levels(values, ranks), ranks
            else:
                levels[at], directions[at] = _unordered_levels(values), Direction.UNORDERED
    return Binning(edges, levels, ordered), directions


def _blocks(X: Matrix) -> list[slice]:
    """Runs of columns that are small enough to be made dense."""
    step = max(_BLOCK_CELLS // max(X.shape[0], 1), 1)
    return [slice(start, start + step) for start in range(0, max(X.shape[1], 1), step)]


def _edges(X: Floats) -> Floats:
    from fewest.models.bin_kernels import place_round_edges

    ordered = np.array(X.T, dtype=np.float64, order="C")
    ordered.sort(axis=1)
    edges = np.full((len(ordered), int(np.clip(len(X) // _ROWS_AN_EDGE, 3, _MOST_EDGES))), np.inf)
    place_round_edges(ordered, least_rows(len(X)), edges)
    return edges


def _calendar_edges(edges: Floats, days: Floats) -> Floats:
    """Edges moved to the start of a year, month or day: the longest of which there are enough."""
    used, moved = edges[np.isfinite(edges)], np.full(len(edges), np.inf)
    if used.size:
        span = np.nanmax(days) - np.nanmin(days)
        unit = "Y" if span > 12 * 365 else "M" if span > 365 else "D"
        dates = np.floor(used).astype(np.int64).astype("datetime64[D]")
        starts = np.unique(dates.astype(f"datetime64[{unit}]").astype("datetime64[D]"))
        moved[: len(starts)] = starts.astype(np.int64)
    return moved


def _ordered_levels(codes: Floats, ranks: Ints) -> Ints:
    places = np.where(np.isnan(codes), np.nan, ranks[np.nan_to_num(codes).astype(np.intp)])
    return np.append(_edges(places[:, None])[0].searchsorted(ranks, "right") + 1, MISSING)


def _unordered_levels(codes: Floats) -> Ints:
    """A bin for each common level, and one for all rare ones."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    is_common = counts >= min(_ROWS_A_LEVEL, least_rows(len(codes)))
    n_common = min(int(is_common.sum()), _MOST_LEVELS)
    bins = np.where(counts > 0, n_common + 1, MISSING)
    bins[np.argsort(-counts, kind="stable")[:n_common]] = np.arange(n_common) + 1
    return np.append(bins, MISSING)


def _direction_along(codes: Floats, ranks: Ints, data: Dataset) -> Direction:
    """The way that the target runs along the levels, if it does: A40 to A49 may be mere codes."""
    from scipy.optimize import isotonic_regression

    known = ~np.isnan(codes)
    responses, weights = data.response.responses[known, 0], data.weights[known]
    if not known.any() or np.ptp(responses) == 0:
        return Direction.FREE
    _, places = np.unique(ranks[codes[known].astype(np.intp)], return_inverse=True)
    weights = weights / weights.mean()
    responses = responses - np.average(responses, weights=weights)
    sizes = np.bincount(places, weights)
    means = np.bincount(places, weights * responses) / sizes
    fits = (isotonic_regression(means, weights=sizes, increasing=up).x for up in (True, False))
    variance, freedom = np.average(responses**2, weights=weights), len(sizes) - 1
    rising, falling = (sizes @ (means - fit) ** 2 / variance for fit in fits)
    signal = max(sizes @ means**2 / variance - freedom, 0)
    if min(rising, falling) > freedom + 2 * np.sqrt(2 * freedom) + (1 - _SIGNAL_IN_ORDER) * signal:
        return Direction.FREE
    return Direction.UP if rising <= falling else Direction.DOWN
