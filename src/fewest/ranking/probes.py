"""Random probes: shuffled copies of the columns show how far an unrelated column can rise."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.ranking.order import rounded
from fewest.ranking.rankers import Ranker, rank_columns, scores_one_by_one
from fewest.ranking.sample import Sample

_LEAST_STRATUM, _MOST_STRATA = 10, 100


def probe_p_values(
    ranker: Ranker, sample: Sample, n_batches: int, *, limit: int | None = None, seed: int = 0
) -> Floats:
    """For each column, the share of probes that rank ahead of it. Each batch copies every column.

    One is added to both counts, as if the column were itself a probe. Without that, whatever
    happens to beat every probe would pass at any level.
    """
    sample, random = sample.completed(), np.random.default_rng(seed)
    batches = (sample.with_columns_from(shuffled_rows(sample, random)) for _ in range(n_batches))
    if scores_one_by_one(ranker):
        merits = _merits_alone(ranker, sample)
        rivals: Iterable[Floats] = (_merits_alone(ranker, batch) for batch in batches)
    else:
        # A column's merit varies with the probes beside it. Its mean varies no more than a
        # probe's does, so comparing the two errs on the safe side.
        rounds = [_rank_together(ranker, sample, batch.X, limit, random) for batch in batches]
        merits, rivals = np.mean([own for _, own in rounds], axis=0), [rival for rival, _ in rounds]
    return (_count_at_or_above(merits, rivals) + 1) / (n_batches * sample.n_columns + 1)


def _merits_alone(ranker: Ranker, sample: Sample) -> Floats:
    """Even a poor formula puts columns with few and with many levels on one scale."""
    ranking = rank_columns(ranker, sample)
    return ranking.scores if ranking.p_values is None else -ranking.p_values


def _rank_together(
    ranker: Ranker, sample: Sample, probes: Matrix, limit: int | None, random: np.random.Generator
) -> list[Floats]:
    """The merits of the probes and of the columns. The probes stand first, to win any tie."""
    parts = [probes, sample.X]
    X = sparse.hstack(parts, format="csr") if sparse.issparse(probes) else np.hstack(parts)
    categorical = None if sample.categorical is None else np.tile(sample.categorical, 2)
    together, seed = replace(sample, X=X, categorical=categorical), int(random.integers(2**31))
    ranking = rank_columns(ranker, together, limit=limit and 2 * limit, seed=seed)
    # Scores from different steps of a greedy ranker cannot be compared, but places can.
    merits = -1.0 * np.argsort(ranking.order) if ranking.picks.size else ranking.scores
    return np.split(merits, 2)


def _count_at_or_above(merits: Floats, rivals: Iterable[Floats]) -> Ints:
    rising, places = np.unique(rounded(merits), return_inverse=True)
    counts = np.zeros(len(rising), dtype=np.intp)
    for batch in rivals:
        counts += len(batch) - np.searchsorted(np.sort(rounded(batch)), rising)
    return counts[places]


def shuffled_rows(sample: Sample, random: np.random.Generator) -> Ints:
    """The row that each row's probes are copied from.

    All columns move together, so probes are as correlated as the columns are. A group takes the
    rows of one other group, repeating them if it is the larger.
    """
    if sample.groups is None:
        return _donors(sample.n_rows, sample.spreads, random)
    _, group, sizes = np.unique(sample.groups, return_inverse=True, return_counts=True)
    by_group, starts = np.lexsort((random.random(len(group)), group)), np.cumsum(sizes) - sizes
    place = np.argsort(by_group) - starts[group]
    spreads = None if sample.spreads is None else np.bincount(group, sample.spreads) / sizes
    donor = _donors(len(sizes), spreads, random)[group]
    return by_group[starts[donor] + place % sizes[donor]]


def _donors(count: int, spreads: Floats | None, random: np.random.Generator) -> Ints:
    """A permutation. It keeps to like ``spreads``, so that a column that grows with the target's
    variance has probes that do too."""
    if spreads is None:
        return random.permutation(count)
    order = np.lexsort((random.random(count), spreads))
    strata = np.arange(count) * max(min(count // _LEAST_STRATUM, _MOST_STRATA), 1) // count
    return order[np.lexsort((random.random(count), strata))][np.argsort(order)]
