"""ReliefF: a column matters if it differs between near rows whose targets differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.core.checks import check_count
from fewest.ranking.categories import Indicators
from fewest.ranking.moments import deviations, ratio, scaled, squared
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import BLOCK_CELLS, Sample

_WIDEST_RANGE = 8.0
"""A column spans at most this many units, so that a rare value does not decide who is near."""

_CACHED_CELLS = 2**17


@dataclass(frozen=True, kw_only=True)
class ReliefF:
    """The ranker ``"relieff"`` with settings of your own. It sees columns that matter together.

    Parameters
    ----------
    n_neighbors : int, optional
        How many nearest rows of each class a row is compared with; for a numeric target, twice
        as many rows of any value. By default one for every 15 rows, from 5 to 20.
    max_queries : int
        In a longer table, this many random rows look for their neighbours.
    max_rows : int
        In a longer table, neighbours come from about this many random rows.

    Examples
    --------
    >>> from fewest import RankingSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 8))
    >>> selector = RankingSelector(ReliefF(n_neighbors=5), n_features=2)
    >>> selector.fit(X, X[:, 2] * X[:, 5] > 0).get_support(indices=True).tolist()
    [2, 5]
    """

    n_neighbors: int | None = None
    max_queries: int = 2_000
    max_rows: int = 10_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_count(name, value, optional=name == "n_neighbors")

    def rank(self, sample: Sample, request: RankRequest) -> Ranking:
        random = np.random.default_rng(request.seed)
        if sample.n_rows > self.max_rows:
            sample = sample.take_rows(_thinned(sample, self.max_rows, random))
        indicators = Indicators.of(sample)
        points = _points(indicators)
        queries = _thinned(sample, self.max_queries, random)
        compare = _hits_and_misses if sample.n_classes else _near_values
        count = self.n_neighbors or int(np.clip(sample.n_rows // 15, 5, 20))
        neighbours, credits = compare(sample, points, queries, count)
        scores = _credited_differences(points, queries, neighbours, credits)
        # Two indicators change when a level does.
        return Ranking(indicators.total(np.where(indicators.is_level, scores / 2, scores)))


def _thinned(sample: Sample, count: int, random: np.random.Generator) -> Ints:
    """About ``count`` random rows, with every class in proportion and none left out."""
    if sample.n_rows <= count:
        return np.arange(sample.n_rows)
    drawn = [
        random.permutation(rows)[: max(2, round(len(rows) * count / sample.n_rows))]
        for rows in _classes(sample)
    ]
    return np.sort(np.concatenate(drawn))


def _classes(sample: Sample) -> list[Ints]:
    if not sample.n_classes:
        return [np.arange(sample.n_rows)]
    return [np.flatnonzero(sample.target == code) for code in range(sample.n_classes)]


def _points(indicators: Indicators) -> Matrix:
    sample = indicators.sample
    ranges = dense(sample.X.max(axis=0)).ravel() - dense(sample.X.min(axis=0)).ravel()
    scales = np.maximum(deviations(sample), ranges / _WIDEST_RANGE)
    scales[indicators.is_level] = 1.0
    return scaled(sample, scales).astype(np.float32)


def _hits_and_misses(
    sample: Sample, points: Matrix, queries: Ints, count: int
) -> tuple[Ints, Floats]:
    """Neighbours from each class. The row's own class counts against, the others by prior."""
    priors = np.bincount(sample.target, sample.row_weights) / sample.n_rows
    own = sample.target[queries]
    neighbours, credits = [], []
    for code, members in enumerate(_classes(sample)):
        nearest, weights = _nearest(sample, points, queries, members, count)
        signs = np.where(own == code, -1.0, priors[code] / (1 - priors[own]))
        neighbours.append(nearest)
        credits.append(ratio(weights, weights.sum(axis=1, keepdims=True)) * signs[:, None])
    all_credits = np.hstack(credits) * sample.row_weights[queries, None]
    hits, misses = np.minimum(all_credits, 0), np.maximum(all_credits, 0)
    return np.hstack(neighbours), ratio(misses, misses.sum()) + ratio(hits, -hits.sum())


def _near_values(sample: Sample, points: Matrix, queries: Ints, count: int) -> tuple[Ints, Floats]:
    """Each neighbour is partly a miss and partly a hit, by how far its target lies."""
    nearest, weights = _nearest(sample, points, queries, np.arange(sample.n_rows), 2 * count)
    weights = weights * sample.row_weights[queries, None]
    target = sample.responses[:, 0]
    gaps = ratio(np.abs(target[nearest] - target[queries, None]), float(np.ptp(target)))
    misses, hits = weights * gaps, weights * (1 - gaps)
    return nearest, ratio(misses, misses.sum()) - ratio(hits, hits.sum())


def _nearest(
    sample: Sample, points: Matrix, queries: Ints, members: Ints, count: int
) -> tuple[Ints, Floats]:
    """Each query's nearest members, and their weights: zero for itself and its own group."""
    groups = np.arange(sample.n_rows) if sample.groups is None else sample.groups
    count, others = min(count, len(members)), points[members]
    half_lengths = squared(others).sum(axis=1) / 2
    transposed = others.T.tocsr() if sparse.issparse(others) else others.T
    nearest = np.empty((len(queries), count), dtype=np.intp)
    for block in _slices(len(queries), BLOCK_CELLS // len(members)):
        remoteness = half_lengths - dense(points[queries[block]] @ transposed)
        remoteness[groups[queries[block], None] == groups[members]] = np.inf
        nearest[block] = members[np.argpartition(remoteness, count - 1, axis=1)[:, :count]]
    return nearest, sample.row_weights[nearest] * (groups[nearest] != groups[queries, None])


def _credited_differences(
    points: Matrix, queries: Ints, neighbours: Ints, credits: Floats
) -> Floats:
    """For each column, the sum over pairs of rows of their credit times their difference."""
    # Two rows that found each other are one pair.
    low, high = np.minimum(queries[:, None], neighbours), np.maximum(queries[:, None], neighbours)
    pairs = sparse.coo_array((credits.ravel(), (low.ravel(), high.ravel()))).tocsr().tocoo()
    cells = BLOCK_CELLS if sparse.issparse(points) else _CACHED_CELLS
    scores = np.zeros(points.shape[1])
    for block in _slices(pairs.nnz, cells * points.shape[0] // max(points.size, 1)):
        differences = abs(points[pairs.row[block]] - points[pairs.col[block]])
        scores += pairs.data[block] @ differences
    return scores


def _slices(length: int, step: int) -> Iterator[slice]:
    step = max(step, 1)
    return (slice(start, start + step) for start in range(0, length, step))
