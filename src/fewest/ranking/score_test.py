"""The score test of each column alone, in a Cox or a Poisson model."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from fewest.core.arrays import Floats, dense
from fewest.ranking.count_test import CountTest, CumulativeHazards, NullModel
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import BLOCK_CELLS, Sample
from fewest.stats.proportional import joint_score_test, steadied_scores
from fewest.targets import Counts, Numbers, Proportional


class _CoxTest:
    """Chi-squared statistics of columns ``(columns, rows)``. For groups, the log-rank test's."""

    def __init__(self, sample: Sample) -> None:
        assert isinstance(sample.response, Proportional)
        self._sets = sample.response.risk_sets(sample.row_weights)
        self._found = self._sets.at(np.zeros(sample.n_rows))
        self._scale = sample.effective_rows / sample.n_rows

    def singly(self, columns: Floats) -> Floats:
        columns = self._sets.arranged(columns)
        variances = self._found.own_information(columns)
        variances[variances <= 1e-12 * np.vecdot(columns, columns)] = np.inf
        return self._scale * np.square(columns @ self._found.residuals) / variances

    def jointly(self, columns: Floats) -> tuple[float, int]:
        statistic, freedom = joint_score_test(self._found, self._sets.arranged(columns))
        return self._scale * statistic, freedom


def score_test(sample: Sample, request: RankRequest) -> Ranking:
    """Chi-squared. A category gets the value, on one degree of freedom, that is as surprising as
    its levels are together."""
    test = CountTest(sample) if isinstance(sample.response, Counts) else _CoxTest(sample)
    statistics, width = np.zeros(sample.n_columns), max(1, BLOCK_CELLS // 16 // sample.n_rows)
    for start in range(0, sample.n_columns, width):
        columns = dense(sample.X[:, start : start + width]).T.astype(np.float64, order="C")
        columns -= columns[:, :1].copy()  # So that a constant column comes out as exact zeros.
        columns -= columns.mean(axis=1, keepdims=True)
        statistics[start : start + width] = test.singly(columns)
    for column in sample.categories.tolist():
        codes = sample.level_codes(column, pooled=True)
        levels = (codes == np.arange(codes.max() + 1)[:, None]).astype(np.float64)
        statistics[column] = _on_one_degree(*test.jointly(levels))
    return Ranking(statistics, partial(special.chdtrc, 1, statistics))


def _on_one_degree(statistic: float, freedom: int) -> float:
    if freedom == 0:
        return 0.0
    p_value = special.chdtrc(freedom, statistic)
    return float(special.chdtri(1, p_value) if p_value > 1e-300 else statistic - freedom + 1)


def as_numbers(sample: Sample) -> Sample:
    """For rankers that know nothing of events: each row's residual without any column."""
    if isinstance(sample.response, Counts):
        residuals = NullModel.fit(sample.response, sample.row_weights).pearson_residuals
        return replace(sample, response=Numbers(residuals))
    return replace(sample, response=Numbers(sample.responses[:, 0]))


def score_correlation(sample: Sample, request: RankRequest) -> Ranking:
    """The same test, on the scale of a partial correlation."""
    found = score_test(sample, request)
    scores = np.sqrt(found.scores / (found.scores + sample.effective_rows))
    return Ranking(scores, found.test)


def given_covariates(response: Proportional, weights: Floats, covariates: Floats) -> Counts:
    """Each row's events, with those that a model of the covariates expects as its exposure.

    The covariates' effect multiplies, so no projection could remove it.
    """
    if isinstance(response, Counts):
        return Counts.of(response.events, NullModel.fit(response, weights, covariates).means)
    sets = response.risk_sets(weights)
    hazards = sets.at(steadied_scores(sets, covariates)).hazards
    return CumulativeHazards.of(response.events, sets.restored(hazards))
