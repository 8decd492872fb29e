"""Hashes of a matrix's rows and columns, which find the equal ones without comparing pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewest.core.arrays import Array, Bools, Floats, Ints, Matrix

Hashes = NDArray[np.uint64]

_BLOCK_CELLS = 1 << 17
_COPIED_CELLS = 1 << 20
_GLANCED_ROWS = 8


def row_blocks(matrix: Matrix) -> Iterator[slice]:
    step = max(16, _BLOCK_CELLS // max(matrix.shape[1], 1))
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


def scrambled(values: Floats) -> Hashes:
    """Well-mixed bits that are equal for equal values: -0.0 is 0.0, and every NaN is alike."""
    floats = np.add(values, 0.0, dtype=np.float64)
    floats[np.isnan(floats)] = np.nan
    bits = floats.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    return bits


def line_hashes(matrix: Matrix, axis: int) -> Hashes:
    """One number for each column (``axis=0``) or row. Integer sums make it exact in any order."""
    keys = np.random.default_rng(0).integers(2**64, size=matrix.shape[axis], dtype=np.uint64)
    hashes = np.zeros(matrix.shape[1 - axis], dtype=np.uint64)
    matrix = matrix.tocsr() if sparse.issparse(matrix) else matrix
    for rows in _sparse_blocks(matrix) if sparse.issparse(matrix) else row_blocks(matrix):
        block = matrix[rows]
        if sparse.issparse(block):
            parts = (scrambled(block.data), block.indices, block.indptr)
            bits = sparse.csr_array(parts, shape=block.shape)
        else:
            bits = scrambled(block)
        if axis == 0:
            hashes += keys[rows] @ bits
        else:
            hashes[rows] = bits @ keys
    return hashes


def _sparse_blocks(matrix: Matrix) -> Iterator[slice]:
    n_blocks = matrix.nnz // max(_BLOCK_CELLS, matrix.shape[1]) + 1
    step = matrix.shape[0] // n_blocks + 1
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


def first_copies(X: Matrix, columns: Ints) -> Ints:
    """For each of ``columns``, the position in ``columns`` of the first with the same values.

    Constant columns are left alone: they are nobody's copy, only useless.
    """
    firsts = np.arange(len(columns))
    suspects = firsts if sparse.issparse(X) else _alike_at_a_glance(X, columns)
    if suspects.size == 0:
        return firsts
    keys = np.concatenate(
        [line_hashes(X[:, columns[block]], axis=0) for block in _blocks(X, suspects)]
    )
    _, leaders, family = np.unique(keys, return_index=True, return_inverse=True)
    firsts[suspects] = suspects[leaders[family]]
    for block in _blocks(X, np.flatnonzero(firsts != np.arange(len(columns)))):
        confirmed = _are_copies(X[:, columns[block]], X[:, columns[firsts[block]]])
        firsts[block] = np.where(confirmed, firsts[block], block)
    return firsts


def _alike_at_a_glance(X: Array, columns: Ints) -> Ints:
    first_row = np.sort(X[0, columns])
    if np.count_nonzero(first_row[1:] > first_row[:-1]) == len(columns) - 1:
        return np.empty(0, dtype=np.intp)
    keys = line_hashes(X[:: max(len(X) // _GLANCED_ROWS, 1)], axis=0)[columns]
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # NumPy 2.0's lookup table overflows on keys this large.
    return np.flatnonzero(np.isin(keys, repeated, kind="sort"))


def _blocks(X: Matrix, positions: Ints) -> list[Ints]:
    width = max(1, len(positions) if sparse.issparse(X) else _COPIED_CELLS // X.shape[0])
    return [positions[start : start + width] for start in range(0, len(positions), width)]


def _are_copies(left: Matrix, right: Matrix) -> Bools:
    if sparse.issparse(left):
        varies = (left.max(axis=0) != left.min(axis=0)).toarray().ravel()
        return ((left != right).sum(axis=0) == 0) & varies
    same = (left == right) | ((left != left) & (right != right))
    return same.all(axis=0) & (left != left[0]).any(axis=0)
