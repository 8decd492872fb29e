"""Filters on tables of counts: chi-squared, mutual information, mRMR and CMIM."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from fewest.core.arrays import Floats, Ints
from fewest.ranking.levels import Levels, target_codes
from fewest.ranking.moments import NEGLIGIBLE, ratio
from fewest.ranking.order import Ranking, RankRequest, best_of
from fewest.ranking.sample import Sample


def mutual_information(sample: Sample, request: RankRequest) -> Ranking:
    """The information, in nats, that a column's levels share with the target. Tested by G."""
    scores, freedom = _against_target(sample, _information)
    return Ranking(scores, partial(_chi_squared_test, 2 * sample.effective_rows * scores, freedom))


def chi_squared(sample: Sample, request: RankRequest) -> Ranking:
    """Pearson's statistic for the independence of a column's levels and the target."""
    contingency, freedom = _against_target(sample, _contingency)
    scores = sample.effective_rows * contingency
    return Ranking(scores, partial(_chi_squared_test, scores, freedom))


def mrmr(sample: Sample, request: RankRequest) -> Ranking:
    """Pick by information on the target, less the mean information shared with earlier picks."""
    levels = Levels.binned(sample)
    relevance = _information(levels, target_codes(sample))
    redundancy = np.zeros(sample.n_columns)

    def rescore(picks: list[int]) -> Floats:
        redundancy[:] += _information(levels, levels.codes(picks[-1]))
        return relevance - redundancy / len(picks)

    return _pick_greedily(levels, relevance, rescore, request)


def cmim(sample: Sample, request: RankRequest) -> Ranking:
    """Pick by the least information on the target that is left given any one earlier pick."""
    levels, target = Levels.binned(sample), target_codes(sample)
    least = _information(levels, target)

    def rescore(picks: list[int]) -> Floats:
        given = levels.codes(picks[-1])
        both = np.unique(given * (target.max() + 1) + target, return_inverse=True)[1]
        conditional = _information(levels, both) - _information(levels, given)
        return np.minimum(least, conditional * (conditional > NEGLIGIBLE), out=least)

    return _pick_greedily(levels, least, rescore, request)


def _pick_greedily(
    levels: Levels, scores: Floats, rescore: Callable[[list[int]], Floats], request: RankRequest
) -> Ranking:
    """Take the best column and score the rest anew. Constant columns come last."""
    is_open, given = levels.n_levels > 1, request.given.tolist()
    picked: dict[int, float] = {}
    while given or (is_open.any() and len(picked) < request.steps + len(request.given)):
        column = given.pop(0) if given else best_of(np.where(is_open, scores, -np.inf))
        picked[column], is_open[column] = scores[column], False
        scores = rescore(list(picked))
    picks = np.array(list(picked), dtype=np.intp)
    last = min(0.0, scores.min())
    scores = np.where(is_open, scores, last)
    scores[picks] = list(picked.values())
    return Ranking(scores, picks=picks)


def _against_target(
    sample: Sample, statistic: Callable[[Levels, Ints], Floats]
) -> tuple[Floats, Ints]:
    """The statistic of each column's table, and its degrees of freedom."""
    target = target_codes(sample)
    scores, n_levels = [], []
    for block in sample.blocks():
        levels = Levels.binned(block)
        scores.append(statistic(levels, target))
        n_levels.append(levels.n_levels)
    return np.concatenate(scores), (np.concatenate(n_levels) - 1) * target.max()


def _information(levels: Levels, codes: Ints) -> Floats:
    table, n = levels.table(codes), len(codes)
    rows, columns = np.nonzero(table > 0)
    observed = table[rows, columns]
    expected = levels.totals[rows] * np.bincount(codes, levels.weights)[columns] / n
    by_level = np.bincount(rows, observed * np.log(observed / expected), len(table))
    information = levels.by_column(by_level) / n
    return information * (information > 1e-15)


def _contingency(levels: Levels, codes: Ints) -> Floats:
    """Pearson's statistic over the number of rows."""
    n = len(codes)
    expected = np.outer(levels.totals, np.bincount(codes, levels.weights) / n)
    by_level = ratio((levels.table(codes) - expected) ** 2, expected).sum(axis=1)
    return levels.by_column(by_level) * (levels.n_levels > 1) / n


def _chi_squared_test(statistics: Floats, freedom: Ints) -> Floats:
    return np.where(freedom > 0, special.chdtrc(np.maximum(freedom, 1), statistics), 1.0)
