"""From a rectangle of cells to a table: the steps that text files and sheets share."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, default_names
from fewest.core.errors import InputError, Notice, counted
from fewest.tables.cells import FrameCells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.figures import without_figures
from fewest.tables.readers.files import File
from fewest.tables.readers.layout import Layout, Row, find_layout
from fewest.tables.readers.transposing import is_about_features, split_columns
from fewest.tables.table import Table, unique_names
from fewest.tables.values.numbers import decimal_evidence, looks_numeric, plain_numbers, seem_plain
from fewest.tables.values.spellings import fold, tidy

SAMPLE_ROWS = 100
_SAMPLE_CELLS = 100_000
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt")


@dataclass(frozen=True)
class Grid:
    """The rows below the header. ``text`` fetches a column of ``frame`` as it was spelled."""

    frame: pl.DataFrame
    header: Row | None
    text: Callable[[int], pl.Series]
    found: ReadOptions
    reading: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    skipped_headings: tuple[str, ...] = ()
    identifier: int | None = None
    annotations: tuple[str, ...] = ()


def first_rows(text: pl.DataFrame) -> list[Row]:
    n_rows = min(SAMPLE_ROWS, max(10, _SAMPLE_CELLS // max(text.width, 1)))
    return [[cell or "" for cell in row] for row in text.head(n_rows).rows()]


def grid_from_text(text: pl.DataFrame, file: File, found: ReadOptions) -> Grid:
    """Find the header and the numbers among cells that are all text."""
    rows = first_rows(text)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file.source} is empty. Give a table with rows.")
    if file.options.features_in_rows:
        return _transposed_grid(text.filter(~_empty_rows(text)), file, found)
    return _typed_grid(text, rows, find_layout(rows, file.options, file.training), file, found)


def _typed_grid(
    text: pl.DataFrame, rows: list[Row], layout: Layout, file: File, found: ReadOptions
) -> Grid:
    body, sample = text.slice(layout.body), rows[layout.body :] or [[""] * text.width]
    decimal = file_decimal(sample, file)
    frame = with_numbers(body, seem_plain(zip(*sample, strict=True), decimal), decimal)
    header = rows[layout.start] if layout.header else None
    reading = [*describe_start(layout.start), *layout.describe_skipped()]
    found = replace(found, decimal=decimal)
    return Grid(frame, header, body.to_series, found, reading, [], layout.skipped_headings(rows))


def _transposed_grid(text: pl.DataFrame, file: File, found: ReadOptions) -> Grid:
    """The samples' names become the first column, and the features' names the header."""
    layout = find_layout(first_rows(text), file.options, None)
    text = text.slice(layout.start)
    text = text.select(column for column in text if not _is_blank(column).all())
    footer = _footer(text, range(text.height)[-10:], np.zeros(text.height, dtype=bool), set())
    text = text.head(text.height - len(footer))
    top = first_rows(text.head(1))[0]
    is_headed = layout.header or (file.options.header is None and is_about_features(top[0]))
    header, body = (top, text.slice(1)) if is_headed and text.height > 1 else (None, text)
    split = split_columns(header, body, file.options, file.training, file.source)
    is_named = split.names is not None
    text = text[:, [*([] if split.names is None else [split.names]), *split.samples]].transpose()
    grid = _typed_grid(text, first_rows(text), Layout(0, is_named, int(is_named)), file, found)
    n_names = len({top[position] for position in split.samples})
    return replace(
        grid,
        reading=[*describe_start(layout.start), *split.reading],
        notices=[*split.notices, *_report_footer(footer, file)],
        identifier=0 if header and n_names > 0.75 * len(split.samples) else None,
        annotations=split.annotations,
    )


def file_decimal(rows: Sequence[Row], file: File) -> str | None:
    """The decimal mark that was given, else that the first rows need, else that of training."""
    cells = pl.Series([cell for row in rows for cell in row[:500]], dtype=pl.String)
    earlier = file.training.options.decimal if file.training else None
    return file.options.decimal or decimal_evidence(cells.str.strip_chars()) or earlier


def describe_start(n_lines: int) -> list[str]:
    return [f"Skipped {counted(n_lines, 'line')} above the table."] if n_lines else []


def with_numbers(text: pl.DataFrame, candidates: Bools, decimal: str | None) -> pl.DataFrame:
    """``text``, with floats for those candidate columns that hold nothing but bare numbers."""
    columns, positions = text.get_columns(), np.flatnonzero(candidates).tolist()
    if not positions or text.is_empty():
        return text
    stacked = pl.concat([columns[position] for position in positions], rechunk=True)
    values, plain = plain_numbers(stacked, len(positions), decimal)
    for index in np.flatnonzero(plain):
        name = columns[positions[index]].name
        columns[positions[index]] = pl.Series(name, values[index], nan_to_null=True)
    return pl.DataFrame(columns)


def table_from_grid(grid: Grid, file: File) -> Table:
    """Leave out the rows and columns that are not data, and name the rest."""
    rows, reading, notices = _data_rows(grid, file)
    frame = grid.frame if rows.all() else grid.frame.filter(rows)
    columns = _data_columns(frame, grid.header, file)
    if len(columns) < frame.width:
        reading.append(f"Skipped {counted(frame.width - len(columns), 'empty column')}.")
        frame = frame[:, columns]
    if grid.header is None:
        names = default_names(len(columns))
    else:
        names, repeats = unique_names(tidy(grid.header[position]) for position in columns)
        notices += repeats
    return Table(
        file.source,
        names,
        FrameCells(frame, lambda position: grid.text(columns[position]).filter(rows)),
        named=grid.header is not None,
        found=replace(grid.found, header=grid.header is not None),
        reading=(*grid.reading, *reading),
        notices=(*grid.notices, *notices),
        identifier=grid.identifier,
        skipped_headings=grid.skipped_headings,
        annotations=grid.annotations,
    )


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def _empty_rows(frame: pl.DataFrame) -> Bools:
    empty = np.ones(frame.height, dtype=bool)
    for column in frame:
        empty &= _is_blank(column).to_numpy()
        if not empty.any():
            break
    return empty


def _data_rows(grid: Grid, file: File) -> tuple[Bools, list[str], list[Notice]]:
    frame, empty = grid.frame, _empty_rows(grid.frame)
    cases = _empty_cases(empty, frame.width, file)
    n_skipped, rows = int((empty & ~cases).sum()), ~empty | cases
    reading = [f"Skipped {counted(n_skipped, 'empty row')}."] if n_skipped else []
    if cases.any():
        reading.append(f"Kept {counted(int(cases.sum()), 'row')} with every value missing.")
    if (repeats := _repeated_headers(grid)).any():
        reading.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header.")
        rows &= ~repeats
    levels = file.training.levels if file.training else frozenset()
    rows, reading = without_figures(frame, rows, reading, levels)
    footer = _footer(frame, np.flatnonzero(rows)[-10:].tolist(), empty, levels)
    rows[footer] = False
    return rows, reading, _report_footer(footer, file)


def _report_footer(footer: Sequence[int], file: File) -> list[Notice]:
    message = (
        f"Left out {counted(len(footer), 'row')} of totals or notes at the end of {file.source}. "
        "If that is data, move it up."
    )
    return [Notice("footer-rows", message)] if footer else []


def _empty_cases(empty: Bools, width: int, file: File) -> Bools:
    """The empty rows to keep. In prediction they hold their place, so that the rows line up."""
    if width == 1 or (width == 2 and file.training and len(file.training.names) >= 2):
        return empty  # So few cells may well be missing all at once.
    is_trailing = np.logical_and.accumulate(empty[::-1])[::-1]
    return empty & ~is_trailing & (file.training is not None)


def _repeated_headers(grid: Grid) -> Bools:
    repeats = np.full(grid.frame.height, grid.header is not None and grid.frame.width > 1)
    for name, column in zip(grid.header or (), grid.frame, strict=False):
        if name.strip() and repeats.any():
            is_text = column.dtype == pl.String
            repeats &= is_text and (column == name).fill_null(False).to_numpy()
    return repeats


def _footer(frame: pl.DataFrame, last: Sequence[int], empty: Bools, levels: Set[str]) -> list[int]:
    footer: list[int] = []
    for row in reversed(last[1:] if frame.width > 1 else []):
        cells = [str(cell).strip() for cell in frame.row(row) if cell is not None]
        cells = [cell for cell in cells if cell]
        if not cells or cells[0] in levels:
            break
        if not (_is_total(frame, row, cells) or _is_note(frame, row, cells, empty)):
            break
        footer.append(row)
    return footer


def _is_total(frame: pl.DataFrame, row: int, cells: Sequence[str]) -> bool:
    if fold(cells[0]).rstrip(":") not in _TOTALS or not all(map(looks_numeric, cells[1:])):
        return False
    return not any(
        (column.head(row) == cells[0]).any() for column in frame if column.dtype == pl.String
    )


def _is_note(frame: pl.DataFrame, row: int, cells: Sequence[str], empty: Bools) -> bool:
    is_alone = len(cells) == 1 and frame.width > 2 and frame[row, frame.width - 1] is None
    is_prose = cells[0].startswith(("#", "```")) or cells[0].count(" ") > 1 or ": " in cells[0]
    return is_alone and not looks_numeric(cells[0]) and (is_prose or bool(empty[row - 1]))


def _data_columns(frame: pl.DataFrame, header: Row | None, file: File) -> list[int]:
    """All but the columns with neither name nor values. Positions must match those of training."""
    positions = range(frame.width)
    if header is None and file.training and frame.width <= file.training.width:
        return list(positions)

    def is_empty(position: int) -> bool:
        column = frame.to_series(position)
        return column.null_count() == len(column) or (
            column.dtype == pl.String and _is_blank(column).all()
        )

    return [p for p in positions if (header and header[p].strip()) or not is_empty(p)]
