"""Two ways to rank a category whole: by one test of all its levels, or through indicators."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special

from fewest.core.arrays import Array, Bools, Floats, Ints
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import Sample


def category_shares(sample: Sample) -> tuple[Floats, Floats]:
    """For each category: the share of variance that stands for it, and its p-value.

    Many levels explain much by chance. So the share is that of a numeric column with the same
    p-value, and no more than the share adjusted for the number of levels.
    """
    pairs = [_category_share(sample, column) for column in sample.categories.tolist()]
    shares, p_values = np.reshape(pairs, (-1, 2)).T
    return shares, p_values


def _category_share(sample: Sample, column: int) -> tuple[float, float]:
    codes, outputs = sample.level_codes(column), max(sample.n_classes - 1, 1)
    trace = _explained_by_levels(sample, codes)
    return share_of_trace(trace, int(codes.max()) + 1, outputs, sample.effective_rows)


def share_of_trace(trace: float, levels: int, outputs: int, n: float) -> tuple[float, float]:
    """From Pillai's trace, which is the share of variance explained when there is one output."""
    if levels == 1 or n <= max(levels, outputs + 1):
        return 0.0, 1.0
    rank, used = min(levels - 1, outputs), (levels - 1) * outputs
    p_value = special.betaincc(used / 2, (rank * (n - 1) - used) / 2, min(trace / rank, 1.0))
    matched = special.betainccinv(outputs / 2, (n - 1 - outputs) / 2, p_value)
    adjusted = 1 - (1 - trace / rank) * (n - 2) / (n - levels)
    return float(np.clip(min(matched, rank * adjusted), 0.0, 1.0)), float(p_value)


def _explained_by_levels(sample: Sample, codes: Ints) -> float:
    weights = sample.row_weights
    responses = sample.responses[:, : max(sample.n_classes - 1, 1)]
    weighted = responses * weights[:, None]
    sums = np.array([np.bincount(codes, column) for column in weighted.T])
    between = (sums / np.bincount(codes, weights)) @ sums.T
    return float(np.trace(np.linalg.pinv(responses.T @ weighted) @ between))


@dataclass(frozen=True)
class Indicators:
    """A sample whose categories are spread over one 0/1 column a level."""

    sample: Sample
    owners: Ints
    """For each of its columns, the original column."""
    original: Sample

    @classmethod
    def of(cls, sample: Sample) -> "Indicators":
        owners = np.arange(sample.n_columns)
        if not sample.categories.size:
            return cls(sample, owners, sample)
        numbers = np.delete(owners, sample.categories)
        codes = [sample.level_codes(column, pooled=True) for column in sample.categories]
        parts = [sample.X[:, numbers], *(np.eye(code.max() + 1)[code] for code in codes)]
        if sparse.issparse(sample.X):
            X = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        else:
            X = np.hstack(parts)
        widths = [part.shape[1] for part in parts[1:]]
        owners = np.concatenate([numbers, np.repeat(sample.categories, widths)])
        by_owner = np.argsort(owners, kind="stable")
        return cls(replace(sample, X=X[:, by_owner], categorical=None), owners[by_owner], sample)

    @property
    def is_level(self) -> Bools:
        return np.isin(self.owners, self.original.categories)

    def widen(self, request: RankRequest) -> RankRequest:
        """The request in terms of indicators: room for every level besides what was asked."""
        spare = len(self.owners) - self.original.n_columns
        limit = None if request.limit is None else request.limit + spare
        return RankRequest(limit, request.seed, np.flatnonzero(np.isin(self.owners, request.given)))

    def total(self, scores: Floats) -> Array:
        return np.bincount(self.owners, scores, self.original.n_columns)

    def best(self, ranking: Ranking) -> Ranking:
        """Each original column takes the place and the score of its leading indicator."""
        if self.sample is self.original:
            return ranking
        leaders = ranking.order[np.unique(self.owners[ranking.order], return_index=True)[1]]
        picks = self.owners[ranking.picks[np.isin(ranking.picks, leaders)]]
        return Ranking(ranking.scores[leaders], picks=picks)
