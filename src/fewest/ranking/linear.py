"""Filters that need only means and variances: F, correlation and signal-to-noise."""

from functools import partial

import numpy as np
from scipy import special

from fewest.core.arrays import Floats
from fewest.ranking.adjusted import partial_shares
from fewest.ranking.categories import category_shares
from fewest.ranking.moments import NEGLIGIBLE, Moments, ratio, variance
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import Sample


def f_statistic(sample: Sample, request: RankRequest) -> Ranking:
    """The F of a one-way analysis of variance for classes, or of a straight line for numbers."""
    if sample.covariates is not None:
        return partial_shares(sample)[1]
    shares = explained_shares(sample)
    between, within = _degrees_of_freedom(sample)
    return Ranking(_odds(shares) * (within / between), partial(_f_test, sample, shares))


def correlation(sample: Sample, request: RankRequest) -> Ranking:
    """The absolute Pearson correlation; for three or more classes, the correlation ratio."""
    if sample.covariates is not None:
        shares, by_f = partial_shares(sample)
        return Ranking(np.sqrt(shares), by_f.test)
    shares = explained_shares(sample)
    return Ranking(np.sqrt(shares), partial(_f_test, sample, shares))


def signal_to_noise(sample: Sample, request: RankRequest) -> Ranking:
    """The gap between a class's mean and the rest's, over the sum of their standard deviations.

    The class with the widest gap counts. For numbers it is the spread of a fitted line over the
    spread around it.
    """
    if not sample.n_classes:
        return Ranking(np.sqrt(_odds(explained_shares(sample))))
    members = class_weights(sample)
    moments, priors = Moments.of(sample, members, members), members.sum(axis=1)
    total = Moments(moments.sums.sum(axis=0), moments.squares.sum(axis=0))
    spread = np.sqrt(variance(total.sums, total.squares))
    scores = np.zeros(sample.n_columns)
    for code in range(1 if sample.n_classes == 2 else sample.n_classes):
        own = Moments(moments.sums[code], moments.squares[code])
        mean, deviation = _describe(own, priors[code])
        rest = Moments(total.sums - own.sums, total.squares - own.squares)
        rest_mean, rest_deviation = _describe(rest, 1 - priors[code])
        noise = np.maximum(deviation + rest_deviation, np.sqrt(NEGLIGIBLE) * spread)
        scores = np.maximum(scores, ratio(np.abs(mean - rest_mean), noise) * (spread > 0))
    if sample.categories.size:
        scores[sample.categories] = category_gaps(sample) / 2
    return Ranking(scores)


def _describe(moments: Moments, share: float) -> tuple[Floats, Floats]:
    means = moments.sums / share
    return means, np.sqrt(np.abs(variance(means, moments.squares / share)))


def category_gaps(sample: Sample) -> Floats:
    """The gaps between class means, in standard deviations, that the categories are worth."""
    prior = class_weights(sample).sum(axis=1).max()
    return np.sqrt(_odds(category_shares(sample)[0]) / (prior * (1 - prior)))


def class_weights(sample: Sample) -> Floats:
    """One row for each class, holding its members' shares of the total weight."""
    is_member = sample.target == np.arange(sample.n_classes)[:, None]
    return is_member * (sample.row_weights / sample.n_rows)


def explained_shares(sample: Sample) -> Floats:
    """The share of each column's variance that the target accounts for."""
    weights = sample.row_weights / sample.n_rows
    contrasts = _contrasts(sample, weights)
    moments = Moments.of(sample, np.vstack([weights, contrasts]), weights[None])
    explained = np.einsum("ij,ij->j", moments.sums[1:], moments.sums[1:])
    shares = np.minimum(ratio(explained, variance(moments.sums[0], moments.squares[0])), 1.0)
    if sample.categories.size:
        shares[sample.categories] = category_shares(sample)[0]
    return shares


def _contrasts(sample: Sample, weights: Floats) -> Floats:
    """Row weights whose sums with a column, squared and added, give its explained variance."""
    responses = sample.responses.T
    if sample.n_classes > 2:
        return responses * weights / np.sqrt(np.bincount(sample.target, weights))[:, None]
    return responses * weights / np.sqrt(responses**2 @ weights)


def _odds(shares: Floats) -> Floats:
    """Explained over unexplained variance, kept finite for a perfect column."""
    return shares / np.maximum(1 - shares, NEGLIGIBLE)


def _degrees_of_freedom(sample: Sample) -> tuple[int, float]:
    between = max(sample.n_classes - 1, 1)
    return between, max(sample.effective_rows - between - 1, NEGLIGIBLE)


def _f_test(sample: Sample, shares: Floats) -> Floats:
    between, within = _degrees_of_freedom(sample)
    p_values = special.fdtrc(between, within, _odds(shares) * (within / between))
    p_values[sample.categories] = category_shares(sample)[1]
    return p_values
