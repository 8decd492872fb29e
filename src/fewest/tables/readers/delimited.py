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
    describe_start,
    file_decimal,
    grid_from_text,
    table_from_grid,
    with_numbers,
)
from fewest.tables.readers.layout import Row, find_layout
from fewest.tables.table import Table
from fewest.tables.values.numbers import PADDED, first_ambiguous, seem_plain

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
    data, delimiter, skip = _prepare(file)
    sample = list(islice(dialect.records(_head(data, skip), delimiter), SAMPLE_ROWS))
    rows = [row for _, row in sample]
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file.source} has no rows to read. Give a table with rows.")
    layout = find_layout(rows, file.options, file.training)
    header, body_rows = rows[layout.start] if layout.header else None, rows[layout.body :]
    width = _width(header, body_rows)
    _check_size(data, width, file)
    first = layout.start if file.options.features_in_rows else layout.body
    start = skip + (sample[first][0] if first < len(sample) else data.count(b"\n") + 1)
    body = _Body(data, delimiter, start, width)
    found = ReadOptions("csv", delimiter=delimiter, decimal=file_decimal(body_rows, file))
    reading = describe_start(skip + sample[layout.start][0])
    if file.options.features_in_rows:
        grid = _read_transposed(body, header, file, found)
    else:
        grid = _read_grid(body, _fit_header(header, body_rows, width), body_rows, file, found)
        grid = replace(grid, skipped_headings=layout.skipped_headings(rows))
        reading += layout.describe_skipped()
    return table_from_grid(replace(grid, reading=[*reading, *grid.reading]), file)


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
    plain = _plain_columns(body, rows, found.decimal)
    body, frame = _parse(body, plain, found.decimal, file)
    notices = [*_check_short_rows(body, frame, file), *_check_swallowed_rows(body, frame, file)]
    if file.training and body.width > 1 and frame.to_series(-1).has_nulls():
        # Prediction keeps a row of empty cells, which polars does not tell from a blank line.
        lines = body.lines()
        if (compact := re.sub(rb"(?m)^[ \r]*\n", b"", lines)) != lines:
            body, frame = _parse(replace(body, data=compact, skip=0), plain, found.decimal, file)
    return Grid(_with_padded_codes(frame, body, rows), header, body.text, found, notices=notices)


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


def _plain_columns(body: _Body, rows: Sequence[Row], decimal: str | None) -> Bools:
    padded = [[*row, *[""] * body.width][: body.width] for row in rows or [[]]]
    columns = list(zip(*padded, strict=True))
    plain = seem_plain(columns, decimal)
    if decimal is None and body.delimiter == ";" and any("." in "".join(row) for row in rows):
        plain &= [first_ambiguous(pl.Series(column), ".") is None for column in columns]
    return plain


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
            "Write NA in the gaps, or set --delimiter or --format.",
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
    for column in frame.select(pl.col(pl.String)):
        broken = column.filter(column.str.contains("\n", literal=True))
        n_delimiters = broken.str.count_matches(body.delimiter, literal=True)
        if len(suspects := broken.filter(n_delimiters >= max(body.width - 1, 2))):
            message = (
                f"In {file.source}, the cell that starts {suspects[0][:30]!r} spans lines that "
                "look like rows. If they are, close its quote."
            )
            return [Notice("open-quote", message)]
    return []
