"""Where a table starts among the first rows of a file or sheet, and whether it has a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median_high

from fewest.core.errors import counted
from fewest.tables.options import ReadOptions
from fewest.tables.recipe import TrainingFormat
from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.spellings import MISSING, fold

Row = Sequence[str]

_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_PLAIN = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_MOST_HEADERS = 5
_EDGE = 30
"""Of a wide table, this many columns at each end are enough to judge by."""


@dataclass(frozen=True)
class Layout:
    start: int
    """The index of the header, or else of the first row of data."""
    header: bool
    body: int
    """The index of the first row of data."""

    def describe_skipped(self) -> list[str]:
        rows = counted(self.body - self.start - 1, "row")
        return [f"Skipped {rows} of units or labels below the header."] * (
            self.body > self.start + 1
        )

    def skipped_headings(self, rows: Sequence[Row]) -> tuple[str, ...]:
        return tuple(row[0] for row in rows[self.start + 1 : self.body] if row)


def find_layout(
    rows: Sequence[Row], options: ReadOptions, training: TrainingFormat | None
) -> Layout:
    """Judge the first rows of a table, of which at least one is filled.

    >>> rows = [["Sales in May"], [], ["shop", "units"], ["North", "12"]]
    >>> find_layout(rows, ReadOptions(), None)
    Layout(start=2, header=True, body=3)
    """
    filled = [index for index, row in enumerate(rows) if _n_filled(row)]
    if options.skip_rows is None:
        filled = filled[_count_titles([rows[index] for index in filled], training) :]
    header = options.header
    if header is None:
        header = _has_header(rows[filled[0]], [rows[index] for index in filled[1:]], training)
    if not header:
        start = _first_case(rows[: filled[0] + 1], training)
        return Layout(start, False, start)
    n_more = _count_more_headers([rows[index] for index in filled[1:]])
    return Layout(filled[0], True, filled[n_more] + 1)


def _count_more_headers(rows: Sequence[Row]) -> int:
    """Units, types or questions: the rows without a number that come before any with one."""
    wordy = list(takewhile(_is_all_words, rows[:_MOST_HEADERS]))
    body = rows[len(wordy) :]
    for index, row in enumerate(wordy if len(body) > 1 else []):
        if not (_are_units([row, *body]) or _count_strangers(row, body) >= (1 if index else 3)):
            return index
    return len(wordy) if len(body) > 1 else 0


def _count_strangers(row: Row, body: Sequence[Row]) -> int:
    """The words above columns of values or of a few levels. None count if any is such a level."""
    columns = [(top, cells) for top, cells in _edge_columns(row, body) if _is_word(top)]
    if any(top in cells for top, cells in columns):
        return 0
    return sum(_holds_values(cells) or len(set(cells)) <= len(cells) / 5 for _, cells in columns)


def _first_case(rows: Sequence[Row], training: TrainingFormat | None) -> int:
    """With no header below it, a full-length row with many gaps is data rather than a title."""
    is_expected = training is not None and training.options.header is False
    for index, row in enumerate(rows):
        if len(row) == len(rows[-1]) > 1 and (is_expected or any(map(_is_value, row))):
            return index
    return len(rows) - 1


def _are_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has no numbers, and words where the rows below have numbers."""
    columns = _edge_columns(rows[0], rows[1:])
    n_words = sum(_is_word(top) for top, cells in columns if _holds_values(cells))
    recurs = any(_is_word(top) and top in cells for top, cells in columns)
    return _is_all_words(rows[0]) and not recurs and n_words >= min(2, _n_filled(rows[0]))


def _edge_columns(first: Row, body: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """For the columns at both ends, the top cell and the cells below it."""
    judged = [i for i in range(len(first)) if i < _EDGE or i >= len(first) - _EDGE]
    return [(first[i], [row[i] for row in body if i < len(row)]) for i in judged]


def _n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(_DATE.match(cell.strip()))


def _is_word(cell: str) -> bool:
    return fold(cell) not in MISSING and not _is_value(cell) and fold(cell).strip("+-") != "inf"


def _count_titles(rows: Sequence[Row], training: TrainingFormat | None) -> int:
    """A title or a note is narrower than the table, and a header is the widest row of words."""
    counts = [_n_filled(row) for row in rows]
    usual = median_high(counts[len(counts) // 2 :])
    for index, row in enumerate(rows[:-1]):
        if counts[index] >= usual and _names_a_column(row, training):
            return index
        is_comment = row[0].startswith("#") and counts[index] != usual
        is_narrow = counts[index] <= usual / 2 and not _is_sparse_row(row, rows[index + 1])
        if not (is_comment or is_narrow or _precedes_header(index, rows, counts)):
            return index
    return len(rows) - 1


def _is_sparse_row(row: Row, following: Row) -> bool:
    """Whether a mostly empty row is still part of the table: it reaches the end, or is numbers."""
    reaches_end = len(row) == len(following) > 1 and bool(row[-1].strip())
    only_values = all(_is_value(cell) for cell in row if cell.strip())
    return (reaches_end or only_values) and not _is_all_words(following)


def _is_all_words(row: Row) -> bool:
    return not any(map(_is_value, row[: 2 * _EDGE]))


def _is_names(row: Row) -> bool:
    return all(_is_word(cell) for cell in row[: 2 * _EDGE] if cell.strip())


def _precedes_header(index: int, rows: Sequence[Row], counts: Sequence[int]) -> bool:
    if _is_all_words(rows[-1]):
        return False
    return any(
        counts[later] > counts[index] and _is_names(rows[later])
        for later in range(index + 1, min(index + 10, len(rows)))
    )


def _names_a_column(row: Row, training: TrainingFormat | None) -> bool:
    return training is not None and any(fold(cell) in training.names for cell in row)


def _has_header(first: Row, body: Sequence[Row], training: TrainingFormat | None) -> bool:
    if _names_a_column(first, training):
        return True
    was_headerless = training is not None and training.options.header is False
    if not body:
        return _is_all_words(first) and not was_headerless
    if _counts_columns(first, body):
        return not was_headerless
    columns = _edge_columns(first, body)
    numeric = [(top, cells) for top, cells in columns if _holds_values(cells)]
    n_words, n_values = (sum(test(top) for top, _ in numeric) for test in (_is_word, _is_value))
    if n_words > n_values / 3:
        return True
    if was_headerless:
        return False
    recurs = [fold(top) in map(fold, cells) for top, cells in columns if _holds_levels(cells)]
    if n_values:
        is_even = _rises_evenly(first) and not _rises_evenly(body[0])
        are_names = any(map(_is_word, first)) and _are_numeric_names(numeric)
        return not any(recurs) and (are_names or is_even or _is_an_axis(numeric))
    return sum(recurs) <= len(recurs) / 2


def _are_numeric_names(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Years and wavelengths come in order, and gene numbers are whole above fractions."""
    numbered = [(top, cells) for top, cells in columns if _is_value(top)]
    are_whole_above_fractions = len(numbered) > 4 and all(
        top.strip().isdecimal() and not any(cell.strip().isdecimal() for cell in cells[:3])
        for top, cells in numbered
    )
    return are_whole_above_fractions or _are_ordered([top for top, _ in numbered])


def _is_an_axis(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Wavelengths come in order, and unlike a first spectrum lie far from the values below."""
    numbered = [(top, cells) for top, cells in columns if _is_value(top)]
    if not _are_ordered([top for top, _ in numbered]):
        return False
    n_far = 0
    for top, cells in numbered:
        below = [_number(cell) for cell in cells if _PLAIN.fullmatch(cell.strip())]
        if len(below) > 2:
            gap = max(min(below) - _number(top), _number(top) - max(below))
            n_far += gap > 2 * (max(below) - min(below))
    return n_far >= 0.75 * len(numbered)


def _rises_evenly(row: Row) -> bool:
    """Whether a long row of numbers goes up, or down, in equal steps but for rounding."""
    values = [_number(cell) for cell in row[: 2 * _EDGE] if _PLAIN.fullmatch(cell.strip())]
    steps = [high - low for low, high in pairwise(values)]
    return len(steps) > 7 and all(abs(step - steps[0]) < abs(steps[0]) / 4 for step in steps)


def _counts_columns(first: Row, body: Sequence[Row]) -> bool:
    """Whether the row is 0, 1, 2, ..., as pandas heads unnamed columns, and the next is not."""
    cells = [cell.strip() for cell in first if cell.strip() and not _is_word(cell)]
    counts = len(cells) > 2 and cells == [str(index) for index in range(len(cells))]
    return counts and (len(cells) > 5 or any("." in cell for cell in body[0]))


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _are_ordered(cells: Sequence[str]) -> bool:
    try:
        values = [_number(cell) for cell in cells]
    except ValueError:
        return False
    ordered = sorted(set(values))
    steps = {round(high - low, 6) for low, high in pairwise(ordered)}
    is_regular = len(values) > 7 or (len(values) > 2 and len(steps) == 1 and ordered[0] > 100)
    return is_regular and values in (ordered, ordered[::-1])


def _holds_values(cells: Sequence[str]) -> bool:
    n_values = sum(map(_is_value, cells))
    return n_values > 0 and n_values >= 4 * sum(map(_is_word, cells[1:]))


def _holds_levels(cells: Sequence[str]) -> bool:
    return any(map(_is_word, cells)) and len(set(cells)) <= max(1, len(cells) / 2)
