"""Text whose columns line up, as R, pandas, SAS and database consoles print them.

It is read as such only where splitting at spaces would go wrong: a cell is empty or holds a space.
"""

import re
from bisect import bisect_left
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
_MOST_TITLES = 10
_MOST_NOTES = 3
_ENOUGH_LINES = 12
"""So many lines that line up make a later one that does not a mistake."""
_JUDGED = 200
_BLOCK = 1 << 22


@dataclass(frozen=True)
class _Alignment:
    n_titles: int
    spans: list[Span]


def is_fixed_width(file: File) -> bool:
    head = head_of(file.data)
    if "  " not in head or "\t" in head or re.search(r'(?m)(?:^| )"', head):
        return False
    lines = _lines(_without_notes(head)[0])
    found = _alignment(lines)
    start = found or _alignment(lines.head(_ENOUGH_LINES))
    if start is None or _is_delimited(lines.slice(start.n_titles)):
        return False
    lines = _lines(_without_notes(file.data.decode())[0]).slice(start.n_titles)
    counts = lines.str.count_matches(r"\S+")
    if counts.slice(1).n_unique() > 1:
        return found is not None or counts[1:-_MOST_NOTES].n_unique() > 1
    was_fixed = file.training is not None and file.training.options.format == "fixed"
    is_ruled = re.search(f"(?m){_RULER}", head.replace("\r", "")) is not None
    is_unlike = counts[0] != counts[1] and not lines[0].startswith("#")
    return (was_fixed or is_ruled or is_unlike) and _alignment(lines, 0) is not None


def read_fixed_width(file: File) -> Table:
    n_skipped, whole = file.options.skip_rows, file.data.decode()
    body, notes = _without_notes(whole.split("\n", n_skipped or 0)[-1])
    lines, most_titles = _lines(body), _MOST_TITLES if n_skipped is None else 0
    if (found := _alignment(lines, most_titles)) is None:
        raise _out_of_line(file, lines, most_titles)
    lines = lines.slice(found.n_titles)
    text = pl.DataFrame({f"c{at}": _cut(lines, span) for at, span in enumerate(found.spans)})
    file = replace(file, options=replace(file.options, skip_rows=0))
    grid = grid_from_text(text, file, ReadOptions("fixed"))
    skipped = describe_start(found.n_titles + (n_skipped or 0))
    skipped += [f"Skipped the note below the table: {notes[:40]!r}."] * bool(notes)
    return table_from_grid(replace(grid, reading=[*skipped, *grid.reading]), file)


def _is_delimited(lines: pl.Series) -> bool:
    """Whether the lines are those of a CSV file whose cells are padded."""
    marked = (lines.str.contains(mark) for mark in (";", r"\|", r",(?:\D|$)"))
    return any(has_mark[0] and has_mark.sum() > 0.9 * len(lines) for has_mark in marked)


def _out_of_line(file: File, lines: pl.Series, most_titles: int) -> InputError:
    remedy = "Align it, with a space between columns, or save the table as CSV."
    if _alignment(lines.head(_ENOUGH_LINES), most_titles) is None:
        return InputError(f"The lines of {file.source} do not form columns. {remedy}")
    n_aligned = bisect_left(
        range(len(lines)),
        True,
        _ENOUGH_LINES,
        key=lambda n: not _alignment(lines[: n + 1], most_titles),
    )
    given = [line.rstrip() for line in file.data.decode().replace("\xa0", " ").split("\n")]
    line = given.index(lines[min(n_aligned, len(lines) - 1)]) + 1
    return file.error(line, f"the cells do not line up with the columns above. {remedy}")


def _without_notes(text: str) -> tuple[str, str]:
    """The table, and the few lines of prose that a blank line parts from its end."""
    tail = text[-2000:].rstrip()
    notes = re.split(r"\n\s*\n", tail)[-1]
    is_prose = "  " not in notes.strip() and re.search(r"[^\W\d]{2}\W+\w", notes) is not None
    if notes == tail or not is_prose or notes.count("\n") >= _MOST_NOTES:
        return text, ""
    return text.rstrip().removesuffix(notes), notes.strip()


def _lines(text: str) -> pl.Series:
    """Without blank lines, rulers, and the count of rows that a console prints."""
    lines = pl.Series([text.replace("\xa0", " ")]).str.split("\n").explode().str.strip_chars_end()
    return lines.filter(~lines.str.contains(f"^$|{_RULER}|{_ROW_COUNT}"))


def _cut(lines: pl.Series, span: Span) -> pl.Series:
    return lines.str.slice(span[0], span[1] - span[0]).str.strip_chars().replace("", None)


def _alignment(lines: pl.Series, most_titles: int = _MOST_TITLES) -> _Alignment | None:
    """The columns, from the first line on which all that follow it agree."""
    most_titles = min(most_titles, len(lines) - 2)
    below = _filled(lines.slice(max(most_titles, 0) + 1))
    for n_titles in range(most_titles + 1):
        body = _either(below, _filled(lines[n_titles + 1 : most_titles + 1]))
        judged = lines.slice(n_titles, _JUDGED)
        spans = _spans(_filled(judged.head(1)), body, judged.slice(1))
        columns = [_cut(judged, span).to_list() for span in spans]
        top = [column[0] for column in columns]
        is_title = None in top[1:] and "  " not in judged[0].strip()
        is_data = n_titles > 0 and any(looks_numeric(cell or "") for cell in top)
        if len(spans) > 1 and not (is_title or is_data) and _are_columns(columns):
            return _Alignment(n_titles, spans)
    return None


def _filled(lines: pl.Series) -> Bools:
    """The places at which any line has more than a space."""
    width = int(lines.str.len_chars().to_numpy().max(initial=1))
    filled, step = np.zeros(width, dtype=bool), _BLOCK // width + 1
    for start in range(0, len(lines), step):
        block = np.array(lines.slice(start, step).to_list(), dtype=f"U{width}")
        filled |= (block.view(np.uint32).reshape(-1, width) > ord(" ")).any(axis=0)
    return filled


def _either(one: Bools, other: Bools) -> Bools:
    width = max(len(one), len(other))
    return np.pad(one, (0, width - len(one))) | np.pad(other, (0, width - len(other)))


def _spans(top: Bools, body: Bools, rows: pl.Series) -> list[Span]:
    """The runs of filled places. One without a heading, or with only that, joins a neighbour.

    That is where ``North Bay`` has its space below no letter, ``Life Exp`` is wider than its
    numbers, or a heading on the left has its numbers on the right.
    """
    is_filled = _either(top, body)
    top, body = (_either(places, np.zeros_like(is_filled)) for places in (top, body))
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
            belongs &= not _are_row_names(_cut(rows, spans[0]), _cut(rows, run))
        elif not all(right) and is_flush_right(spans[-1]) and starts_a_column(at):
            belongs = False
        spans[-1:] = [(spans[-1][0], run[1])] if belongs else [spans[-1], run]
    joined = spans[:1]
    for span in spans[1:]:
        belongs = (kind(joined[-1]), kind(span)) == ((True, False), (False, True))
        joined[-1:] = [(joined[-1][0], span[1])] if belongs else [joined[-1], span]
    return joined


def _are_row_names(cells: pl.Series, following: pl.Series) -> bool:
    """R and pandas write no heading above them. Nor has the date of a timestamp one of its own."""
    is_time = following.str.contains(r"^\d\d?:\d\d").fill_null(False).all()
    return not cells.has_nulls() and cells.is_unique().all() and not is_time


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
