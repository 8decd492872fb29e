"""Where a table starts among the first rows of a file or sheet, and whether it has a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from fewest.core.errors import Notice, counted
from fewest.tables.options import ReadOptions
from fewest.tables.readers import headers
from fewest.tables.readers.rows import (
    Columns,
    Row,
    are_classes,
    are_ordered,
    counts_columns,
    edge_columns,
    has_no_values,
    holds_levels,
    holds_values,
    is_names,
    is_value,
    is_word,
    lie_apart,
    n_filled,
    names_columns,
    rises_evenly,
    shape_of,
)
from fewest.tables.recipe import TrainingFormat, lacks_recipe
from fewest.tables.values.spellings import fold

MOST_SHAPES = 20
"""So many of the lines above a table are enough to know them again."""


@dataclass(frozen=True)
class Layout:
    start: int
    """The index of the header, or else of the first row of data."""
    header: bool
    body: int
    """The index of the first row of data."""
    is_joined: bool = False
    """Whether the names are built from the header and the row below it."""

    def names(self, rows: Sequence[Row]) -> Row | None:
        if self.is_joined:
            return headers.joined_names(rows[self.start], rows[self.start + 1])
        return rows[self.start] if self.header else None

    def below_header(self, rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows[self.start + 1 : self.body] if n_filled(row)]

    def describe(self, rows: Sequence[Row]) -> list[str]:
        n_skipped = len(self.below_header(rows)) - self.is_joined
        skipped = f"Skipped {counted(n_skipped, 'row')} of units or labels below the header."
        return ["The names were built from two rows."] * self.is_joined + [skipped] * (
            n_skipped > 0
        )

    def report(
        self, rows: Sequence[Row], source: str, training: TrainingFormat | None
    ) -> list[Notice]:
        """A later file's rows get no prediction only with a word, unless training skipped them."""
        is_expected = training is None or (training.recipe and training.recipe.below_header)
        if is_expected or self.is_joined or not (skipped := self.below_header(rows)):
            return []
        message = (
            f"Left out {counted(len(skipped), 'row')} of units or labels below the header of "
            f"{source}: {' '.join(skipped[0])[:40].strip()!r}. If that is data, move it down."
        )
        return [Notice("skipped-rows", message)]


def find_layout(
    rows: Sequence[Row], options: ReadOptions, training: TrainingFormat | None
) -> Layout:
    """Judge the first rows of a table, of which at least one is filled.

    >>> rows = [["Sales in May"], [], ["shop", "units"], ["North", "12"]]
    >>> find_layout(rows, ReadOptions(), None)
    Layout(start=2, header=True, body=3, is_joined=False)
    """
    filled = [index for index, row in enumerate(rows) if n_filled(row)]
    may_skip, header = options.skip_rows is None, options.header
    is_upright = header is not False and not options.features_in_rows
    if training and is_upright and (found := _by_names(rows, filled, training, may_skip=may_skip)):
        return _with_more_headers(rows, *found, training)
    n_titles = _count_titles([rows[index] for index in filled], training) if may_skip else 0
    if training is None and is_upright:
        for at in range(max(n_titles - 1, 0), min(n_titles + 1, len(filled) - 1)):
            top, body = filled[at], [rows[index] for index in filled[at + 2 :]]
            if filled[at + 1] == top + 1 and headers.are_one_header(rows[top], rows[top + 1], body):
                return _with_more_headers(rows, top, True, None)
    first, *rest = filled[n_titles:]
    if header is None:
        header = _has_header(rows[first], [rows[index] for index in rest], training)
    if header:
        return _with_more_headers(rows, first, False, training)
    start = _first_case(rows[: first + 1], training)
    return Layout(start, False, start)


def _with_more_headers(
    rows: Sequence[Row], start: int, is_joined: bool, training: TrainingFormat | None
) -> Layout:
    filled = [index for index in range(start + is_joined, len(rows)) if n_filled(rows[index])]
    below = [rows[index] for index in filled[1:]]
    if training and training.recipe:
        n_more = headers.count_known_headers(below, training.recipe, training.levels)
    elif is_joined and below and shape_of(below[0]) == "w" and not rows[start + 1][0].strip():
        n_more = 1  # pandas gives the name of the index a row of its own.
    else:
        n_more = headers.count_more_headers(below, numbers=training is None)
    return Layout(start, True, filled[n_more] + 1, is_joined)


def _by_names(
    rows: Sequence[Row], filled: Sequence[int], training: TrainingFormat, *, may_skip: bool
) -> tuple[int, bool] | None:
    """The row that names most of training's columns, and whether it takes the next to do so.

    The search ends at the first row of data, unless training was told to skip such rows.
    """
    earlier, found = training.options.skip_rows or 0, []
    usual = median_high(n_filled(rows[index]) for index in filled[len(filled) // 2 :])
    for index in filled if may_skip else filled[:1]:
        row, is_full = rows[index], n_filled(rows[index]) >= usual
        count = _count_names(row, training)
        if count > 1 or (count and (has_no_values(row) or index == filled[0])):
            found.append((count, True, is_full, -abs(index - earlier), index))
        if training.recipe and training.recipe.below_header and index + 1 in filled:
            count = _count_names(headers.joined_names(row, rows[index + 1]), training)
            found.append((count, False, is_full, -abs(index - earlier), index))
        if is_full and not has_no_values(row) and (not earlier or index > earlier + 10):
            break
    count, is_single, *_, index = max(found, default=(0, True, 0, 0, 0))
    return (index, not is_single) if count >= max(len(training.names) / 2, 1) else None


def _count_names(row: Row, training: TrainingFormat | None) -> int:
    return len(training.names.intersection(map(fold, row))) if training else 0


def skips_as_training(
    above: Sequence[Row], first: Row, training: TrainingFormat, *, turned: bool
) -> bool:
    """Whether a later file begins with the lines that training was told to skip.

    Its header shows that. Without one, the lines must look as those of training did.
    """
    if training.options.header and not turned:
        return _count_names(first, training) >= max(len(training.names) / 2, 1)
    return training.recipe is not None and shapes_of(above) == training.recipe.above


def shapes_of(above: Sequence[Row]) -> tuple[str, ...]:
    return tuple(map(shape_of, above[:MOST_SHAPES]))


def _first_case(rows: Sequence[Row], training: TrainingFormat | None) -> int:
    """With no header below it, a full-length row with many empty cells is data, not a title."""
    is_expected = training is not None and training.options.header is False
    for index, row in enumerate(rows):
        if len(row) == len(rows[-1]) > 1 and (is_expected or any(map(is_value, row))):
            return index
    return len(rows) - 1


def _count_titles(rows: Sequence[Row], training: TrainingFormat | None) -> int:
    """A title or a note is narrower than the table, and a header is the widest row of words."""
    counts = [n_filled(row) for row in rows]
    usual = median_high(counts[len(counts) // 2 :])
    for index, row in enumerate(rows[:-1]):
        if counts[index] >= usual and _count_names(row, training):
            return index
        is_comment = row[0].startswith("#") and counts[index] != usual
        is_narrow = counts[index] <= usual / 2 and not _is_sparse_row(row, rows[index + 1])
        is_above = not lacks_recipe(training) and _overhangs_header(row, rows[index + 1], rows[-1])
        if not (is_comment or is_narrow or is_above or _precedes_header(index, rows, counts)):
            return index
    return len(rows) - 1


def _is_sparse_row(row: Row, following: Row) -> bool:
    """Whether a mostly empty row is still part of the table: it reaches the end, or is numbers."""
    reaches_end = len(row) == len(following) > 1 and bool(row[-1].strip())
    only_values = all(is_value(cell) for cell in row if cell.strip())
    return (reaches_end or only_values) and not has_no_values(following)


def _overhangs_header(row: Row, following: Row, last: Row) -> bool:
    """Whether a row above a whole header numbers its columns, or is wider than the table."""
    if has_no_values(last) or len(following) != len(last) or not names_columns(following):
        return False
    is_numbering = any(counts_columns(row, following, start) for start in (0, 1))
    return is_numbering or n_filled(row) > len(following)


def _precedes_header(index: int, rows: Sequence[Row], counts: Sequence[int]) -> bool:
    if has_no_values(rows[-1]):
        return False
    return any(
        counts[later] > counts[index] and is_names(rows[later]) and not are_classes(rows[later])
        for later in range(index + 1, min(index + 10, len(rows)))
    )


def _has_header(first: Row, body: Sequence[Row], training: TrainingFormat | None) -> bool:
    if _count_names(first, training):
        return True
    if training is not None and training.options.header is False:
        # Only a row that could be nothing but names is taken for a header that was added since.
        are_names = all(map(is_word, first)) and len(set(first)) == len(first)
        is_long = len(first) > 2 or training.recipe is None
        if all(re.fullmatch(r"x\d+", cell) for cell in first):
            return True
        return (
            are_names
            and is_long
            and training.levels.isdisjoint(first)
            and any(holds_values(cells) for _, cells in edge_columns(first, body))
        )
    if not body:
        return has_no_values(first)
    if counts_columns(first, body[0]):
        return True
    columns = edge_columns(first, body)
    numeric = [(top, cells) for top, cells in columns if holds_values(cells)]
    n_words, n_values = (sum(test(top) for top, _ in numeric) for test in (is_word, is_value))
    if n_words > n_values / 3:
        return True
    recurs = [fold(top) in map(fold, cells) for top, cells in columns if holds_levels(cells)]
    if n_values:
        is_even = rises_evenly(first) and not rises_evenly(body[0])
        are_names = any(map(is_word, first)) and _are_numeric_names(numeric)
        is_axis = are_ordered([top for top, _ in numeric if is_value(top)]) and lie_apart(numeric)
        return not any(recurs) and (are_names or is_even or is_axis)
    return sum(recurs) <= len(recurs) / 2


def _are_numeric_names(columns: Columns) -> bool:
    """Years and wavelengths come in order, and gene numbers are whole above fractions."""
    numbered = [(top, cells) for top, cells in columns if is_value(top)]
    are_whole_above_fractions = len(numbered) > 4 and all(
        top.strip().isdecimal() and not any(cell.strip().isdecimal() for cell in cells[:3])
        for top, cells in numbered
    )
    return are_whole_above_fractions or are_ordered([top for top, _ in numbered])
