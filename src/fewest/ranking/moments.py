"""Weighted means and variances of columns, without making sparse data dense."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Matrix
from fewest.ranking.sample import Sample

NEGLIGIBLE = 1e-12
"""A share of a variance this small is rounding noise."""


@dataclass(frozen=True)
class Moments:
    """Weighted sums of each column's values and squares, after some shift of the column."""

    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, sample: Sample, for_sums: Floats, for_squares: Floats) -> "Moments":
        """One sum for each row of weights in ``for_sums``, and likewise for the squares."""
        sums, squares = [], []
        for block in sample.blocks():
            values = _shifted(block.X)
            sums.append(_weighted_sums(for_sums, values))
            squares.append(_weighted_sums(for_squares, squared(values)))
        return cls(np.hstack(sums), np.hstack(squares))


def _weighted_sums(weights: Floats, X: Matrix) -> Floats:
    if sparse.issparse(X) and len(weights) <= 3:
        transposed = X.T
        return np.array([transposed @ row for row in weights])
    return weights @ X


def _shifted(X: Matrix) -> Matrix:
    """Dense columns less their first value, which keeps a large offset from costing digits."""
    if sparse.issparse(X):
        return X.astype(np.float64, copy=False)
    return np.subtract(X, X[0], dtype=np.float64)


def squared(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return type(X)((X.data**2, X.indices, X.indptr), shape=X.shape)
    return X**2


def variance(means: Floats, mean_squares: Floats) -> Floats:
    """Exactly zero for a constant column."""
    variances = mean_squares - means**2
    return variances * (variances > NEGLIGIBLE * mean_squares)


def ratio(numerator: Floats, denominator: Floats | float) -> Floats:
    """A quotient that is zero where the denominator is."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def deviations(sample: Sample) -> Floats:
    """Each column's weighted standard deviation."""
    shares = sample.row_weights[None] / sample.n_rows
    moments = Moments.of(sample, shares, shares)
    return np.sqrt(variance(moments.sums[0], moments.squares[0]))


def scaled(sample: Sample, scales: Floats) -> Matrix:
    """Columns divided by ``scales``, or zero where the scale is. Dense ones are also centred."""
    factors = ratio(np.ones(sample.n_columns), scales)
    if sparse.issparse(sample.X):
        X = sample.X.tocsr()
        indices, starts = _sparse_indices(X)
        return sparse.csr_array((X.data * factors[indices], indices, starts), shape=X.shape)
    X = _shifted(sample.X)
    X -= sample.row_weights @ X / sample.n_rows
    X *= factors
    return X


def standardised(sample: Sample) -> Matrix:
    return scaled(sample, deviations(sample))


def _sparse_indices(X: Matrix) -> tuple[Matrix, Matrix]:
    """Copies of the index arrays, in the 32 bits that scikit-learn needs if they fit."""
    kind = np.int32 if max(X.nnz, *X.shape) < 2**31 else np.int64
    return X.indices.astype(kind), X.indptr.astype(kind)
