"""The score test of each column alone, in a Cox or a Poisson model."""

from functools import partial

import numpy as np
from scipy import special

from fewest.core.arrays import Floats, dense
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import BLOCK_CELLS, Sample
from fewest.stats.proportional import joint_score_test, newton_fit
from fewest.targets import Proportional

_STEADYING = 0.01
"""A penalty that only settles covariates which are sums of each other, as all levels are."""


def score_test(sample: Sample, request: RankRequest) -> Ranking:
    """Chi-squared, allowing for overdispersion. A category gets the value, on one degree of
    freedom, that is as surprising as its levels are together."""
    response, weights = sample.response, sample.row_weights
    assert isinstance(response, Proportional)
    sets = response.risk_sets(weights)
    found, statistics = sets.at(np.zeros(sample.n_rows)), np.zeros(sample.n_columns)
    width = max(1, BLOCK_CELLS // 16 // sample.n_rows)
    for start in range(0, sample.n_columns, width):
        columns = sets.arranged(dense(sample.X[:, start : start + width]).T).astype(np.float64)
        columns -= columns[:, :1].copy()  # So that a constant column comes out as exact zeros.
        columns -= columns.mean(axis=1, keepdims=True)
        variances = found.own_information(columns)
        variances[variances <= 1e-12 * np.vecdot(columns, columns)] = np.inf
        statistics[start : start + width] = np.square(columns @ found.residuals) / variances
    scale = sample.effective_rows / sample.n_rows / max(response.dispersion(weights), 1e-12)
    statistics *= scale
    for column in sample.categories.tolist():
        codes = sets.arranged(sample.level_codes(column, pooled=True))
        levels = (codes == np.arange(codes.max() + 1)[:, None]).astype(np.float64)
        statistic, freedom = joint_score_test(found, levels)
        statistics[column] = _on_one_degree(statistic * scale, freedom)
    return Ranking(statistics, partial(special.chdtrc, 1, statistics))


def _on_one_degree(statistic: float, freedom: int) -> float:
    if freedom == 0:
        return 0.0
    p_value = special.chdtrc(freedom, statistic)
    return float(special.chdtri(1, p_value) if p_value > 1e-300 else statistic - freedom + 1)


def unexplained(sample: Sample, covariates: Floats) -> Floats:
    """The responses that ``covariates`` are then projected out of. Events less those that a model
    of the covariates expects: their effect multiplies, so no projection could remove it."""
    if not isinstance(sample.response, Proportional):
        return sample.responses
    sets, spreads = sample.response.risk_sets(sample.row_weights), covariates.std(axis=0)
    columns = sets.arranged(((covariates - covariates.mean(axis=0)) / (spreads + (spreads == 0))).T)
    slopes = newton_fit(sets, columns, _STEADYING, np.zeros(len(columns))).coefficients
    return (sets.restored(sets.at(slopes @ columns).residuals) / sample.row_weights)[:, None]
