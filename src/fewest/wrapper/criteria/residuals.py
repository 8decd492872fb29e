"""Training sums of squares of least squares, for a whole batch of subsets at once."""

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.core.batches import Additions, Batch, Removals
from fewest.core.units import Units

_WIDEST_COMPRESSED = 300
_DEPENDENT = 1e-10
"""A unit-length column with less than this outside the others' span adds nothing to them."""
_CANCELLED = 1e-6
"""A difference below this share of its terms has lost digits, and is computed directly."""
_PERFECT = 1e-20
"""Fits that leave less than this share of the total are equal."""


class Residuals:
    """The weighted residual sum of squares of the target on any subset of units.

    ``n_rows`` counts the rows that have weight, and ``total`` is the sum of the empty subset.
    """

    def __init__(
        self, X: Matrix, y: Floats, weights: Floats | None, units: Units, *, intercept: bool
    ) -> None:
        weights = np.ones(len(y)) if weights is None else weights
        self.n_rows = int(np.count_nonzero(weights))
        self.units = units
        table = _weighted_table(X, y, weights * self.n_rows / weights.sum(), intercept)
        if not sparse.issparse(table) and table.shape[1] <= min(len(y), _WIDEST_COMPRESSED):
            # The triangular factor has the same inner products, in as many rows as columns.
            table = np.linalg.qr(table, mode="r")
        self._table = table
        self._fixed = np.array([X.shape[1]] * intercept, dtype=np.intp)
        self._target = dense(table[:, [-1]])[:, 0]
        self.total = max(self._direct(np.empty(0, dtype=np.intp)), np.finfo(float).tiny / _PERFECT)

    def of(self, batch: Batch) -> Floats:
        sums = np.full(len(batch), np.nan)
        if self.units.are_single and isinstance(batch, Additions | Removals):
            moves = self._additions if isinstance(batch, Additions) else self._removals
            sums = moves(self.units.columns(batch.base), self.units.members[batch.candidates])
        for position in np.flatnonzero(np.isnan(sums)).tolist():
            sums[position] = self._direct(self.units.columns(batch.subset(position)))
        return np.maximum(sums, _PERFECT * self.total)

    def _design(self, columns: Ints) -> Floats:
        return dense(self._table[:, np.concatenate([columns, self._fixed])])

    def _project(self, columns: Ints) -> tuple[Floats, Floats]:
        """An orthonormal basis of these columns, and the residual of the target."""
        vectors, strengths, _ = np.linalg.svd(self._design(columns), full_matrices=False)
        basis = vectors[:, strengths > _DEPENDENT]
        return basis, self._target - basis @ (self._target @ basis)

    def _direct(self, columns: Ints) -> float:
        residual = self._project(columns)[1]
        return float(residual @ residual)

    def _additions(self, base: Ints, columns: Ints) -> Floats:
        basis, residual = self._project(base)
        before, candidates = residual @ residual, self._table[:, columns]
        lengths = (candidates * candidates).sum(axis=0)
        outside = lengths - np.square(basis.T @ candidates).sum(axis=0)
        after = before - np.square(residual @ candidates) / np.maximum(outside, _CANCELLED)
        is_sound = (outside > _CANCELLED) & (after >= _CANCELLED * before)
        return np.where(is_sound | (lengths == 0), after, np.nan)

    def _removals(self, base: Ints, columns: Ints) -> Floats:
        vectors, strengths, turns = np.linalg.svd(self._design(base), full_matrices=False)
        if len(strengths) < turns.shape[1] or strengths[-1] < _CANCELLED:
            return np.full(len(columns), np.nan)
        fitted = self._target @ vectors
        residual = self._target - vectors @ fitted
        inverse = turns[:, np.searchsorted(base, columns)].T / strengths
        return residual @ residual + np.square(inverse @ fitted) / np.square(inverse).sum(axis=1)


def _weighted_table(X: Matrix, y: Floats, weights: Floats, intercept: bool) -> Matrix:
    """The columns and a constant, each of unit length, and last the target."""
    roots, ones = np.sqrt(weights)[:, None], np.ones((len(y), 1))
    target = (centred(y[:, None], weights) if intercept else y[:, None]) * roots
    if sparse.issparse(X):
        columns = sparse.csc_array(sparse.hstack([X, ones]) * roots)
    else:
        columns = np.hstack([centred(X, weights) if intercept else X, ones]) * roots
    lengths = np.sqrt((columns * columns).sum(axis=0))
    columns = columns * (1 / np.where(lengths > 0, lengths, 1))
    if sparse.issparse(X):
        return sparse.csc_array(sparse.hstack([columns, target]))
    return np.hstack([columns, target])


def centred(X: Floats, weights: Floats) -> Floats:
    """Columns less their weighted means. A constant column becomes exactly zero."""
    shifted = X - X[weights.argmax()]
    return shifted - weights @ shifted / weights.sum()
