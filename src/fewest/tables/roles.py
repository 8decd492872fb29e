"""The columns that are never candidates: the target or labels, and group, time and weight."""

import os
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Ints, is_frame
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.tables.options import ReadOptions
from fewest.tables.readers.dialect import ONE_COLUMN
from fewest.tables.readers.memory import to_series
from fewest.tables.reading import is_path, read_table
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import forced_types
from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.spellings import as_text, fold


@dataclass(frozen=True)
class Place:
    """Where a column was in the training table."""

    name: str
    position: int


def place_of(column: Column | None) -> Place | None:
    if column is None or column.position is None:
        return None
    return Place(column.name, column.position)


def find_target(table: Table, target: Any, labels: Any, notices: list[Notice]) -> Column:
    if labels is not None:
        return read_labels(labels, table, notices, target)
    if table.labels is not None and (target is None or str(target) == "label"):
        return Column(table, "label", table.labels, notices)
    if target is not None:
        return find_role("target", target, table, notices)
    if table.default_target is not None:
        return Column.at(table, table.default_target, notices)
    raise InputError(
        f"Say what to predict: name a column of {table.source} with --target "
        f"({listing(table.names)}), or give a file with --labels."
    )


def find_role(role: str, given: Any, table: Table, notices: list[Notice]) -> Column:
    """A column of the table by name or position, or values that were given beside it."""
    if isinstance(given, str | Integral):
        return Column.at(table, table.find(given), notices)  # type: ignore[arg-type]
    cells = to_series(given, f"The {role}")
    _check_length(len(cells), f"The {role}", table)
    labels = list(given.columns) if is_frame(given) else [getattr(given, "name", None)]
    name = "" if labels[0] is None else str(labels[0])
    if (position := table.position(name)) is not None and table.cells.column(position).equals(
        cells
    ):
        return Column.at(table, position, notices)
    name = name if name and isinstance(labels[0], str) else role
    return Column(replace(table, found=ReadOptions()), name, cells, notices)


def read_labels(labels: Any, table: Table, notices: list[Notice], target: Any = None) -> Column:
    """Labels from an array, or from a file with one a line, one line of them, or a named column."""
    if not is_path(labels):
        if target is not None:
            raise InputError("Both a target column and labels are given. Choose one.")
        return find_role("target", labels, table, notices)
    options = ReadOptions(missing=table.options.missing, encoding=table.options.encoding)
    source = read_table(labels, options if target is not None else replace(options, header=False))
    if target is not None:
        column = replace(Column.at(source, source.find(target), notices), position=None)
    else:
        column = _only_column(source, labels, table.n_rows, notices)
    _check_length(len(column.cells), os.fspath(labels), table)
    return column


def read_later_labels(labels: Any, table: Table, notices: list[Notice], name: str) -> Column:
    """``read_labels``, which in a file of several columns takes the one that training named."""
    if is_path(labels) and Path(labels).expanduser().is_file():  # A pipe is read only once.
        source = read_table(labels, ReadOptions(header=False, encoding=table.options.encoding))
        first_row = (source.text(position)[0] for position in range(min(len(source.names), 100)))
        if len(source.names) > 1 and fold(name) in map(fold, first_row):
            return read_labels(labels, table, notices, name)
    return read_labels(labels, table, notices)


def _only_column(source: Table, path: Any, n_rows: int, notices: list[Notice]) -> Column:
    if source.n_rows == 1 and len(source.names) == n_rows:
        cells = pl.Series([source.text(position)[0] for position in range(n_rows)])
        return Column(source, "label", cells, notices)
    if len(source.names) > 1 and source.found.delimiter == " " and source.cells.non_numeric:
        source = read_table(path, replace(source.options, delimiter=ONE_COLUMN))
    if len(source.names) > 1:
        raise InputError(
            f"{source.source} has {len(source.names):,} columns. Give one label a line, or name "
            "the column of labels with --target."
        )
    cells, name = source.cells.column(0), "label"
    filled = cells.filter(as_text(cells).str.strip_chars() != "")
    # Where the lines already match the rows, an empty one is a missing label.
    lines_match = len(cells) == n_rows + _is_headed(cells)
    if len(cells) > n_rows and len(filled) in (n_rows, n_rows + 1) and not lines_match:
        cells = filled
    if len(cells) == n_rows + 1 and _is_headed(cells):
        cells, name = cells.slice(1), cells[0].strip()
    return Column(source, name, cells, notices)


def _is_headed(cells: pl.Series) -> bool:
    first = cells[0]
    return isinstance(first, str) and not looks_numeric(first) and (cells == first).sum() == 1


def _check_length(length: int, what: str, table: Table) -> None:
    if length != table.n_rows:
        is_transposed = length in (len(table.names), len(table.names) - 1) and length > 2
        raise InputError(
            f"{what} has {counted(length, 'value')}, but {table.source} has "
            f"{counted(table.n_rows, 'row')}. "
            + (
                "If its rows are features, use --features-in-rows."
                if is_transposed
                else "Give one for each row."
            )
        )


def read_rows(
    rows: Ints, group: Column | None, time: Column | None, weight: Column | None
) -> dict[str, Any]:
    """Groups, times and weights of the given rows, none of which may lack one."""
    return {
        "groups": group and _complete(_group_codes(group), rows, group),
        "time": time and _complete(_ordered(time, "time"), rows, time),
        "weights": weight and _complete(_ordered(weight, "weight"), rows, weight),
    }


def _group_codes(column: Column) -> Array:
    cells = column.cells
    # Floats cannot tell long identifiers apart.
    is_exact = cells.dtype.is_numeric() and not (cells.cast(pl.Float64).abs() > 2**53).any()
    keys = cells.cast(pl.Float64).fill_nan(None) if is_exact else column.text
    return keys.rank("dense").cast(pl.Float64).to_numpy()


def _ordered(column: Column, role: str) -> Array:
    forced = None if column.position is None else forced_types(column.table).get(column.position)
    learned = replace(column, position=None, notices=[]).learn(forced)
    if learned.kind != "category":
        return column.read(learned)
    if role == "time" and _sorts_as_text(column.filled.drop_nulls()):
        return _group_codes(column)
    raise InputError(
        f"The {role} column {column.name!r} holds text such as {listing(learned.levels, 3)}. "
        f"Give it {'dates or ' if role == 'time' else ''}numbers."
    )


def _sorts_as_text(text: pl.Series) -> bool:
    """Periods such as 2024-Q1 or 2024W07 are in time order when they are in alphabetical order."""
    shapes = text.str.replace_all(r"\d", "0")
    return shapes.n_unique() == 1 and bool(text.str.contains(r"^\D*(\d{4}|\d+$)|^\d\d:\d\d").all())


def _complete(values: Array, rows: Ints, column: Column) -> Array:
    if (lacking := rows[np.isnan(values[rows])]).size:
        raise InputError(
            f"{column.name!r} has no usable value in row {lacking[0] + 1:,} of "
            f"{column.table.source}. Fill it in, or remove the row."
        )
    return values[rows]
