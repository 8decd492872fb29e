"""Correlation-based feature selection (CFS), which needs no learner."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.core.batches import Additions, Batch, Removals
from fewest.core.units import Units
from fewest.wrapper.criteria.residuals import centred
from fewest.wrapper.evaluator import Evaluator

_CACHED_NUMBERS = 2**24


class CorrelationEvaluator(Evaluator):
    """Rewards columns that correlate with the target and not with each other.

    A subset's merit is the sum of its columns' absolute correlations with the target, over the
    root of the sum of those among themselves. The loss is the negated merit. With classes, a
    column's correlation is the mean over the class indicators, weighted by the class shares.
    """

    engine = "cfs"

    def __init__(
        self, X: Matrix, target: Array, n_classes: int, weights: Floats | None, units: Units
    ) -> None:
        self.failures = []
        self._units = units
        self._shares = np.ones(len(target)) if weights is None else weights
        self._shares = self._shares / self._shares.sum()
        self._X = X if sparse.issparse(X) else centred(X, self._shares)
        squares = self._shares @ (self._X * self._X)
        variances = squares - np.square(self._shares @ self._X)
        self._spreads = np.sqrt(np.where(variances > 1e-12 * squares, variances, np.inf))
        self._relevance = self._with_target(target, n_classes)
        self._with_column = lru_cache(1 + _CACHED_NUMBERS // X.shape[1])(self._column_correlations)

    def evaluate(self, batch: Batch) -> Floats:
        if self._units.are_single and isinstance(batch, Additions | Removals):
            return -self._merits_of_moves(batch)[:, None]
        subsets = map(batch.subset, range(len(batch)))
        return -np.array([[self._merit(self._units.columns(subset))] for subset in subsets])

    def _merit(self, columns: Ints) -> float:
        overlap = self._overlaps(columns)[columns].sum()
        return float(self._relevance[columns].sum() / np.sqrt(max(overlap, 1)))

    def _merits_of_moves(self, batch: Additions | Removals) -> Floats:
        base, moved = self._units.columns(batch.base), self._units.members[batch.candidates]
        sign, overlaps = 1 if isinstance(batch, Additions) else -1, self._overlaps(base)
        relevance = self._relevance[base].sum() + sign * self._relevance[moved]
        overlap = overlaps[base].sum() + 2 * sign * overlaps[moved] + 1
        return relevance / np.sqrt(np.maximum(overlap, 1))

    def _overlaps(self, columns: Ints) -> Floats:
        """Every column's summed correlation with these."""
        return sum(map(self._with_column, columns.tolist()), np.zeros(len(self._spreads)))

    def _column_correlations(self, column: int) -> Floats:
        correlations = self._correlations(dense(self._X[:, [column]]))[0]
        correlations[column] = 1
        return correlations

    def _with_target(self, target: Array, n_classes: int) -> Floats:
        if n_classes == 0:
            return self._correlations(target[:, None])[0]
        indicators = np.eye(n_classes)[target]
        return (self._shares @ indicators) @ self._correlations(indicators)

    def _correlations(self, vectors: Floats) -> Floats:
        """Absolute correlations ``(vectors, columns)``; zero where either is constant."""
        vectors = centred(vectors, self._shares)
        spreads = np.sqrt(self._shares @ np.square(vectors))
        scaled = vectors.T * self._shares / np.where(spreads > 0, spreads, 1)[:, None]
        return np.abs(scaled @ self._X) / self._spreads
