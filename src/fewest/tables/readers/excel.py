"""Workbooks, read by fastexcel."""

import io
import logging
import re
import zipfile
from dataclasses import replace

import fastexcel
import polars as pl

from fewest.core.errors import InputError, listing, unknown
from fewest.tables.limits import check_archive, check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import HEAD, File
from fewest.tables.readers.grid import Grid, first_rows, grid_from_text, table_from_grid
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
    grid = grid_from_text(text.slice(skipped), file, ReadOptions("excel", sheet=name))
    if not file.options.features_in_rows:
        grid = _with_exact_numbers(grid, workbook, name, text.height - grid.frame.height)
    others = [other for other in workbook.sheet_names if other != name]
    choice = f" Use --sheet for {listing(others)}." if others else ""
    return table_from_grid(replace(grid, reading=[f"Sheet {name!r}.{choice}", *grid.reading]), file)


def _load(workbook: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()


def _choose_sheet(workbook: fastexcel.ExcelReader, file: File) -> tuple[str, pl.DataFrame]:
    """The sheet that was asked for, else one with the columns of training, else the largest."""
    if file.options.sheet is not None:
        name = _find_sheet(str(file.options.sheet), workbook.sheet_names, file)
        return name, _load(workbook, name)
    sheets = {name: _load(workbook, name) for name in workbook.sheet_names}
    wanted = file.training.names if file.training else frozenset()
    earlier = file.training.options.sheet if file.training else None

    def merit(name: str) -> tuple[int, bool, int]:
        text = sheets[name]
        cells = {fold(cell) for row in first_rows(text.head(20)) for cell in row}
        return len(cells & wanted), name == earlier, sum(column.count() for column in text)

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


def _with_exact_numbers(grid: Grid, workbook: fastexcel.ExcelReader, name: str, skip: int) -> Grid:
    """Cells that are stored as numbers, which their text would round, and no locale touches."""
    if grid.frame.is_empty():
        return grid
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=skip, schema_sample_rows=None)
    columns = [
        stored.rename(column.name) if stored.dtype.is_numeric() else column
        for column, stored in zip(grid.frame, sheet.to_polars(), strict=True)
    ]
    return replace(grid, frame=pl.DataFrame(columns))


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
