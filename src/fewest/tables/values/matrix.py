"""Many columns at once: their types, and the matrix of their values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.errors import Notice, listing
from fewest.tables.table import Table
from fewest.tables.values.columns import Column, ColumnType, as_codes


@dataclass
class TypedColumns:
    """The columns that took more than a cast to read, by their position in the table."""

    types: dict[int, ColumnType] = field(default_factory=dict)
    values: dict[int, Floats] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def forced_types(table: Table) -> dict[int, str]:
    finder = table.finder
    wanted = table.options.types.items()
    return {position: kind for name, kind in wanted for position in finder.find(name).tolist()}


def learn_columns(table: Table, positions: Ints) -> TypedColumns:
    """Type and read those of ``positions`` that are not plain numbers."""
    forced, typed = forced_types(table), TypedColumns()
    table.check_missing_by_column()
    special = [*table.cells.non_numeric, *table.categories, *forced, *table.missing_by_column]
    for position in positions[np.isin(positions, special)].tolist():
        column = Column.at(table, position, typed.notices)
        typed.types[position] = column.learn(forced.get(position))
        typed.values[position] = column.read(typed.types[position])
    return typed


def read_columns(
    table: Table, positions: Ints, learned: Collection[int], type_of: Callable[[int], ColumnType]
) -> TypedColumns:
    """Read ``positions`` by their types, which go by index. Those not ``learned`` are numbers."""
    typed = TypedColumns()
    is_special = np.isin(positions, [*table.cells.non_numeric, *table.missing_by_column])
    is_special[list(learned)] = True
    for index in np.flatnonzero(is_special & (positions < len(table.names))).tolist():
        position = int(positions[index])
        typed.types[position] = type_of(index)
        typed.values[position] = Column.at(table, position, typed.notices).read(type_of(index))
    return typed


def build_matrix(
    table: Table, positions: Ints, typed: TypedColumns, rows: Ints | None = None
) -> tuple[Matrix, list[Notice]]:
    """The values of ``positions``, with NaN for infinities and the user's missing codes."""
    parsed = {
        p: typed.values[p] for p in positions[np.isin(positions, list(typed.values))].tolist()
    }
    matrix = table.numbers(positions, parsed, rows)
    is_sparse = sparse.issparse(matrix)
    values = matrix.data if is_sparse else matrix
    codes = as_codes(table.options.missing_everywhere)
    with np.errstate(all="ignore"):
        if not codes and np.isfinite(values.sum()):
            return matrix, []
    infinite = unusable = np.isinf(values)
    if codes:
        plain = ~np.isin(positions, list(parsed))
        unusable = infinite | (
            np.isin(values, codes) & (plain[matrix.indices] if is_sparse else plain)
        )
    if not unusable.any():
        return matrix, []
    columns = np.unique(matrix.indices[infinite]) if is_sparse else infinite.any(axis=0)
    if table.shares_memory(values):
        matrix = matrix.copy()
    (matrix.data if is_sparse else matrix)[unusable] = np.nan
    return matrix, _report_infinite([table.names[p] for p in positions[columns]])


def _report_infinite(names: list[str]) -> list[Notice]:
    message = f"Infinite values in {listing(names)} were read as missing. Cap them to keep them."
    return [Notice("infinite-values", message, tuple(names))] if names else []
