"""Constant columns, and columns or rows that repeat others."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, Matrix
from fewest.core.dataset import Dataset
from fewest.core.errors import Notice, listing
from fewest.tables.table import Table
from fewest.tables.values.matrix import TypedColumns
from fewest.tables.wording import count

Hashes = NDArray[np.uint64]

_WIDE = 5_000
"""Above this many columns, removing a few saves less than the copy would cost."""
_BLOCK_CELLS = 1 << 17


def find_redundant_columns(
    matrix: Matrix, table: Table, positions: Ints, typed: TypedColumns, protected: Ints
) -> tuple[Ints, list[Notice]]:
    """The positions of constant and duplicate columns to set aside, and the notices about them."""
    is_free = ~np.isin(positions, protected)
    constant = _constant_columns(matrix) & is_free
    categories = [p for p, learned in typed.types.items() if learned.kind == "category"]
    hashes = _hashes(matrix, axis=0) + np.isin(positions, categories).astype(np.uint64)
    # Of equal columns, one that the user protects is the original.
    order = np.flatnonzero(~constant)
    order = order[np.argsort(is_free[order], kind="stable")]
    _, first, inverse = np.unique(hashes[order], return_index=True, return_inverse=True)
    originals = order[first][inverse]
    is_copy = (originals != order) & is_free[order]
    copies, originals = order[is_copy], originals[is_copy]
    if sparse.issparse(matrix) or matrix.shape[1] > _WIDE:
        names = [table.names[positions[pair[0]]] for pair in (copies, originals) if pair.size]
        return positions[:0], _summarise(int(constant.sum()), len(copies), names)
    pairs = [
        (positions[copy], positions[original])
        for copy, original in zip(copies, originals, strict=True)
        if np.array_equal(matrix[:, copy], matrix[:, original], equal_nan=True)
    ]
    notices = _report_constant([table.names[position] for position in positions[constant]])
    notices += _report_copies([(table.names[copy], table.names[twin]) for copy, twin in pairs])
    return np.array([*positions[constant], *(copy for copy, _ in pairs)], dtype=np.intp), notices


def _constant_columns(matrix: Matrix) -> Bools:
    """A column with one value and some gaps is not constant: the gaps may tell something."""
    if sparse.issparse(matrix):
        n_stored = np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1])
        constant, full = n_stored == 0, np.flatnonzero(n_stored == matrix.shape[0])
        constant[full] = _constant_columns(matrix[:, full].toarray())
        return constant
    columns, first = np.arange(matrix.shape[1]), matrix[0]
    for rows in _blocks(matrix):
        block, expected = matrix[rows, columns], first[columns]
        is_same = (block == expected) | (np.isnan(block) & np.isnan(expected))
        columns = columns[is_same.all(axis=0)]
    return np.isin(np.arange(matrix.shape[1]), columns)


def _blocks(matrix: Matrix) -> Iterator[slice]:
    step = max(16, _BLOCK_CELLS // max(matrix.shape[1], 1))
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


def _scrambled(values: Floats) -> Hashes:
    """Well-mixed bits that are equal for equal values: -0.0 is 0.0, and every NaN is alike."""
    floats = np.add(values, 0.0, dtype=np.float64)
    floats[np.isnan(floats)] = np.nan
    bits = floats.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    return bits


def _hashes(matrix: Matrix, axis: int) -> Hashes:
    """One number for each column (``axis=0``) or row. Integer sums make it exact in any order."""
    keys = np.random.default_rng(0).integers(2**64, size=matrix.shape[axis], dtype=np.uint64)
    hashes = np.zeros(matrix.shape[1 - axis], dtype=np.uint64)
    for rows in _sparse_blocks(matrix) if sparse.issparse(matrix) else _blocks(matrix):
        block = matrix[rows]
        if sparse.issparse(block):
            parts = (_scrambled(block.data), block.indices, block.indptr)
            bits = sparse.csr_array(parts, shape=block.shape)
        else:
            bits = _scrambled(block)
        if axis == 0:
            hashes += keys[rows] @ bits
        else:
            hashes[rows] = bits @ keys
    return hashes


def _sparse_blocks(matrix: Matrix) -> Iterator[slice]:
    n_blocks = matrix.nnz // max(_BLOCK_CELLS, matrix.shape[1]) + 1
    step = matrix.shape[0] // n_blocks + 1
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


def _report_constant(names: list[str]) -> list[Notice]:
    message = (
        f"Set aside {listing(names)}: the same in every row, or empty. "
        "To leave a column in, name it with --types or --keep."
    )
    return [Notice("constant-columns", message, tuple(names))] if names else []


def _report_copies(pairs: list[tuple[str, str]]) -> list[Notice]:
    shown = ", ".join(f"{copy!r} (a copy of {twin!r})" for copy, twin in pairs[:6])
    more = f" and {len(pairs) - 6:,} more copies" if len(pairs) > 6 else ""
    message = f"Set aside {shown}{more}. To use a copy instead, --drop its twin."
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    return [Notice("duplicate-columns", message, names)] if pairs else []


def _summarise(n_constant: int, n_copies: int, example: list[str]) -> list[Notice]:
    such_as = f" (such as {example[0]!r} of {example[1]!r})" if example else ""
    message = (
        f"Of the columns, {n_constant:,} are constant and {n_copies:,} are copies of others"
        f"{such_as}. They stay in, and a chosen column may have a twin that is just as good."
    )
    return [Notice("redundant-columns", message)] if n_constant or n_copies else []


def find_duplicate_rows(dataset: Dataset) -> list[Notice]:
    """Rows that repeat an earlier one, target included, far more often than chance explains."""
    X, n_rows = dataset.X, len(dataset.target)
    target = _scrambled(dataset.target)
    n_repeats = _count_repeats(_hashes(X, axis=1) + target)
    if n_repeats == 0 or n_repeats < 3 * _repeats_by_chance(X, target):
        return []
    message = (
        f"Among {n_rows:,} rows, the target and all candidate columns recur in "
        f"{count(n_repeats, 'later row')}. If those are copies, the estimate will be too good: "
        "remove them, or tie them together with --group."
    )
    return [Notice("duplicate-rows", message)]


def _count_repeats(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _repeats_by_chance(X: Matrix, target: Hashes) -> int:
    """The repeats among rows whose columns are shuffled apart, which only narrow tables have."""
    if X.shape[1] > 30:
        return 0
    generator, hashes = np.random.default_rng(0), target.copy()
    for column in range(X.shape[1]):
        values = X[:, [column]].toarray().ravel() if sparse.issparse(X) else X[:, column]
        key = generator.integers(2**64, dtype=np.uint64)
        hashes += generator.permutation(_scrambled(values)) * key
    return _count_repeats(hashes)
