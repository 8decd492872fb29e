"""Headers of more than one row: names that are built from two, and rows of units or labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest

from fewest.tables.readers.rows import (
    EDGE,
    Row,
    are_ordered,
    bare_numbers,
    counts_columns,
    edge_columns,
    has_no_values,
    holds_values,
    is_names,
    is_word,
    lie_apart,
    n_filled,
)
from fewest.tables.readers.transposing import is_about_features
from fewest.tables.recipe import Recipe
from fewest.tables.values.spellings import fold, tidy
from fewest.tables.values.units import is_unit

_MOST_HEADERS = 5
_MOST_REMEMBERED = 1000
_NO_ITEM = ("", "response", "open-ended response")
"""What SurveyMonkey writes below a question that has no items."""


def joined_names(top: Row, second: Row) -> list[str]:
    """One name from two rows. A heading on top holds for the blank cells to its right.

    >>> joined_names(["ID", "Rate us", "", "Back?"], ["", "Price", "Speed", "Response"])
    ['ID', 'Rate us Price', 'Rate us Speed', 'Back?']
    >>> joined_names(["", "Before", "After", ""], ["id", "weight", "weight", "y"])
    ['id', 'Before weight', 'After weight', 'y']
    """
    pairs = _pairs(top, second)
    counts, tops = Counter(item for _, item in pairs if item), Counter(top for top, _ in pairs)
    is_complete = all(item or not heading for heading, item in pairs)
    # Merged cells do not show where the last heading ends, unless all others have one width.
    starts = [position for position, (heading, item) in enumerate(pairs) if heading and item]
    widths = {stop - start for start, stop in pairwise(starts)}
    overruns = len(counts) < counts.total() and widths == {len(pairs) - 1 - max(starts, default=0)}
    names, group = [], ""
    for position, (heading, item) in enumerate(pairs):
        group = heading or (group if item else "")
        following = pairs[position + 1 : position + 2]
        is_alone = tops[heading] == 1 and all(beside or not below for beside, below in following)
        is_beyond = overruns and not following
        if counts[item] == 1 and is_word(item) and (is_complete or is_beyond):
            names.append(item)
        else:
            names.append(
                heading
                if heading and is_alone and is_unit(fold(item))
                else f"{group} {item}".strip()
            )
    return names


def _pairs(top: Row, second: Row) -> list[tuple[str, str]]:
    pairs = zip_longest(top, second, fillvalue="")
    return [(tidy(above), "" if fold(item) in _NO_ITEM else tidy(item)) for above, item in pairs]


def are_one_header(top: Row, second: Row, body: Sequence[Row]) -> bool:
    """Whether a heading on top spans several columns, and neither row names them all by itself."""
    if len(body) < 2 or n_filled(top) < 2 or not n_filled(top[2:]):
        return False
    if not (_are_labels(second, body) or _numbers_the_columns(second, body)):
        return False
    pairs = _pairs(top, second)
    first = next(position for position, (heading, _) in enumerate(pairs) if heading)
    spans = any(
        item and heading in ("", before)
        for (before, _), (heading, item) in zip(pairs[first:], pairs[first + 1 :], strict=False)
    )
    items = [item for heading, item in pairs if heading or item]
    return (
        spans
        and (not all(map(is_word, items[: 2 * EDGE])) or len(set(items)) < len(items))
        and (
            len(set(names := [name for name in joined_names(top, second) if name]))
            > 0.9 * len(names)
        )
    )


def _are_labels(row: Row, body: Sequence[Row]) -> bool:
    """Words above values or a few levels. A survey's answer may well repeat its item's name."""
    if not is_names(row):
        return False
    columns = [(top, cells) for top, cells in edge_columns(row, body) if top.strip()]
    ticks = [top for top, cells in columns if {*cells} - {""} == {top} and "" in cells]
    n_strangers = _count_strangers(["" if cell in ticks else cell for cell in row], body)
    return n_strangers >= 2 or n_strangers + len(ticks) > 2


def count_more_headers(rows: Sequence[Row], *, numbers: bool) -> int:
    """The rows of units, types or questions above the data, and with ``numbers`` one of those."""
    wordy = list(takewhile(has_no_values, rows[:_MOST_HEADERS]))
    if len(body := rows[len(wordy) :]) <= 1:
        return 0
    for index, row in enumerate(wordy):
        if not (_are_units(row, body) or _count_strangers(row, body) >= (1 if index else 3)):
            return index
    return len(wordy) + (numbers and _numbers_the_columns(body[0], body[1:]))


def _count_strangers(row: Row, body: Sequence[Row]) -> int:
    """The words above columns of values or of a few levels. None count if any is such a level."""
    columns = [(top, cells) for top, cells in edge_columns(row, body) if is_word(top)]
    if any(top in cells for top, cells in columns):
        return 0
    return sum(holds_values(cells) or len(set(cells)) <= len(cells) / 5 for _, cells in columns)


def _are_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has words where the rows below have numbers."""
    columns = edge_columns(row, body)
    n_words = sum(is_word(top) for top, cells in columns if holds_values(cells))
    recurs = any(is_word(top) and top in cells for top, cells in columns)
    return not recurs and n_words >= min(2, n_filled(row))


def _numbers_the_columns(row: Row, body: Sequence[Row]) -> bool:
    """Whether numbers describe the columns, as wavelengths, masses or years do, and no sample."""
    edges = [*row[:EDGE], *row[EDGE:][-EDGE:]]
    numbers = [cell for cell in edges if bare_numbers([cell])]
    if len(body) < 5 or len(numbers) < 3:
        return False
    has_blank = not all(cell.strip() for cell in edges)
    is_counted = any(counts_columns(row, body[0], start) for start in (0, 1))
    if not (has_blank or is_counted or (is_word(row[0]) and is_word(row[-1]))):
        return False
    columns = edge_columns(row, body)
    if any(is_word(top) and top in cells for top, cells in columns):
        return False
    if is_counted:
        return not any(counts_columns(other, body[0], int(numbers[0])) for other in body)
    # No sample lacks a value that all the others have, or has a word in its place.
    lacks = any(
        not bare_numbers([top])
        and all(map(str.strip, cells))
        and (not top.strip() or holds_values(cells))
        for top, cells in columns
    )
    is_labelled = (
        is_word(row[0]) and len(row[0]) > 1 and (is_about_features(row[0]) or is_unit(fold(row[0])))
    )
    is_axis = are_ordered(numbers) and not any(_is_ordered(other) for other in body[:5])
    n_signs = is_labelled + is_axis + lie_apart(columns)
    return n_signs >= (1 if lacks else 2)


def _is_ordered(row: Row) -> bool:
    values = bare_numbers(row[1:EDGE][:-1])
    return values in (sorted(values), sorted(values, reverse=True)) and len(values) > 5


def remembered(rows: Sequence[Row]) -> tuple[str, ...]:
    """What a recipe keeps of the rows below the first of a header."""
    cells = dict.fromkeys(_key(cell) for row in rows for cell in row[:_MOST_REMEMBERED])
    return tuple(cell for cell in cells if cell)


def count_known_headers(rows: Sequence[Row], recipe: Recipe, levels: frozenset[str]) -> int:
    """In a later file, the rows that training skipped too, or that hold nothing but units."""
    known = set(recipe.below_header)

    def is_header(row: Row) -> bool:
        cells = [cell for cell in row[: 2 * EDGE] if cell.strip()]
        n_known = sum(_key(cell) in known for cell in cells)
        if not has_no_values(row):
            return n_known == len(cells) and len(set(cells)) > 2 and not _holds_level(cells, levels)
        units = [cell for cell in map(fold, cells) if cell != "-"]
        are_units = all(map(is_unit, units)) and (len(set(units)) > 1 or len("".join(units)) > 1)
        return n_known > len(cells) / 2 or (are_units and not _holds_level(cells, levels))

    return len(list(takewhile(is_header, rows[:-1][:_MOST_HEADERS])))


def _holds_level(cells: Sequence[str], levels: frozenset[str]) -> bool:
    return any(is_word(cell) and tidy(cell) in levels for cell in cells)


def _key(cell: str) -> str:
    return fold(cell)[:40]
