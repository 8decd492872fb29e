"""Finds columns that are exact copies of others, in about one pass over a few rows."""

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Bools, Ints, Matrix

_GLANCED_ROWS = 8
_BLOCK_CELLS = 2**20


def first_copies(X: Matrix, columns: Ints) -> Ints:
    """For each of ``columns``, the position in ``columns`` of the first with the same values.

    Constant columns are left alone: they are nobody's twin, only useless.
    """
    firsts = np.arange(len(columns))
    suspects = firsts if sparse.issparse(X) else _alike_at_a_glance(X, columns)
    if suspects.size == 0:
        return firsts
    keys = np.concatenate([_keys(X[:, columns[block]]) for block in _blocks(X, suspects)])
    _, leaders, family = np.unique(keys, return_index=True, return_inverse=True)
    firsts[suspects] = suspects[leaders[family]]
    for block in _blocks(X, np.flatnonzero(firsts != np.arange(len(columns)))):
        confirmed = _are_twins(X[:, columns[block]], X[:, columns[firsts[block]]])
        firsts[block] = np.where(confirmed, firsts[block], block)
    return firsts


def _alike_at_a_glance(X: Array, columns: Ints) -> Ints:
    first_row = np.sort(X[0, columns])
    if np.count_nonzero(first_row[1:] > first_row[:-1]) == len(columns) - 1:
        return np.empty(0, dtype=np.intp)
    keys = _keys(X[:: max(len(X) // _GLANCED_ROWS, 1)])[columns]
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # NumPy 2.0's lookup table overflows on keys this large.
    return np.flatnonzero(np.isin(keys, repeated, kind="sort"))


def _blocks(X: Matrix, positions: Ints) -> list[Ints]:
    width = max(1, len(positions) if sparse.issparse(X) else _BLOCK_CELLS // X.shape[0])
    return [positions[start : start + width] for start in range(0, len(positions), width)]


def _keys(X: Matrix) -> Array:
    """A hash of each column. It is in whole numbers, as a float sum depends on its order."""
    if not sparse.issparse(X):
        return _mixed(X, np.arange(len(X))[:, None]).sum(axis=0)
    totals = np.zeros(len(X.data) + 1, dtype=np.uint64)
    np.cumsum(_mixed(X.data, X.indices), out=totals[1:])
    return np.diff(totals[X.indptr])


def _mixed(values: Array, rows: Ints) -> Array:
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)
    bits = (bits ^ (bits >> 32)) * ((2 * rows.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15)
    return bits ^ (bits >> 29)


def _are_twins(left: Matrix, right: Matrix) -> Bools:
    if sparse.issparse(left):
        varies = (left.max(axis=0) != left.min(axis=0)).toarray().ravel()
        return ((left != right).sum(axis=0) == 0) & varies
    same = (left == right) | ((left != left) & (right != right))
    return same.all(axis=0) & (left != left[0]).any(axis=0)
