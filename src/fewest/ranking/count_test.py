"""The score test of each column for counts, whatever their variance is.

A count's variance grows with its mean, so one dispersion factor does not cover a column that
grows with the exposure or with a covariate. The score here is a negative binomial model's. Its
variance is the larger of that model's and of the sandwich (Boos, 1992). Each covers the other's
blind side: the sandwich takes a rare level without events for proof, and the model a single event.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from fewest.core.arrays import Floats
from fewest.ranking.sample import Sample
from fewest.stats.proportional import steadied_scores
from fewest.targets import Counts

_ROUNDS = 4
_SKEW_SHARE = 1 / 3
_ALIASED = 1e-10


class CumulativeHazards(Counts):
    """Survival times as counts of 0 or 1, whose score is Cox's. These exposures depend on the
    outcome, so no row may be weighted by them."""


@dataclass(frozen=True)
class NullModel:
    """Counts with the variance ``mean * (1 + overdispersion * mean)``, and no tested column."""

    means: Floats
    damping: Floats
    """Each row's mean over its variance."""
    residuals: Floats

    @classmethod
    def fit(cls, counts: Counts, weights: Floats, covariates: Floats | None = None) -> Self:
        damping = np.ones(len(counts))
        for _ in range(_ROUNDS):
            sets = counts.risk_sets(weights * damping / damping.mean())
            scores = (
                np.zeros(len(counts)) if covariates is None else steadied_scores(sets, covariates)
            )
            means = np.maximum(sets.at(scores).hazards * counts.exposures, 1e-100)
            residuals, shares = counts.events - means, weights * damping**2
            if isinstance(counts, CumulativeHazards):
                break
            overdispersion = max(shares @ (residuals**2 - means) / (shares @ means**2), 0)
            damping = 1 / (1 + overdispersion * means)
        return cls(means, damping, residuals)

    @property
    def pearson_residuals(self) -> Floats:
        return self.residuals * np.sqrt(self.damping / self.means)


class CountTest:
    """Chi-squared statistics of columns ``(columns, rows)``, beyond the sample's covariates."""

    def __init__(self, sample: Sample) -> None:
        assert isinstance(sample.response, Counts)
        weights, rows = sample.row_weights, np.arange(sample.n_rows)
        null = NullModel.fit(sample.response, weights)
        self._information = weights * null.damping * null.means
        self._pulls = weights * null.damping * null.residuals
        known = np.ones((sample.n_rows, 1))
        if sample.covariates is not None:
            centred = sample.covariates - sample.covariates.mean(axis=0)
            known = np.hstack([known, centred / np.maximum(np.abs(centred).max(axis=0), 1e-300)])
        roots = np.sqrt(self._information)[:, None]
        self._basis = linalg.orth(known * roots, rcond=1e-7) / roots
        freedom = max(1 - self._basis.shape[1] / sample.effective_rows, 1 / sample.n_rows)
        dispersion = self._pulls @ (null.damping * null.residuals) / self._information.sum()
        self._variances = weights * self._information * max(dispersion / freedom, 1e-12)
        self._third_moments = weights * self._variances * (2 - null.damping)
        owners = rows if sample.groups is None else np.unique(sample.groups, return_inverse=True)[1]
        self._by_group = sparse.csr_array((np.ones(sample.n_rows), (owners, rows)))

    def singly(self, columns: Floats) -> Floats:
        left = self._beyond(columns)
        scores, variances = left @ self._pulls, np.square(left) @ self._variances
        variances[variances <= _ALIASED * (np.square(columns) @ self._variances)] = np.inf
        sandwich = np.square(self._by_group @ (left * self._pulls).T).sum(axis=0)
        if self._by_group.shape[0] == len(self._pulls):
            sandwich = np.minimum(sandwich, self._without_effect(left, scores, variances))
        return np.square(scores) / np.maximum(variances, sandwich)

    def _without_effect(self, left: Floats, scores: Floats, variances: Floats) -> Floats:
        """A real effect passes for variance in a sandwich, which would hide a rare column however
        strong. So each row sheds the effect that the others show. The skewness of counts then
        sets a floor, as in Bernstein's inequality."""
        squares, parts = np.square(left), left * self._pulls
        own = squares * self._information
        others = np.maximum(own.sum(axis=1, keepdims=True) - own, own) + 1e-300
        parts -= own / others * (scores[:, None] - parts)
        skew = (squares * left) @ self._third_moments * scores / variances
        return np.maximum(np.vecdot(parts, parts), variances + _SKEW_SHARE * skew)

    def jointly(self, columns: Floats) -> tuple[float, int]:
        """One statistic for all, such as a category's levels, and its degrees of freedom."""
        left = self._beyond(columns)
        values, vectors = np.linalg.eigh((left * self._variances) @ left.T)
        used = values > _ALIASED * (np.square(columns) @ self._variances).max()
        parts = self._by_group @ (left * self._pulls).T @ (vectors[:, used] / np.sqrt(values[used]))
        ratios, directions = np.linalg.eigh(parts.T @ parts)
        scores = parts.sum(axis=0) @ directions
        return float(scores @ (scores / np.maximum(ratios, 1))), int(used.sum())

    def _beyond(self, columns: Floats) -> Floats:
        return columns - ((columns * self._information) @ self._basis) @ self._basis.T
