"""Predictions as CSV that is safe to open in a spreadsheet."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from fewest.core.errors import InputError
from fewest.core.files import write_file
from fewest.core.terminal import printable_lines
from fewest.tables.readers.memory import to_series

_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".gz", ".zip")
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def write_csv(columns: Mapping[str, Any], path: str | os.PathLike[str] | None = None) -> None:
    """Write columns to ``path``, whole or not at all, or else to standard output.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Examples
    --------
    >>> write_csv({"id": ["=1+1", "007"], "prediction": [-1, 1]})
    id,prediction
    '=1+1,-1
    007,1
    """
    if path is None or os.fspath(path) == "-":
        _print(csv_text(columns))
    elif (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise InputError(f"{os.fspath(path)!r} would hold CSV, not {suffix}. End its name in .csv.")
    else:
        write_file(path, csv_text(columns).encode())


def csv_text(columns: Mapping[str, Any]) -> str:
    names = _defused(pl.Series([str(name) for name in columns], dtype=pl.String))
    series = [_defused(to_series(values, str(name))) for name, values in columns.items()]
    frame = pl.DataFrame(dict(zip(names, series, strict=True)))
    if frame.width == 1 and frame.to_series().has_nulls():
        # An empty line would be lost on most readers.
        frame = frame.cast(pl.String).fill_null("")
    return frame.write_csv()


def _print(text: str) -> None:
    """In UTF-8, since the locale's encoding may lack the letters of an identifier or a class."""
    if sys.stdout.isatty():
        text = printable_lines(text)
    if not hasattr(sys.stdout, "buffer"):  # A notebook's takes only text.
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def _defused(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    runs = column.str.contains(_FORMULA) & ~column.str.contains(_NUMBER)
    return ("'" + column).zip_with(runs.fill_null(False), column)
