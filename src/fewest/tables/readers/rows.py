"""What the cells of a file's first rows look like: values, words, or an axis of numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.quantities import AT_A_LIMIT
from fewest.tables.values.spellings import MISSING, fold
from fewest.tables.values.units import is_unit

Row = Sequence[str]
Columns = Sequence[tuple[str, list[str]]]
"""For some columns, the top cell and the cells below it."""

EDGE = 30
"""Of a wide table, this many columns at each end are enough to judge by."""
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_PLAIN = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_LIMIT = re.compile(AT_A_LIMIT)


def edge_columns(first: Row, body: Sequence[Row]) -> Columns:
    judged = [i for i in range(len(first)) if i < EDGE or i >= len(first) - EDGE]
    return [(first[i], [row[i] for row in body if i < len(row)]) for i in judged]


def n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(_DATE.match(cell.strip()))


@lru_cache(maxsize=4096)
def is_word(cell: str) -> bool:
    """A missing value and one at a detection limit are neither word nor value."""
    if is_value(cell) or (folded := fold(cell)) in MISSING:
        return False
    return folded.strip("+-") != "inf" and not _LIMIT.match(folded)


def has_no_values(row: Row) -> bool:
    return not any(map(is_value, row[: 2 * EDGE]))


def is_names(row: Row) -> bool:
    return all(is_word(cell) for cell in row[: 2 * EDGE] if cell.strip())


def names_columns(row: Row) -> bool:
    """Whether a row could be a header by itself: different words, of which few are units."""
    cells = [fold(cell) for cell in row[1 : 2 * EDGE]]
    are_units = sum(is_unit(cell) for cell in cells if cell[1:]) > len(cells) / 2
    return is_names(row) and all(cells) and len(set(cells)) == len(cells) and not are_units


def are_classes(row: Row) -> bool:
    """Whether a few labels recur all along a row, after a heading that is none of them.

    >>> are_classes(["Label", "KO", "WT", "KO", "WT", "KO", "WT"])
    True
    """
    labels = [cell for cell in row[1:] if cell.strip()]
    is_headed = len(labels) >= 6 and is_word(row[0]) and row[0] not in labels
    return is_headed and len(set(labels)) <= len(labels) / 3


def holds_values(cells: Sequence[str]) -> bool:
    n_values = sum(map(is_value, cells))
    return n_values > 0 and n_values >= 4 * sum(map(is_word, cells[1:]))


def holds_levels(cells: Sequence[str]) -> bool:
    return any(map(is_word, cells)) and len(set(cells)) <= max(1, len(cells) / 2)


def shape_of(row: Row) -> str:
    """
    >>> shape_of(["Run", "12", "", "x", ""])
    'wn w'
    """
    kinds = ("n" if is_value(cell) else "w" if cell.strip() else " " for cell in row[:EDGE])
    return "".join(kinds).rstrip()


def bare_numbers(cells: Sequence[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if _PLAIN.fullmatch(cell.strip())]


def are_ordered(cells: Sequence[str]) -> bool:
    """Whether these are many numbers in order, or a few large ones in equal steps."""
    values = bare_numbers(cells)
    ordered = sorted(set(values))
    steps = {round(high - low, 6) for low, high in pairwise(ordered)}
    is_regular = len(values) > 7 or (len(values) > 2 and len(steps) == 1 and ordered[0] > 100)
    return len(values) == len(cells) and is_regular and values in (ordered, ordered[::-1])


def lie_apart(columns: Columns) -> bool:
    """Whether most of the numbers on top lie far from the values below them."""
    numbered = [(top, cells) for top, cells in columns if is_value(top)]
    n_far = 0
    for top, cells in numbered:
        if len(below := bare_numbers(cells)) > 2 and (own := bare_numbers([top])):
            gap = max(min(below) - own[0], own[0] - max(below))
            n_far += gap > 2 * (max(below) - min(below))
    return n_far >= max(0.75 * len(numbered), 1)


def rises_evenly(row: Row) -> bool:
    """Whether a long row of numbers goes up, or down, in equal steps but for rounding."""
    steps = [high - low for low, high in pairwise(bare_numbers(row[: 2 * EDGE]))]
    return len(steps) > 7 and all(abs(step - steps[0]) < abs(steps[0]) / 4 for step in steps)


def counts_columns(row: Row, following: Row, start: int = 0) -> bool:
    """Whether the row is 0, 1, 2, ..., as pandas heads unnamed columns, and the next is not."""
    cells = [cell.strip() for cell in row if cell.strip()]
    cells = cells[sum(map(is_word, cells[:1])) : len(cells) - sum(map(is_word, cells[-1:]))]
    counts = len(cells) > 2 and cells == [str(start + index) for index in range(len(cells))]
    return counts and (
        len(cells) > 5 or any("." in cell or is_word(cell) for cell in following[1:-1])
    )
