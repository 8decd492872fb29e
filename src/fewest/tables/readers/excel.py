"""Workbooks, read by fastexcel."""

import io
import logging
import re
import zipfile
from dataclasses import replace
from typing import Any

import fastexcel
import polars as pl

from fewest.core.errors import InputError, listing, unknown
from fewest.tables.limits import check_archive, check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.readers import olink
from fewest.tables.readers.files import HEAD, File
from fewest.tables.readers.grid import file_decimal, first_rows, grid_from_text, table_from_grid
from fewest.tables.table import Table
from fewest.tables.values.spellings import fold

_CELL_BYTES = 32
"""The room that each cell of a sheet's rectangle takes while it loads."""

# fastexcel logs each empty column, which would otherwise be printed on standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_excel(file: File) -> Table:
    if zipfile.is_zipfile(io.BytesIO(file.data)):
        _check_size(file)
    workbook = fastexcel.read_excel(file.data)
    name, text = _choose_sheet(workbook, file)
    skipped = file.options.skip_rows or 0
    text, decimal = _with_exact_numbers(text, workbook, name, file)
    marked = replace(file, options=replace(file.options, decimal=decimal))
    if file.options.skip_rows is None and olink.is_wide_sheet(text):
        return olink.read_wide(text, marked, ReadOptions("excel", sheet=name))
    grid = grid_from_text(text.slice(skipped), marked, ReadOptions("excel", sheet=name))
    others = [other for other in workbook.sheet_names if other != name]
    choice = f" Use --sheet for {listing(others)}." if others else ""
    return table_from_grid(replace(grid, reading=[f"Sheet {name!r}.{choice}", *grid.reading]), file)


def _load(
    workbook: fastexcel.ExcelReader, name: str, dtype: Any = "string"
) -> fastexcel.ExcelSheet:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(workbook: fastexcel.ExcelReader, file: File) -> tuple[str, pl.DataFrame]:
    """The sheet that was asked for, else one with the columns of training, else the largest.

    A hidden sheet is read only if it is asked for, or if no other has any cells.
    """
    if file.options.sheet is not None:
        name = _find_sheet(str(file.options.sheet), workbook.sheet_names, file)
        return name, _load(workbook, name).to_polars()
    loaded = {name: _load(workbook, name) for name in workbook.sheet_names}
    sheets = {name: sheet.to_polars() for name, sheet in loaded.items()}
    wanted = file.training.names if file.training else frozenset()
    earlier = file.training.options.sheet if file.training else None

    def merit(name: str) -> tuple[bool, int, bool, int]:
        text = sheets[name]
        cells = {fold(cell) for row in first_rows(text.head(20)) for cell in row}
        is_shown = loaded[name].visible == "visible" and not text.is_empty()
        return (
            is_shown,
            len(cells & wanted),
            name == earlier,
            sum(column.count() for column in text),
        )

    if not sheets:
        raise InputError(f"{file.source} has no sheets. Give a workbook with a table.")
    name = max(sheets, key=merit)
    return name, sheets[name]


def _find_sheet(wanted: str, names: list[str], file: File) -> str:
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    known = by_number | {fold(name): name for name in names}
    if fold(wanted) not in known:
        raise unknown("sheet", wanted, names, file.source)
    return known[fold(wanted)]


def _with_exact_numbers(
    text: pl.DataFrame, workbook: fastexcel.ExcelReader, name: str, file: File
) -> tuple[pl.DataFrame, str]:
    """The sheet with all digits of each stored number, and the decimal mark that it now uses.

    fastexcel's text stops at nine decimals. Only cells typed as text can show a decimal comma.
    """
    if text.is_empty():
        return text, "."
    cells = pl.concat(text.get_columns())
    values, as_truth = (
        pl.concat(_load(workbook, name, dtype).to_polars().get_columns())
        for dtype in ("float", "boolean")
    )
    rounded = cells.cast(pl.Float64, strict=False)
    is_stored = as_truth.is_not_null() & rounded.is_not_null()  # Text is never read as a boolean.
    exact = values.cast(pl.String).zip_with((values != rounded).fill_null(False), cells)
    decimal = (
        file_decimal([[cell] for cell in cells.filter(~is_stored).drop_nulls().unique()], file)
        or "."
    )
    cells = exact.str.replace(".", decimal, literal=True).zip_with(is_stored, cells)
    height = text.height
    columns = {key: cells.slice(at * height, height) for at, key in enumerate(text.columns)}
    return pl.DataFrame(columns), decimal


def _check_size(file: File) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for all the memory."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_archive(archive, file.source)
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                n_rows, n_columns = _extent(archive, member)
                check_cells(n_rows, n_columns, file.source, _CELL_BYTES)


def _extent(archive: zipfile.ZipFile, member: str) -> tuple[int, int]:
    n_rows, letters, tail = 0, set[bytes](), b""
    with archive.open(member) as stream:
        while chunk := stream.read(16 * HEAD):
            # Only cells with content count: formatting alone takes no room.
            cells = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', tail + chunk)
            letters.update(column for column, _ in cells)
            n_rows, tail = max([n_rows, *(int(row) for _, row in cells)]), chunk[-200:]
    return n_rows, max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
