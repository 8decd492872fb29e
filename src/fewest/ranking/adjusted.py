"""The F of a column once covariates have explained what they can of it and of the target."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import linalg, special

from fewest.core.arrays import Floats, Ints, dense
from fewest.ranking.categories import share_of_trace
from fewest.ranking.moments import NEGLIGIBLE, Moments, ratio
from fewest.ranking.order import Ranking
from fewest.ranking.sample import Sample
from fewest.ranking.score_test import given_covariates
from fewest.targets import Numbers, Proportional

_SPENT = 1e-10
"""With less than this share of its variance left, a column is a function of the covariates."""


@dataclass(frozen=True)
class Adjusted(Numbers):
    """What the covariates leave of a target's responses, ``(rows, width)``."""

    @property
    def responses(self) -> Floats:
        return self.values


def adjusted_for(sample: Sample, covariates: Ints) -> Sample:
    """The other columns, against what these leave of the target.

    Probes shuffle the covariates along with the columns, which is Freedman and Lane's test.
    """
    sample = sample.completed()
    terms = [_terms(sample, column) for column in covariates.tolist()]
    others = sample.take_columns(np.delete(np.arange(sample.n_columns), covariates))
    others = replace(others, covariates=np.hstack(terms))
    if isinstance(events := sample.response, Proportional):
        return replace(
            others, response=given_covariates(events, sample.row_weights, np.hstack(terms))
        )
    return replace(others, response=Adjusted(Projection(others).beyond(sample.responses)))


def is_adjustable(sample: Sample) -> bool:
    """Whether the covariates leave something of the target, and rows enough to test it."""
    return sample.target.size > 0 and sample.effective_rows >= Projection(sample).rank + 3


def _terms(sample: Sample, column: int) -> Floats:
    if column not in sample.categories:
        return dense(sample.X[:, [column]]).astype(np.float64)
    codes = sample.level_codes(column)
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(np.float64)


class Projection:
    """Weighted least squares on a constant and a sample's covariates."""

    def __init__(self, sample: Sample) -> None:
        assert sample.covariates is not None
        self.shares = sample.row_weights / sample.n_rows
        self.basis = np.ones((sample.n_rows, 1))
        self.basis = np.hstack([self.basis, self.beyond(sample.covariates)])

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    def residuals(self, columns: Floats) -> Floats:
        return columns - self.basis @ ((self.basis.T * self.shares) @ columns)

    def beyond(self, columns: Floats) -> Floats:
        """Uncorrelated columns of unit variance that span what the basis leaves of ``columns``."""
        columns = columns - columns[0]
        left = self.residuals(ratio(columns, np.sqrt(self.shares @ columns**2)))
        variances, directions = linalg.eigh((left.T * self.shares) @ left)
        real = variances > _SPENT
        return left @ (directions[:, real] / np.sqrt(variances[real]))


def partial_shares(sample: Sample) -> tuple[Floats, Ranking]:
    """The share of what is left of each column that the target accounts for, and its F."""
    projection = Projection(sample)
    target = projection.beyond(sample.target)
    n_rows, between = sample.effective_rows - projection.rank + 1, max(target.shape[1], 1)
    directions = np.hstack([projection.basis, target]).T * projection.shares
    moments = Moments.of(sample, directions, projection.shares[None])
    known, explained = (part.sum(axis=0) for part in np.split(moments.sums**2, [projection.rank]))
    left = moments.squares[0] - known
    shares = np.minimum(ratio(explained, left * (left > _SPENT * moments.squares[0])), 1.0)
    of_categories = np.ones(len(sample.categories))
    for place, column in enumerate(sample.categories.tolist()):
        codes = sample.level_codes(column, pooled=True)
        levels = projection.beyond(np.eye(codes.max() + 1)[codes])
        trace = float(np.sum(((levels.T * projection.shares) @ target) ** 2))
        shares[column], of_categories[place] = share_of_trace(
            trace, levels.shape[1] + 1, between, n_rows
        )
    within = max(n_rows - between - 1, NEGLIGIBLE)
    scores = shares / np.maximum(1 - shares, NEGLIGIBLE) * (within / between)
    return shares, Ranking(scores, partial(_test, sample, between, within, scores, of_categories))


def _test(
    sample: Sample, between: int, within: float, scores: Floats, of_categories: Floats
) -> Floats:
    p_values = special.fdtrc(between, within, scores)
    p_values[sample.categories] = of_categories
    return p_values
