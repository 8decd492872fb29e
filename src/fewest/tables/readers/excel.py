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
from fewest.tables.readers.grid import (
    Grid,
    as_in_training,
    file_marks,
    first_rows,
    grid_from_text,
    table_from_grid,
)
from fewest.tables.readers.layout import MOST_SHAPES, shapes_of
from fewest.tables.readers.rows import Row
from fewest.tables.readers.sheets import training_sheet
from fewest.tables.table import Table
from fewest.tables.values.marks import DecimalMarks
from fewest.tables.values.numbers import AMBIGUOUS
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
    text, marks, stored = _with_exact_numbers(text, workbook, name, file)
    file, notices = as_in_training(file, lambda count: _first_lines(text, count))
    marked = replace(file, options=replace(file.options, decimal=marks.decimal or "."))
    if file.options.skip_rows is None and olink.is_wide_sheet(text):
        return olink.read_wide(text, marked, ReadOptions("excel", sheet=name))
    skipped = file.options.skip_rows or 0
    grid = grid_from_text(text.slice(skipped), marked, ReadOptions("excel", sheet=name))
    others = [other for other in workbook.sheet_names if other != name]
    choice = f" Use --sheet for {listing(others)}." if others else ""
    above = shapes_of(_first_lines(text, min(skipped, MOST_SHAPES)))
    grid = replace(
        _with_plain_marks(grid, stored),
        reading=[f"Sheet {name!r}.{choice}", *grid.reading],
        notices=[*notices, *grid.notices],
        marks=marks,
        recipe=replace(grid.recipe, above=above, sheet_kind="sheet"),
    )
    return table_from_grid(grid, file)


def _first_lines(text: pl.DataFrame, count: int) -> list[Row]:
    return [[cell or "" for cell in row] for row in text.head(count).rows()]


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
    if not sheets:
        raise InputError(f"{file.source} has no sheets. Give a workbook with a table.")
    earlier = str(file.training.options.sheet) if file.training else None
    asked = file.training.recipe.asked_sheet if file.training and file.training.recipe else None

    def fitness(name: str) -> tuple[bool, int]:
        cells = {fold(cell) for row in first_rows(sheets[name].head(20)) for cell in row}
        is_shown = loaded[name].visible == "visible" or bool(asked and name == earlier)
        return is_shown and not sheets[name].is_empty(), len(cells & wanted)

    fitnesses = {name: fitness(name) for name in sheets}
    best = [name for name in sheets if fitnesses[name] == max(fitnesses.values())]
    numbered = [name for number, name in enumerate(sheets, 1) if str(number) == asked]
    if len(best) > 1 and (earlier in best or set(best).isdisjoint(numbered)):
        numbered = [training_sheet(file.training, best, "sheet", file.source) or str(earlier)]
    name = max(
        best, key=lambda name: (name in numbered, sum(column.count() for column in sheets[name]))
    )
    return name, sheets[name]


def _find_sheet(wanted: str, names: list[str], file: File) -> str:
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    known = by_number | {fold(name): name for name in names}
    if fold(wanted) not in known:
        raise unknown("sheet", wanted, names, file.source)
    return known[fold(wanted)]


def _with_exact_numbers(
    text: pl.DataFrame, workbook: fastexcel.ExcelReader, name: str, file: File
) -> tuple[pl.DataFrame, DecimalMarks, pl.Series]:
    """The sheet with all digits of each stored number, and what it says of its decimal mark.

    fastexcel's text stops at nine decimals. Only cells typed as text can show a decimal comma.
    Last come the stored numbers that might now be read by another mark than they are written with.
    """
    if text.is_empty():
        return text, DecimalMarks(), pl.Series(dtype=pl.String)
    cells = pl.concat(text.get_columns())
    values, as_truth = (
        pl.concat(_load(workbook, name, dtype).to_polars().get_columns())
        for dtype in ("float", "boolean")
    )
    rounded = cells.cast(pl.Float64, strict=False)
    is_stored = as_truth.is_not_null() & rounded.is_not_null()  # Text is never read as a boolean.
    exact = values.cast(pl.String).zip_with((values != rounded).fill_null(False), cells)
    typed = cells.set(is_stored, None)
    lines = _shaped(typed, text)
    lines = lines.head(500).transpose() if file.options.features_in_rows else lines
    marks = file_marks(list(zip(*first_rows(lines), strict=True)), file, None)
    doubtful = typed.filter(typed.str.contains(r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$"))
    if marks.usual(".") is None and len(doubtful):
        raise InputError(
            f"In {file.source}, the text {doubtful[0]!r} may have a decimal mark or a thousands "
            "separator. Use --decimal point or --decimal comma."
        )
    cells = exact.str.replace(".", marks.decimal or ".", literal=True).zip_with(is_stored, cells)
    has_commas = "," in (marks.decimal, *(file.training.marks if file.training else ()))
    stored = cells.filter(is_stored & (has_commas or typed.str.contains(r"\d,\d").any()))
    return _shaped(cells, text), marks, stored.filter(stored.str.contains(AMBIGUOUS)).unique()


def _shaped(cells: pl.Series, like: pl.DataFrame) -> pl.DataFrame:
    height = like.height
    return pl.DataFrame(
        {key: cells.slice(at * height, height) for at, key in enumerate(like.columns)}
    )


def _with_plain_marks(grid: Grid, stored: pl.Series) -> Grid:
    """A stored 1.234 among text is spelled 1.2340, which no column's mark can make a thousand."""
    if stored.is_empty():
        return grid

    def padded(column: pl.Series) -> pl.Series:
        return column.replace(stored, stored + "0") if column.dtype == pl.String else column

    frame = pl.DataFrame([padded(column) for column in grid.frame])
    return replace(grid, frame=frame, text=lambda position: padded(grid.text(position)))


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
