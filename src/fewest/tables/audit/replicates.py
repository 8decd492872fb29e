"""Rows that were measured on one subject, told by their values alone.

Among rows that are drawn independently, the distance ``d[k]`` to a row's k-th nearest neighbour
grows smoothly: the steps ``k * log(d[k + 1] / d[k])`` are exponential with one mean, whatever the
dimension. Replicates make a step that is many times that mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.errors import Notice
from fewest.tables.audit.likeness import Audited, Likeness, codes_of, largest_share, spread_out
from fewest.tables.audit.names import suggests_place
from fewest.tables.audit.subjects import Tie

_PROBES = 48
_TRAITS, _TRAIT_ROWS = 10, 1_500
"""So many columns at each end of a table are tried as traits, in so many rows."""
_MOST_REPLICATES = 30
_MOST_ROWS = 50_000
_CELLS = 100_000
_BLOCK_CELLS = 1 << 22
_MEASURED = 10
"""A column with fewer distinct values in the first rows makes clumps of its own."""


@dataclass(frozen=True)
class _Neighbours:
    """For each of some rows, the others by distance, and how many lie before the largest step."""

    rows: Ints
    distances: Floats
    counts: Ints
    steps: Floats
    """The largest step, over the mean of the later ones."""

    @classmethod
    def of(cls, rows: Ints, points: Floats) -> Self:
        most = min(_MOST_REPLICATES, len(points) // 8)
        squares = np.einsum("ij,ij->i", points, points)
        squared = points[rows] @ (-2 * points.T) + squares
        squared[np.arange(len(rows)), rows] = np.inf
        n_kept = min(len(points) - 2, 2 * most + 10)
        nearest = np.argpartition(squared, n_kept, axis=1)[:, :n_kept]
        squared = np.take_along_axis(squared, nearest, axis=1) + squares[rows, None]
        order = np.argsort(squared, axis=1)
        distances = np.sqrt(np.maximum(np.take_along_axis(squared, order, axis=1), 1e-8))
        steps = np.diff(np.log(distances), axis=1) * np.arange(1, n_kept)
        later = np.cumsum(steps[:, ::-1], axis=1)[:, ::-1] / np.arange(n_kept - 1, 0, -1)
        steps = steps[:, :most] / np.maximum(later[:, 1 : most + 1], 1e-3)
        nearest = np.take_along_axis(nearest, order, axis=1)
        return cls(nearest, distances, steps.argmax(axis=1) + 1, steps.max(axis=1))

    @property
    def inner(self) -> Floats:
        return self.distances[np.arange(len(self.rows)), self.counts - 1]

    @property
    def ratios(self) -> Floats:
        return self.distances[np.arange(len(self.rows)), self.counts] / self.inner

    @property
    def are_replicated(self) -> Bools:
        return (self.steps >= 5) & (self.ratios >= 1.15)


def find_replicates(audited: Audited) -> Tie | None:
    """Clumps of near copies, which agree in the target far better than other neighbours do."""
    X = audited.dataset.X
    if sparse.issparse(X) or len(X) < 24:
        return None
    columns = spread_out(audited.numeric, int(np.clip(_CELLS // len(X), 16, 400)))
    glance = np.sort(X[np.ix_(spread_out(np.arange(len(X)), 200), columns)], axis=0)
    n_distinct = (np.diff(glance, axis=0) > 0).sum(axis=0) + 1
    measured = columns[n_distinct >= _MEASURED]
    if tie := _find_trait(audited, measured):
        return tie
    if len(measured) >= max(3, len(columns) // 10):
        # Few columns of whole numbers are often equal by chance.
        are_fine = np.log(n_distinct[n_distinct >= _MEASURED]).sum() > np.log(300 * len(X))
        return _find_clumps(audited, measured, equals_count=bool(are_fine))
    # Genotypes will do, but rows that merely lack the same rare words would pass for copies.
    balanced = columns[glance[len(glance) // 5] < glance[-len(glance) // 5]]
    return _find_clumps(audited, balanced, equals_count=False) if len(balanced) >= 40 else None


def _find_trait(audited: Audited, measured: Ints) -> Tie | None:
    """A column, such as a birth weight, whose equal values fix the target as near ones do not."""
    dataset = audited.dataset
    rows = np.random.default_rng(0).permutation(min(dataset.n_rows, _TRAIT_ROWS))
    columns = np.unique([*measured[:_TRAITS], *measured[-_TRAITS:]]).astype(np.intp)
    values = dataset.X[np.ix_(rows, columns)].T.copy()
    is_tied = np.diff(np.sort(values), axis=1) == 0
    n_tied, outcomes = is_tied.sum(axis=1), audited.outcomes[rows]
    for at in np.flatnonzero((n_tied >= max(len(rows) / 4, 15)) & (len(rows) - n_tied >= 20)):
        steps = np.square(np.diff(outcomes[np.argsort(values[at])], axis=0)).sum(axis=1)
        equal, near = steps[is_tied[at]], steps[~is_tied[at]]
        if equal.mean() > 0.15 * near.mean() or near.mean() < outcomes.var(axis=0).sum():
            continue
        name = dataset.names[columns[at]]
        codes = codes_of(pl.Series(dataset.X[:, columns[at]], nan_to_null=True))
        if suggests_place(name) or largest_share(codes) > 0.1 or np.count_nonzero(near) < 8:
            continue
        if Likeness.within(codes[rows], audited.ranks(rows, name)).beyond(0.3, 1e-5):
            finding = (
                f"Rows with equal {name!r} look like one subject: "
                f"{codes.max() + 1:,} subjects have {len(codes):,} rows"
            )
            return Tie(codes, Notice("repeated-subject", finding, (name,)))
    return None


def _find_clumps(audited: Audited, columns: Ints, *, equals_count: bool) -> Tie | None:
    if audited.dataset.n_rows > _MOST_ROWS:
        return None
    points = _standardised(audited.dataset.X[:, columns].astype(np.float64, copy=False))
    n_rows = len(points)
    probes = np.random.default_rng(0).permutation(n_rows)[:_PROBES]
    near = _Neighbours.of(probes, points)
    found = near.are_replicated & (equals_count | (near.inner > 1e-3))
    # Chance gives a fifth of the rows a modest step, and hardly any a steep one.
    is_steep = found & (near.steps >= 12) & (near.ratios >= 8)
    if found.mean() < 0.55 and np.mean(found & (near.steps >= 9)) < 0.4:
        if is_steep.mean() < 0.1:
            return None
        found = is_steep
    groups = audited.dataset.rows.groups
    if groups is not None and np.mean(groups[near.rows[found, 0]] == groups[probes[found]]) > 0.9:
        return None
    outcomes, own = audited.outcomes, audited.outcomes[probes[found]]
    beyond = np.take_along_axis(near.rows, near.counts[:, None] + np.arange(10), axis=1)[found]
    inside = np.square(outcomes[near.rows[found, 0]] - own).mean()
    if inside >= 0.6 * np.square(outcomes[beyond] - own[:, None]).mean():
        return None
    inner, ratio = float(np.median(near.inner[found])), float(np.median(near.ratios[found]))
    codes = _clumps(points, inner * min(2.5, ratio**0.45), inner * ratio**0.7)
    if audited.dataset.n_classes > (codes.max() + 1) / 2:  # The clumps are the classes.
        return None
    finding = f"Many rows are near copies of others: {codes.max() + 1:,} sets have {n_rows:,} rows"
    return Tie(codes, Notice("repeated-subject", finding))


def _standardised(points: Floats) -> Floats:
    if (is_missing := np.isnan(points)).any():
        points[is_missing] = 0
        points += is_missing * (
            points.sum(axis=0) / np.maximum(len(points) - is_missing.sum(axis=0), 1)
        )
    points -= points.mean(axis=0)
    spreads = np.sqrt(np.einsum("ij,ij->j", points, points) / len(points))
    points /= np.where(spreads > 0, spreads, 1)
    return points


def _clumps(points: Floats, radius: float, reach: float) -> Ints:
    """Link each row to all within ``radius``, and to those before its step within ``reach``."""
    n_rows, pairs = len(points), []
    for rows in np.array_split(np.arange(n_rows), n_rows * n_rows // _BLOCK_CELLS + 1):
        near = _Neighbours.of(rows, points)
        is_before = np.arange(near.rows.shape[1]) < (near.counts * near.are_replicated)[:, None]
        at, place = np.nonzero((is_before & (near.distances <= reach)) | (near.distances <= radius))
        pairs.append([rows[at], near.rows[at, place]])
    ends = np.concatenate(pairs, axis=1)
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1].astype(np.intp)
