"""The filter that looks only at the order of a column's values."""

from functools import partial

import numpy as np
from scipy import special

from fewest.core.arrays import Floats
from fewest.ranking.categories import category_shares
from fewest.ranking.levels import Levels
from fewest.ranking.linear import category_gaps, class_weights
from fewest.ranking.moments import ratio
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import Sample


def auc(sample: Sample, request: RankRequest) -> Ranking:
    """The area under the ROC curve of a column or of its negative, from 0.5 to 1.

    Of several classes, the one best told from the rest counts, and the test is Kruskal and
    Wallis's. For numbers, the absolute Spearman correlation is put on the same scale.
    """
    measure = _class_areas if sample.n_classes else _rank_correlations
    parts = [
        measure(block, Levels.distinct(block.X, block.row_weights)) for block in sample.blocks()
    ]
    scores, shares = np.hstack(parts)
    if sample.categories.size and sample.n_classes:
        scores[sample.categories] = special.ndtr(category_gaps(sample) / np.sqrt(2))
    elif sample.categories.size:
        scores[sample.categories] = (1 + np.sqrt(category_shares(sample)[0])) / 2
    return Ranking(scores, partial(_rank_test, sample, shares))


def _centred_ranks(levels: Levels) -> tuple[Floats, Floats]:
    """Each level's rank, from -1/2 to 1/2, and each column's variance of ranks."""
    n = len(levels.weights)
    ranks = (levels.mid_ranks / n - 0.5) * levels.spread(levels.n_levels > 1)
    return ranks, levels.by_column(levels.totals * ranks**2) / n


def _class_areas(sample: Sample, levels: Levels) -> tuple[Floats, Floats]:
    """The areas, and the share of the variance of ranks that lies between the classes."""
    ranks, variances = _centred_ranks(levels)
    members = class_weights(sample)
    priors = members.sum(axis=1, keepdims=True)
    sums = np.array([levels.by_column(levels.sums(member) * ranks) for member in members])
    areas = 0.5 + np.abs(sums / (priors * (1 - priors))).max(axis=0)
    return areas, ratio((sums**2 / priors).sum(axis=0), variances)


def _rank_correlations(sample: Sample, levels: Levels) -> tuple[Floats, Floats]:
    ranks, variances = _centred_ranks(levels)
    target = Levels.distinct(sample.target[:, None], sample.row_weights)
    target_ranks, target_variance = _centred_ranks(target)
    weighted = target_ranks[target.codes(0)] * sample.row_weights / sample.n_rows
    covariances = levels.by_column(levels.sums(weighted) * ranks)
    shares = ratio(covariances**2, variances * target_variance)
    return (1 + np.sqrt(shares)) / 2, shares


def _rank_test(sample: Sample, shares: Floats) -> Floats:
    p_values = special.chdtrc(max(sample.n_classes - 1, 1), (sample.effective_rows - 1) * shares)
    p_values[sample.categories] = category_shares(sample)[1]
    return p_values
