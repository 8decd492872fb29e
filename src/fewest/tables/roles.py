"""The columns that are never candidates: the target or labels, and group, time and weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Ints, is_frame
from fewest.core.columns import ColumnFinder
from fewest.core.errors import InputError, Notice, listing
from fewest.tables.joining import check_length, is_file, join, label_tables
from fewest.tables.options import ReadOptions
from fewest.tables.readers.memory import to_series
from fewest.tables.reading import is_path
from fewest.tables.table import Table
from fewest.tables.values.columns import Column, ColumnType
from fewest.tables.values.marks import DecimalMarks
from fewest.tables.values.matrix import forced_types
from fewest.tables.values.spellings import fold

OVERRULED = "none"


@dataclass(frozen=True)
class Place:
    """Where a column was in the training table."""

    name: str
    position: int | None
    """None if it was in a table beside the data."""
    type: ColumnType | None = None
    """How a time was read."""
    is_inferred: bool = False
    """Whether the audit gave it its role. A later table then need not have it complete."""


def place_of(column: Column, table: Table) -> Place | None:
    if column.position is None:
        return None
    return Place(column.name, column.position if column.table is table else None)


def without_overruling(given: Any, table: Table) -> tuple[Any, bool]:
    """The group or time that is given, and whether the audit may add to it.

    It may not after ``"none"``, or ``"patient,none"``.
    """
    parts = given
    if isinstance(given, str) and not any(given in part.names for part in table.parts):
        parts = given.rsplit(",", 1)
    is_short = isinstance(parts, list | tuple) and 0 < len(parts) <= 2
    if is_short and isinstance(parts[-1], str) and fold(parts[-1]) == OVERRULED:
        return parts[0] if len(parts) == 2 else None, False
    return given, True


def join_role_files(table: Table, given: dict[str, Any]) -> tuple[Table, dict[str, Any]]:
    """Join each file that is given for a role, and give the role its one column instead."""
    columns = dict(given)
    for role, source in given.items():
        if is_file(source) and not (isinstance(source, str) and table.locate(source)):
            n_joined = len(table.joined)
            table = join(table, source, group=given.get("group"))
            columns[role] = _only_column(table.joined[n_joined], f"--labels and --{role}", [])
    return table, columns


def find_target(table: Table, target: Any, labels: Any, notices: list[Notice]) -> Column:
    """The target of a table to which the tables among ``labels`` have been joined."""
    are_joined = bool(label_tables(labels, table.n_rows))
    if labels is not None and not are_joined:
        if target is not None:
            raise InputError("Both a target column and labels are given. Choose one.")
        return find_role("target", labels, table, notices)
    if are_joined and target is None:
        return _only_column(table.joined[0], "--target", notices)
    if are_joined and isinstance(target, str | Integral):
        found = table.locate(target, (*table.joined, table, *table.metadata))  # type: ignore[arg-type]
        return Column.at(*found or (table, table.joined[0].find(target)), notices)  # type: ignore[arg-type]
    if table.labels is not None and (target is None or str(target) == "label"):
        return Column(table, "label", table.labels, notices)
    if target is not None:
        return find_role("target", target, table, notices)
    if table.default_target is not None:
        return Column.at(table, table.default_target, notices)
    names = [name for part in (*table.metadata, table) for name in part.names]
    raise InputError(
        f"Say what to predict: name a column of {table.source} with --target "
        f"({listing(names)}), or give a file with --labels."
    )


def _only_column(joined: Table, flags: str, notices: list[Notice]) -> Column:
    if joined.default_target is None:
        raise InputError(
            f"{joined.source} has the columns {listing(joined.names)}. Name one with {flags}, "
            "or give one value a line."
        )
    return Column.at(joined, joined.default_target, notices)


def find_role(role: str, given: Any, table: Table, notices: list[Notice]) -> Column:
    """A column of any part of the table by name or position, or values given beside it."""
    if isinstance(given, Column):
        return replace(given, notices=notices)
    is_label = isinstance(given, tuple) and len(given) < 10 and table.locate(str(given))
    if is_label or is_path(given) or isinstance(given, Integral):
        wanted = int(given) if isinstance(given, Integral) else str(given)
        if (found := table.locate(wanted)) is None:
            _check_not_a_row(str(wanted), table)
        elif role == "target" and found == (table, 0):
            _check_not_headed_by_classes(table)
        return Column.at(*found or (table, table.find(wanted)), notices)
    if isinstance(given, list | tuple) and 1 < len(given) != table.n_rows:
        _check_not_several(role, given, table)
    cells = to_series(given, f"The {role}")
    check_length(len(cells), f"The {role}", table)
    labels = list(given.columns) if is_frame(given) else [getattr(given, "name", None)]
    name = "" if labels[0] is None else str(labels[0])
    if (position := table.position(name)) is not None and table.cells.column(position).equals(
        cells
    ):
        return Column.at(table, position, notices)
    name = name if name and isinstance(labels[0], str) else role
    return Column(replace(table, found=ReadOptions(), marks=DecimalMarks()), name, cells, notices)


def _check_not_several(role: str, given: Sequence[Any], table: Table) -> None:
    if all(isinstance(name, str) and table.locate(name) for name in given[:20]):
        raise InputError(f"A run has one {role}, but got {listing(given)}. Choose one.")


def _check_not_headed_by_classes(table: Table) -> None:
    """A header of two or three names, over and over, is the row of classes."""
    repeats = [notice.columns for notice in table.notices if notice.code == "repeated-names"]
    is_open = table.options.features_in_rows is None and len(table.names) > 6
    if is_open and repeats and len(repeats[0]) >= 2 / 3 * (len(table.names) - 1):
        raise InputError(
            f"{table.names[0]!r} seems to head a row of classes in {table.source}. If each column "
            "is a sample, use --features-in-rows, and otherwise --samples-in-rows."
        )


def _check_not_a_row(name: str, table: Table) -> None:
    """Explain a name that is no column of the data, where the table shows what was meant."""
    first = table.cells.column(0).head(100_000)
    headings = [*table.skipped_headings, *(first.drop_nulls() if first.dtype == pl.String else ())]
    if not table.options.features_in_rows and fold(name) in map(fold, headings):
        raise InputError(
            f"{name!r} is a row of {table.source}, not a column. If each column is a sample, use "
            "--features-in-rows."
        )
    if len(table.parts) > 1 and table.named:
        names = [name for part in reversed(table.parts) for name in part.names]
        sources = " or ".join(dict.fromkeys(part.source for part in table.parts))
        ColumnFinder(names, sources).one(name)


def read_rows(
    rows: Ints,
    group: Column | None,
    time: Column | None,
    weight: Column | None,
    *,
    time_type: ColumnType | None = None,
) -> dict[str, Any]:
    """Groups, times and weights of the given rows, none of which may lack one.

    ``time_type`` is that of training, which settles the order of day and month in a later table.
    """
    return {
        "groups": group and _complete(_group_codes(group), rows, group),
        "time": time and _complete(read_ordered(time, "time", time_type), rows, time),
        "weights": weight and _complete(read_ordered(weight, "weight"), rows, weight),
    }


def is_usable(role: str, column: Column, rows: Ints, time_type: ColumnType | None) -> bool:
    """Whether every one of ``rows`` has a group or a time in it."""
    quiet = replace(column, notices=[])
    group, time = (None, quiet) if role == "time" else (quiet, None)
    try:
        read_rows(rows, group, time, None, time_type=time_type)
    except InputError:
        return False
    return True


def _group_codes(column: Column) -> Array:
    cells = column.cells
    numbers = cells.cast(pl.Float64).fill_nan(None) if cells.dtype.is_numeric() else None
    # Floats cannot tell long identifiers apart, nor 3.1 from 3.10.
    is_exact = numbers is not None and ((numbers.abs() <= 2**53) & (numbers % 1 == 0)).all()
    keys = numbers if numbers is not None and is_exact else column.text.str.to_lowercase()
    return keys.rank("dense").cast(pl.Float64).to_numpy()


def learn_ordered(column: Column) -> ColumnType:
    """The type of a time or a weight."""
    forced = None if column.position is None else forced_types(column.table).get(column.position)
    learned = column.learn_quantity(forced)
    return replace(learned, levels=learned.levels[:4])


def read_ordered(column: Column, role: str, earlier: ColumnType | None = None) -> Array:
    learned = earlier if earlier and earlier.date_order else learn_ordered(column)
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
