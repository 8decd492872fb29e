"""Hashes of a matrix's rows and columns, which find the equal ones without comparing pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewest.core.arrays import Floats, Matrix

Hashes = NDArray[np.uint64]

_BLOCK_CELLS = 1 << 17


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
