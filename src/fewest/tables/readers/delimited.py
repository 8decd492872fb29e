"""CSV and its relatives. The first lines are studied here, and polars parses the whole."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Bools
from fewest.core.errors import InputError, Notice, counted
from fewest.tables.limits import check_cells, check_width
from fewest.tables.options import ReadOptions
from fewest.tables.readers import dialect
from fewest.tables.readers.files import File
from fewest.tables.readers.grid import (
    SAMPLE_ROWS,
    Grid,
    as_in_training,
    describe_start,
    file_marks,
    grid_from_text,
    table_from_grid,
    with_numbers,
)
from fewest.tables.readers.layout import MOST_SHAPES, find_layout, shapes_of
from fewest.tables.readers.rows import Row, is_word, names_columns
from fewest.tables.recipe import lacks_recipe
from fewest.tables.table import Table
from fewest.tables.values.numbers import PADDED

_JUDGED_COMMENTS = 5
"""Of the lines above a table that start with #, one of the last few may be its header."""


@dataclass(frozen=True)
class _Body:
    """The lines of ``data`` from ``skip`` on, which hold ``width`` cells each."""

    data: bytes
    delimiter: str
    skip: int
    width: int

    def parse(self, floats: Bools | None = None, **more: Any) -> pl.DataFrame:
        is_float = np.zeros(self.width, dtype=bool) if floats is None else floats
        schema = {f"c{i}": pl.Float64 if flag else pl.String for i, flag in enumerate(is_float)}
        return pl.read_csv(
            self.data,
            has_header=False,
            separator=self.delimiter,
            skip_lines=self.skip,
            schema=schema,
            raise_if_empty=False,
            **more,
        )

    def lines(self) -> bytes:
        return _after_lines(self.data, self.skip)

    def text(self, position: int) -> pl.Series:
        return self.parse(columns=[position]).to_series()


def read_delimited(file: File) -> Table:
    file, skipped = as_in_training(file, lambda count: _first_lines(file, count))
    data, delimiter, skip = _prepare(file)
    head = _head(data, skip)
    sample = list(islice(dialect.records(head, delimiter), SAMPLE_ROWS))
    rows: list[Row] = [row for _, row in sample]
    if not lacks_recipe(file.training):
        rows = _with_whole_sentences(sample, head, delimiter)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file.source} has no rows to read. Give a table with rows.")
    layout = find_layout(rows, file.options, file.training)
    header, body_rows = layout.names(rows), rows[layout.body :]
    width = _width(header, body_rows)
    _check_size(data, width, file)
    first = layout.start if file.options.features_in_rows else layout.body
    start = skip + (sample[first][0] if first < len(sample) else data.count(b"\n") + 1)
    body, found = _Body(data, delimiter, start, width), ReadOptions("csv", delimiter=delimiter)
    n_above = skip + sample[layout.start][0]
    if file.options.features_in_rows:
        grid = _read_transposed(body, rows[layout.start] if header else None, file, found)
        grid = replace(grid, reading=[*describe_start(n_above), *grid.reading])
    else:
        grid = _read_grid(body, _fit_header(header, body_rows, width), body_rows, file, found)
        grid = grid.laid_out(layout, rows, file, n_above)
    above = shapes_of(_first_lines(file, min(file.options.skip_rows or 0, MOST_SHAPES)))
    recipe, notices = replace(grid.recipe, above=above), [*skipped, *grid.notices]
    return table_from_grid(replace(grid, recipe=recipe, notices=notices), file)


def _with_whole_sentences(sample: Sequence[tuple[int, Row]], head: str, mark: str) -> list[Row]:
    """The rows, with prose above the header as one cell. A space follows each of its commas."""
    rows, lines = [row for _, row in sample], head.split("\n")
    is_prose = [
        mark in ",;" and lines[number].count(f"{mark} ") == len(row) - 1 and " " in "".join(row)
        for number, row in sample
    ]
    start = next((at for at, row in enumerate(rows) if row[1:] and not is_prose[at]), 0)
    if is_prose[-1] or not (start and names_columns(rows[start])):
        return rows
    return [[mark.join(row)] for row in rows[:start]] + rows[start:]


def _first_lines(file: File, count: int) -> list[Row]:
    """Roughly cut into cells, since the lines above a table need not have its delimiter."""
    lines = islice(io.BytesIO(file.data), count)
    return [
        [cell.strip('" ') for cell in re.split(r"[,;|\t]", line.decode().rstrip())]
        for line in lines
    ]


def _prepare(file: File) -> tuple[bytes, str, int]:
    """The text ready to parse, its delimiter, and the number of lines known to precede it."""
    data, delimiter, skip = file.data, file.options.delimiter, file.options.skip_rows or 0
    if data[-4:].replace(b"\r", b"").endswith(b"\n\n"):
        data = data.rstrip(b"\r\n") + b"\n"
    if declared := re.match(rb'"?sep=([\t ,;|])"?\r?\n', data):
        delimiter, skip = delimiter or declared[1].decode(), max(skip, 1)
    if file.options.skip_rows is None and (
        comments := re.match(rb"(?:#.*\n)++(?=\s*[^#\s])", data)
    ):
        skip = max(comments[0].count(b"\n") - _JUDGED_COMMENTS, 0)
    head = _head(data, skip)
    delimiter = delimiter or dialect.find_delimiter(head, file)
    if delimiter == " ":
        data = re.sub(rb"\A# (?=\S+ )", b"", dialect.single_spaced(data))
    elif f'{delimiter} "' in head:
        mark = re.escape(delimiter.encode())
        data = re.sub(rb'("[^"]*")|(?<=' + mark + rb') +(?=")', rb"\1", data)
    return data, delimiter, skip


def _after_lines(data: bytes, n_lines: int) -> bytes:
    start = 0
    for _ in range(min(n_lines, len(data))):
        start = data.find(b"\n", start) + 1 or len(data)
    return data[start:]


def _head(data: bytes, skip: int) -> str:
    return dialect.head_of(_after_lines(data, skip))


def _width(header: Row | None, rows: Sequence[Row]) -> int:
    """The usual number of cells. Beyond it, a row may have only empty ones."""
    widths = [len(row) for row in rows if row]
    usual = int(np.bincount(widths).argmax()) if widths else 0
    if header is None:
        return max(usual, widths[0])
    firsts = [row[0] for row in rows if row]
    has_row_names = usual == len(header) + 1 == min(widths) and len(set(firsts)) == len(firsts)
    return usual if has_row_names else len(header)


def _fit_header(header: Row | None, rows: Sequence[Row], width: int) -> Row | None:
    if header is None:
        return None
    header = [header[0].removeprefix("# "), *header[1:]]
    if len(header) == width:
        return header
    # R writes no name above its row names; other programs end each row with a delimiter.
    return ["", *header] if any(row[-1].strip() for row in rows if row) else [*header, ""]


def _check_size(data: bytes, width: int, file: File) -> None:
    check_width(width, file.source)
    head = data[: 1 << 24]
    check_cells(head.count(b"\n") * len(data) // len(head), width, file.source)


def _read_grid(
    body: _Body, header: Row | None, rows: Sequence[Row], file: File, found: ReadOptions
) -> Grid:
    padded = [[*row, *[""] * body.width][: body.width] for row in rows or [[]]]
    columns = list(zip(*padded, strict=True))
    marks = file_marks(columns, file, body.delimiter)
    plain = marks.seem_plain(columns)
    body, frame = _parse(body, plain, marks.decimal, file)
    notices = [*_check_swallowed_rows(body, frame, file), *_check_short_rows(body, frame, file)]
    if file.training and body.width > 1 and frame.to_series(-1).has_nulls():
        # Prediction keeps a row of empty cells, which polars does not tell from a blank line.
        # One that sets off a last note stays.
        lines, mark = body.lines(), re.escape(body.delimiter.encode())
        blank = rb"(?m)^[ \r]*\n(?!(?:[^\n%s]++\n?){1,5}\Z)" % mark
        if (compact := re.sub(blank, b"", lines)) != lines:
            body, frame = _parse(replace(body, data=compact, skip=0), plain, marks.decimal, file)
    frame = _with_padded_codes(frame, body, rows)
    return Grid(frame, header, body.text, found, notices=notices, marks=marks)


def _with_padded_codes(frame: pl.DataFrame, body: _Body, rows: Sequence[Row]) -> pl.DataFrame:
    """Text again where numbers of one length give way to a shorter one, as 10001 to 02139."""
    if len(rows) >= frame.height or len(rows) < SAMPLE_ROWS // 2:
        return frame
    full = [row for row in rows if len(row) == frame.width]
    for position, cells in enumerate(zip(*full, strict=True)):
        column = frame.to_series(position)
        lengths = {len(cell) if cell.isdecimal() else 0 for cell in cells if cell}
        if column.dtype.is_float() and len(lengths) == 1 and (length := lengths.pop()) > 2:
            has_shorter = (column < 10.0 ** (length - 1)).any() and not (
                column >= 10.0**length
            ).any()
            if has_shorter and (text := body.text(position)).str.contains(PADDED).any():
                frame = frame.with_columns(text)
    return frame


def _parse(
    body: _Body, plain: Bools, decimal: str | None, file: File
) -> tuple[_Body, pl.DataFrame]:
    """Straight to floats where the file is clean, and otherwise by way of text."""
    if decimal != ",":
        with suppress(pl.exceptions.PolarsError):
            return body, body.parse(plain)
    body, text = _parse_as_text(body, file)
    return body, with_numbers(text, plain, decimal)


def _read_transposed(body: _Body, header: Row | None, file: File, found: ReadOptions) -> Grid:
    if header is not None and len(header) < body.width:
        body = replace(body, data=body.delimiter.encode() + body.lines(), skip=0)
    return grid_from_text(_parse_as_text(body, file)[1], file, found)


def _parse_as_text(body: _Body, file: File) -> tuple[_Body, pl.DataFrame]:
    try:
        return body, body.parse()
    except pl.exceptions.PolarsError:
        body = _rewritten(body, file)
        return body, body.parse()


def _rewritten(body: _Body, file: File) -> _Body:
    """Strict CSV from text with stray quotes or spare delimiters, or the line that is at fault.

    polars refuses such text, as spreadsheets and people write it, and names no line.
    """
    lines = io.StringIO(body.data.decode(), newline=None)
    reader = csv.reader(islice(lines, body.skip, None), delimiter=body.delimiter)
    output = io.StringIO()
    writer = csv.writer(output, delimiter=body.delimiter, lineterminator="\n")
    line = body.skip + 1
    try:
        for row in reader:
            if row and row[-1].endswith("\n") and not body.data.rstrip().endswith(b'"'):
                raise csv.Error
            if any(cell.strip() for cell in row[body.width :]):
                raise file.error(
                    line,
                    f"there are {len(row):,} cells, but the table has "
                    f"{counted(body.width, 'column')}. "
                    "Put quotes around cells that hold the delimiter, or set --delimiter.",
                )
            writer.writerow([*row, *[""] * body.width][: body.width])
            line = body.skip + reader.line_num + 1
    except csv.Error:
        raise file.error(line, "a quote opens here and never closes. Remove it.") from None
    return replace(body, data=output.getvalue().encode(), skip=0)


def _check_short_rows(body: _Body, frame: pl.DataFrame, file: File) -> list[Notice]:
    """polars fills a short row with nulls, so look for such rows if the last column has any."""
    if frame.to_series(-1).null_count() == 0:
        return []
    if body.data.count(body.delimiter.encode()) == (frame.height + body.skip) * (body.width - 1):
        return []
    rows = dialect.records(body.data.decode(), body.delimiter)
    short = [n + 1 for n, row in rows if n >= body.skip and 1 < len(row) < body.width]
    if short and body.delimiter == " ":
        raise file.error(
            short[0],
            f"there are fewer than {body.width:,} cells, and spaces do not show which are missing. "
            "Write NA for missing values, or set --delimiter or --format.",
        )
    if not short:
        return []
    message = (
        f"{file.source} has {counted(len(short), 'row')} with fewer than {body.width:,} cells, "
        f"from line {short[0]:,} on. The last cells were read as missing. "
        "Check that nothing is cut off."
    )
    return [Notice("short-rows", message)]


def _check_swallowed_rows(body: _Body, frame: pl.DataFrame, file: File) -> list[Notice]:
    """A quote that is left open takes in whole lines, up to the next quote."""
    if b'"' not in body.data:
        return []
    notices = []
    for position in (at for at, dtype in enumerate(frame.dtypes) if dtype == pl.String):
        column = frame.to_series(position)
        broken = column.filter(column.str.contains("\n", literal=True))
        n_delimiters = broken.str.count_matches(body.delimiter, literal=True)
        for cell in broken.filter(n_delimiters >= max(body.width - 1, 1)).head(SAMPLE_ROWS):
            start = cell.partition("\n")[0].rstrip()
            if _are_rows(cell, position, body, frame):
                offset = file.data.find(b'"' + start.replace('"', '""').encode())
                raise file.error(
                    file.data.count(b"\n", 0, max(offset, 0)) + 1,
                    f"the quote before {start[:30]!r} is not closed, and takes in the next "
                    f"{counted(cell.count(chr(10)), 'row')}. Close it or remove it.",
                )
            message = (
                f"In {file.source}, the cell that starts {cell[:30]!r} spans lines that look "
                "like rows. If they are, close its quote."
            )
            notices += [Notice("open-quote", message)] * (cell.count(body.delimiter) > 1)
    return notices[:1]


def _are_rows(cell: str, position: int, body: _Body, frame: pl.DataFrame) -> bool:
    """Whether a cell's lines have the table's width, and numbers where its columns have."""
    first, *between, last = (line.split(body.delimiter) for line in cell.split("\n"))
    whole = [row for row in between if row[1:]]
    rows = [[""] * position + first, *whole, last + [""] * (body.width - position - 1)]
    # A cell may hold delimiters, but prose does not fall into the table's columns line after line.
    fitting = [
        row
        for row in rows
        if len(row) == body.width
        and not any(
            is_word(text) and dtype.is_numeric()
            for text, dtype in zip(row, frame.dtypes, strict=True)
        )
    ]
    has_numbers = any(dtype.is_numeric() for dtype in frame.dtypes)
    n_needed = max(len(rows) - len(rows) // 3, 2 if has_numbers else 4)
    return len(fitting) >= n_needed and len(whole) >= len(between) / 2
