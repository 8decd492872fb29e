"""Columns that matter as a product. Trees and forward search only see those that help alone."""

import numpy as np
from scipy import special

from fewest.auto.pool import Pool
from fewest.core.arrays import Floats, Ints

_MOST_COLUMNS, _MOST_PAIRS = 600, 3
_LEVEL = 0.1
"""The chance of finding any pair in noise."""


def interacting_pairs(pool: Pool, residuals: Floats) -> tuple[Ints, Floats]:
    """The units ``(pairs, 2)`` whose product follows the residuals beyond chance, and by how much
    each product lowers the squared error.

    One matrix product scores every pair. The best are tested with a variance of their own, since a
    few extreme rows can make a large score.
    """
    weights, X = pool.weights, pool.X[:, :_MOST_COLUMNS]
    pulls = (residuals - weights @ residuals / weights.sum()) * weights[:, None]
    X = X / np.sqrt(np.einsum("ij,ij->j", X, X) / len(X) + 1e-30)
    owners = pool.pieces.owners[:_MOST_COLUMNS]
    sums = (X.T @ (X * output[:, None]) for output in pulls.T.astype(X.dtype))
    scores = (sum(map(np.square, sums)) * (owners[:, None] < owners)).ravel()
    best = np.argpartition(-scores, min(_MOST_PAIRS, len(scores) - 1))[:_MOST_PAIRS]
    best = best[np.argsort(-scores[best])]
    first, second = np.divmod(best, X.shape[1])
    squares = np.square(X[:, first] * X[:, second], dtype=np.float64)
    variances = np.square(pulls).mean(axis=1) @ squares
    is_real = scores[best] > special.chdtri(pulls.shape[1], 2 * _LEVEL / len(scores)) * variances
    pairs = owners[np.column_stack([first, second])[is_real]]
    return pairs, scores[best[is_real]] / (weights @ squares[:, is_real])
