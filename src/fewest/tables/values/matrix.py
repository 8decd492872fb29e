"""Many columns at once: their types, and the matrix of their values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.core.errors import Notice, listing
from fewest.tables.table import Table
from fewest.tables.values.columns import Column, ColumnType, as_codes
from fewest.tables.values.shapes import shapes_of
from fewest.tables.values.types import UNKNOWN, finite_extremes


@dataclass
class TypedColumns:
    """The columns that took more than a cast to read, by their position in the table."""

    types: dict[int, ColumnType] = field(default_factory=dict)
    values: dict[int, Floats] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    trained: Callable[[int], ColumnType] | None = None
    """For a later table, the type of any column that is read, by its index."""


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
        learned = column.learn(forced.get(position))
        typed.values[position] = values = column.read(learned)
        typed.types[position] = replace(learned, shapes=shapes_of(column.cells, values, learned))
    return replace(typed, notices=_with_one_for_limits(typed.notices))


def read_columns(
    table: Table, positions: Ints, learned: Collection[int], type_of: Callable[[int], ColumnType]
) -> TypedColumns:
    """Read ``positions`` by their types, which go by index. Those not ``learned`` are numbers."""
    typed = TypedColumns(trained=type_of)
    is_special = np.isin(positions, [*table.cells.non_numeric, *table.missing_by_column])
    is_special[list(learned)] = True
    for index in np.flatnonzero(is_special & (positions < len(table.names))).tolist():
        position = int(positions[index])
        typed.types[position] = type_of(index)
        typed.values[position] = Column.at(table, position, typed.notices).read(type_of(index))
    return replace(typed, notices=_with_one_for_limits(typed.notices))


def build_matrix(
    table: Table, positions: Ints, typed: TypedColumns, rows: Ints | None = None
) -> tuple[Matrix, list[Notice]]:
    """The values of ``positions``, with NaN for the user's missing codes, and no infinities."""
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
    plain = ~np.isin(positions, list(parsed))
    coded = np.isin(values, codes) & (plain[matrix.indices] if is_sparse else plain)
    if not ((infinite := np.isinf(values) & ~coded).any() or coded.any()):
        return matrix, []
    if table.shares_memory(values):
        matrix = matrix.copy()
        values = matrix.data if is_sparse else matrix
    values[coded] = np.nan
    places = np.nonzero(infinite)
    columns, owners = np.unique(
        matrix.indices[places] if is_sparse else places[1], return_inverse=True
    )
    ends = np.array(
        [_extremes(typed, int(positions[at]), matrix, at) for at in columns.tolist()]
    ).reshape(-1, 2)
    values[places] = ends[owners, (values[places] > 0).astype(np.intp)]
    names = np.array([table.names[position] for position in positions[columns]], dtype=object)
    is_capped = ~np.isnan(ends[:, 0])
    return matrix, _report_infinite(names[is_capped].tolist(), names[~is_capped].tolist())


def _extremes(typed: TypedColumns, position: int, matrix: Matrix, at: int) -> tuple[float, float]:
    """What stands for the infinities of a column. They stay apart from a single other value."""
    if typed.trained is not None:
        extremes = typed.trained(at).extremes
    else:
        extremes = finite_extremes(dense(matrix[:, [at]]))
        typed.types[position] = replace(typed.types.get(position, ColumnType()), extremes=extremes)
    return extremes if extremes and extremes[0] < extremes[1] else UNKNOWN


def _report_infinite(capped: list[str], lost: list[str]) -> list[Notice]:
    at_the_ends = (
        f"Read the infinite values in {listing(capped)} as the lowest or highest other value of "
        "training. To leave them out, use --missing inf --missing=-inf."
    )
    missing = f"Infinite values in {listing(lost)} were read as missing. Cap them to keep them."
    return [Notice("infinite-values", at_the_ends, tuple(capped), acted=True)] * bool(capped) + [
        Notice("infinite-values", missing, tuple(lost))
    ] * bool(lost)


def _with_one_for_limits(notices: list[Notice]) -> list[Notice]:
    """One line for all the columns that have values at a detection limit."""
    limits = [notice for notice in notices if notice.code == "detection-limit"]
    if len(limits) < 2:
        return notices
    names = tuple(name for notice in limits for name in notice.columns)
    first, _, remedy = limits[0].message.rpartition(". ")
    message = f"{first}; likewise in {listing(names[1:])}. {remedy}"
    others = [notice for notice in notices if notice.code != "detection-limit"]
    return [*others, replace(limits[0], message=message, columns=names)]
