"""Text whose columns line up, as R, pandas, SAS and database consoles print them.

It is read as such only where splitting at spaces would go wrong: a cell is empty or holds a space.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from fewest.core.arrays import Bools
from fewest.core.errors import InputError
from fewest.tables.options import ReadOptions
from fewest.tables.readers.dialect import head_of
from fewest.tables.readers.files import File
from fewest.tables.readers.grid import describe_start, grid_from_text, table_from_grid
from fewest.tables.table import Table
from fewest.tables.values.numbers import looks_numeric

Span = tuple[int, int]

_RULER = r"^[ +]*(?:(?:-{2,}|={2,})[ +]*)+$"
_ROW_COUNT = r"^\s*[(\[]\d+ rows?\b.*[)\]]$"
_DELIMITED = re.compile(r'\t|[;|]|,(?!\d)|(?:^| )"')
_MOST_TITLES = 10
_JUDGED = 200
_BLOCK = 1 << 22


@dataclass(frozen=True)
class _Alignment:
    n_titles: int
    spans: list[Span]


def is_fixed_width(file: File) -> bool:
    head = head_of(file.data)
    if "  " not in head or "\t" in head:
        return False
    lines = _lines(head)
    if (found := _alignment(lines)) is None or _DELIMITED.search(lines[found.n_titles]):
        return False
    if re.search(r'(?m)(?:^| )"', head):
        return False
    if file.training and file.training.options.format == "fixed":
        return True
    lines = _lines(file.data.decode()).slice(found.n_titles)
    is_ruled = re.search(f"(?m){_RULER}", head.replace("\r", "")) is not None
    is_ragged = lines.str.count_matches(r"\S+").n_unique() > 1
    return (is_ragged or is_ruled) and _alignment(lines, most_titles=0) is not None


def read_fixed_width(file: File) -> Table:
    n_skipped = file.options.skip_rows
    lines = _lines(file.data.decode().split("\n", n_skipped or 0)[-1])
    if (found := _alignment(lines, _MOST_TITLES if n_skipped is None else 0)) is None:
        raise InputError(
            f"The columns of {file.source} do not line up, with a space between them in every "
            "line. Align them, or save the table as CSV."
        )
    body = lines.slice(found.n_titles)
    text = pl.DataFrame({f"c{at}": _cut(body, span) for at, span in enumerate(found.spans)})
    file = replace(file, options=replace(file.options, skip_rows=0))
    grid = grid_from_text(text, file, ReadOptions("fixed"))
    skipped = describe_start(found.n_titles + (n_skipped or 0))
    return table_from_grid(replace(grid, reading=[*skipped, *grid.reading]), file)


def _lines(text: str) -> pl.Series:
    """Without blank lines, rulers, and the count of rows that a console prints."""
    lines = pl.Series([text]).str.split("\n").explode().str.strip_chars_end()
    return lines.filter(~lines.str.contains(f"^$|{_RULER}|{_ROW_COUNT}"))


def _cut(lines: pl.Series, span: Span) -> pl.Series:
    return lines.str.slice(span[0], span[1] - span[0]).str.strip_chars().replace("", None)


def _alignment(lines: pl.Series, most_titles: int = _MOST_TITLES) -> _Alignment | None:
    """The columns, from the first line on which all that follow it agree."""
    most_titles = min(most_titles, len(lines) - 2)
    below = _filled(lines.slice(most_titles + 1)) if most_titles >= 0 else None
    for n_titles in range(most_titles + 1):
        body = _either(below, _filled(lines[n_titles + 1 : most_titles + 1]))
        spans = _spans(_filled(lines.slice(n_titles, 1)), body)
        judged = lines.slice(n_titles, _JUDGED)
        if len(spans) > 1 and _are_columns([_cut(judged, span).to_list() for span in spans]):
            return _Alignment(n_titles, spans)
    return None


def _filled(lines: pl.Series) -> Bools:
    """The places at which any line has more than a space."""
    width = max(lines.str.len_chars().max() or 0, 1)
    filled, step = np.zeros(width, dtype=bool), _BLOCK // width + 1
    for start in range(0, len(lines), step):
        block = np.array(lines.slice(start, step).to_list(), dtype=f"U{width}")
        filled |= (block.view(np.uint32).reshape(-1, width) > ord(" ")).any(axis=0)
    return filled


def _either(one: Bools, other: Bools) -> Bools:
    width = max(len(one), len(other))
    return np.pad(one, (0, width - len(one))) | np.pad(other, (0, width - len(other)))


def _spans(top: Bools, body: Bools) -> list[Span]:
    """The runs of filled places. One without a heading, or with only that, joins a neighbour.

    That is where ``North Bay`` has its space below no letter, ``Life Exp`` is wider than its
    numbers, or a heading on the left has its numbers on the right.
    """
    is_filled = _either(top, body)
    top, body = (_either(each, np.zeros_like(is_filled)) for each in (top, body))
    edges = np.flatnonzero(np.diff(is_filled, prepend=False, append=False))
    runs: list[Span] = [(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]

    def kind(span: Span) -> tuple[bool, bool]:
        return bool(top[span[0] : span[1]].any()), bool(body[span[0] : span[1]].any())

    def is_flush_right(span: Span) -> bool:
        return bool(top[span[1] - 1] and body[span[1] - 1])

    def starts_a_column(at: int) -> bool:
        """Whether it lies between columns that are set to the right, as ``HS`` in ``HS Grad``."""
        for before, run in pairwise(runs[at:]):
            if all(kind(run)) or run[0] - before[1] > 1:
                return run[0] - before[1] == 1 and is_flush_right(run)
        return False

    spans = runs[:1]
    for at, run in enumerate(runs[1:], start=1):
        left, right = kind(spans[-1]), kind(run)
        belongs = run[0] - spans[-1][1] == 1 and not all(left + right)
        if len(spans) == 1 and not left[0] and right[0]:
            belongs = False  # The first column holds the names of the rows.
        elif not all(right) and is_flush_right(spans[-1]) and starts_a_column(at):
            belongs = False
        spans[-1:] = [(spans[-1][0], run[1])] if belongs else [spans[-1], run]
    joined = spans[:1]
    for span in spans[1:]:
        belongs = (kind(joined[-1]), kind(span)) == ((True, False), (False, True))
        joined[-1:] = [(joined[-1][0], span[1])] if belongs else [joined[-1], span]
    return joined


def _are_columns(columns: Sequence[Sequence[str | None]]) -> bool:
    """A line out of place makes one column of two, and a title fills few of them."""
    if sum(column[0] is None for column in columns[1:]) > (len(columns) - 1) // 3:
        return False
    for column in columns:
        cells = [cell for cell in column if cell]
        n_double = sum("  " in cell or _are_numbers(cell) for cell in cells)
        if n_double > len(cells) // 20 or any(cell.count("  ") > 1 for cell in cells[:1]):
            return False
    return True


def _are_numbers(cell: str) -> bool:
    return " " in cell and all(map(looks_numeric, cell.split())) and not looks_numeric(cell)
