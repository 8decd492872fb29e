"""Constant columns, and columns that repeat others."""

import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, Matrix
from fewest.core.errors import Notice, counted, listing
from fewest.data.hashing import line_hashes, row_blocks
from fewest.tables.cells import MatrixCells
from fewest.tables.table import Table
from fewest.tables.values.matrix import TypedColumns

_WIDE = 5_000
"""Above this many columns, removing a few saves less than the copy would cost."""
_FEW_EMPTY = 1_000


def used_columns(table: Table, is_candidate: Bools, kept: Ints) -> tuple[Ints, list[Notice]]:
    """The candidates, without a sparse table's empty ones, which then cost nothing."""
    if not (table.is_sparse and isinstance(table.cells, MatrixCells)):
        return np.flatnonzero(is_candidate), []
    matrix = table.cells.matrix
    is_used = np.zeros(len(table.names), dtype=bool)
    is_used[matrix.indices[matrix.data != 0]] = True
    is_used[[*kept, *table.cells.non_numeric]] = True
    used = np.flatnonzero(is_used & is_candidate)
    if len(used) == 0 or (n_empty := np.count_nonzero(is_candidate) - len(used)) <= _FEW_EMPTY:
        return np.flatnonzero(is_candidate), []
    message = (
        f"Set aside {counted(int(n_empty), 'column')} in which every row is zero. "
        "To leave a column in, name it with --keep."
    )
    return used, [Notice("constant-columns", message, acted=True)]


def find_redundant_columns(
    matrix: Matrix,
    table: Table,
    positions: Ints,
    typed: TypedColumns,
    protected: Ints,
    bundled: Ints,
    prices: Floats,
) -> tuple[Ints, list[Notice]]:
    """The positions of constant and duplicate columns to set aside, and the notices about them."""
    is_free = ~np.isin(positions, protected)
    constant = _constant_columns(matrix) & is_free
    categories = [p for p, learned in typed.types.items() if learned.kind == "category"]
    hashes = line_hashes(matrix, axis=0) + np.isin(positions, categories).astype(np.uint64)
    # Of equal columns, one that the user protects is the original, or else the cheapest.
    order = np.flatnonzero(~constant & ~np.isin(positions, bundled))
    order = order[np.lexsort([prices[order], is_free[order]])]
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
    """A column with one value is not constant if some are missing: that may be informative."""
    if sparse.issparse(matrix):
        n_stored = np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1])
        constant, full = n_stored == 0, np.flatnonzero(n_stored == matrix.shape[0])
        constant[full] = _constant_columns(matrix[:, full].toarray())
        return constant
    columns, first = np.arange(matrix.shape[1]), matrix[0]
    for rows in row_blocks(matrix):
        block, expected = matrix[rows, columns], first[columns]
        is_same = (block == expected) | (np.isnan(block) & np.isnan(expected))
        columns = columns[is_same.all(axis=0)]
    return np.isin(np.arange(matrix.shape[1]), columns)


def _report_constant(names: list[str]) -> list[Notice]:
    message = (
        f"Set aside {listing(names)}: the same in every row, or empty. "
        "To leave a column in, name it with --types or --keep."
    )
    return [Notice("constant-columns", message, tuple(names), acted=True)] if names else []


def _report_copies(pairs: list[tuple[str, str]]) -> list[Notice]:
    shown = ", ".join(f"{copy!r} (a copy of {twin!r})" for copy, twin in pairs[:6])
    more = f" and {len(pairs) - 6:,} more copies" if len(pairs) > 6 else ""
    message = f"Set aside {shown}{more}. To use a copy instead, --drop its twin."
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    return [Notice("duplicate-columns", message, names, acted=True)] if pairs else []


def _summarise(n_constant: int, n_copies: int, example: list[str]) -> list[Notice]:
    such_as = f" (such as {example[0]!r} of {example[1]!r})" if example else ""
    message = (
        f"Of the columns, {n_constant:,} are constant and {n_copies:,} are copies of others"
        f"{such_as}. They stay in, and a chosen column may have a twin that is just as good."
    )
    return [Notice("redundant-columns", message)] if n_constant or n_copies else []
