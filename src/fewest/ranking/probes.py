"""Random probes: shuffled copies of the columns show how far an unrelated column can rise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints
from fewest.ranking.order import rounded
from fewest.ranking.rankers import Ranker, rank_columns, scores_one_by_one
from fewest.ranking.sample import Sample


def probe_p_values(
    ranker: Ranker, sample: Sample, n_batches: int, *, limit: int | None = None, seed: int = 0
) -> Floats:
    """For each column, the share of probes that rank ahead of it. Each batch copies every column.

    One is added to both counts, as if the column were itself a probe. Without that, whatever
    happens to beat every probe would pass at any level.
    """
    sample, random = sample.completed(), np.random.default_rng(seed)
    if scores_one_by_one(ranker):
        counts = _ahead_by_score(ranker, sample, random)
    else:
        counts = _ahead_in_order(ranker, sample, random, limit)
    ahead = sum(next(counts) for _ in range(n_batches))
    return (ahead + 1) / (n_batches * sample.n_columns + 1)


def _ahead_by_score(ranker: Ranker, sample: Sample, random: np.random.Generator) -> Iterator[Ints]:
    scores = rounded(rank_columns(ranker, sample).scores)
    rising = np.argsort(scores)
    places = np.argsort(rising)
    while True:
        probes = replace(sample, X=sample.X[shuffled_rows(sample, random)])
        probe_scores = np.sort(rounded(rank_columns(ranker, probes).scores))
        yield sample.n_columns - np.searchsorted(probe_scores, scores[rising])[places]


def _ahead_in_order(
    ranker: Ranker, sample: Sample, random: np.random.Generator, limit: int | None
) -> Iterator[Ints]:
    """Rank columns and probes together, the probes first so that they win ties."""
    categorical = None if sample.categorical is None else np.tile(sample.categorical, 2)
    while True:
        parts = [sample.X[shuffled_rows(sample, random)], sample.X]
        X = sparse.hstack(parts, format="csr") if sparse.issparse(sample.X) else np.hstack(parts)
        together = replace(sample, X=X, categorical=categorical)
        seed = int(random.integers(2**31))
        order = rank_columns(ranker, together, limit=limit and 2 * limit, seed=seed).order
        ahead = np.empty_like(order)
        ahead[order] = np.cumsum(order < sample.n_columns)
        yield ahead[sample.n_columns :]


def shuffled_rows(sample: Sample, random: np.random.Generator) -> Ints:
    """The row that each row's probes are copied from.

    All columns move together, so probes are as correlated as the columns are. A group takes the
    rows of one other group, repeating them if it is the larger.
    """
    if sample.groups is None:
        return random.permutation(sample.n_rows)
    _, group, sizes = np.unique(sample.groups, return_inverse=True, return_counts=True)
    by_group, starts = np.lexsort((random.random(len(group)), group)), np.cumsum(sizes) - sizes
    place = np.argsort(by_group) - starts[group]
    donor = random.permutation(len(sizes))[group]
    return by_group[starts[donor] + place % sizes[donor]]
