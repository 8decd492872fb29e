"""Measurements as laboratories report them: numbers, with a unit or at a detection limit."""

import numpy as np
import polars as pl

from fewest.tables.values import units
from fewest.tables.values.marks import other_mark
from fewest.tables.values.numbers import parse_numbers
from fewest.tables.values.spellings import by_distinct
from fewest.tables.values.types import ColumnType

_LESS = "<=?|=<|≤|\N{FULLWIDTH LESS-THAN SIGN}|&lt;|less than|below"
_MORE = ">=?|=>|≥|\N{FULLWIDTH GREATER-THAN SIGN}|&gt;|(?:greater|more) than|above"
_NAME = (
    r"(?:[lu]?l?o[dq]|[lm]?dl|[lu]?ql|[lm]?rl|lor|lld|min|max|range|(?:std )?curve|limit"
    r"|(?:the )?(?:detection|quanti\w+) (?:limit|range)|(?:the )?limit of \w+)"
)
_BOUND = (
    rf"(?i:^(?:{_LESS}|{_MORE}) ?(?:{_NAME} ?[:=]? ?)?\(?([^()]*\d[^()]*?)\)?(?: \({_NAME}\))?$)"
)
BELOW = rf"(?i:^(?:(?:{_LESS}) ?{_NAME}|l?lo[dq]|b(?:dl|lq|ql|ld|l?lo[dq])|oor ?<)$)"
ABOVE = rf"(?i:^(?:(?:{_MORE}) ?{_NAME}|ulo[dq]|a(?:lq|ql|u?loq)|oor ?>)$)"
"""Limits that have a name and no number."""
AT_A_LIMIT = f"{_BOUND}|{BELOW}|{ABOVE}"

_FEW_VALUES = 12
"""Up to this many numbers beside a word, as in 0, 1, 2, 3+, are the levels of a category."""
_FEW_WORDS = 5


def without_bounds(text: pl.Series) -> pl.Series:
    """
    >>> without_bounds(pl.Series(["<0,5", ">= 400", "<LOD (0.2)", "7", "<LOD"])).to_list()
    ['0,5', '400', '0.2', '7', '<LOD']
    """
    return text.str.replace(_BOUND, "${1}")


def parse_quantities(text: pl.Series, learned: ColumnType, mark: str) -> pl.Series:
    """Floats from tidy text, and null where a cell does not fit the type.

    >>> cells = pl.Series(["1.5", "2,5", "<0.5", "< LOD", ">ULOQ", "10-20"])
    >>> parse_quantities(cells, ColumnType(extremes=(0.4, 9.0)), ".").to_list()
    [1.5, 2.5, 0.5, 0.4, 9.0, None]
    """
    values = parse_numbers(text, mark)
    if learned.extremes is None or values.null_count() == text.null_count():
        return values
    low, high = (None if np.isnan(end) else end for end in learned.extremes)

    def either_mark(digits: pl.Series) -> pl.Series:
        found = parse_numbers(digits, mark)
        is_complete = found.null_count() == digits.null_count()
        return found if is_complete else found.fill_null(parse_numbers(digits, other_mark(mark)))

    def parse_rest(rest: pl.Series) -> pl.Series:
        bare = without_bounds(rest)
        found = either_mark(bare.set(~bare.str.contains(r"\d"), None))
        if learned.unit:
            found = found.fill_null(units.parse_amounts(bare, learned.unit, either_mark))
        return found.set(rest.str.contains(BELOW), low).set(rest.str.contains(ABOVE), high)

    return values.fill_null(by_distinct(text.set(values.is_not_null(), None), parse_rest))


def are_quantities(distinct: pl.Series, values: pl.Series, *, mostly: bool) -> bool:
    """Whether a column's different cells, read as ``values``, are numbers and not levels.

    ``mostly`` says whether nearly all of its rows were read.
    """
    is_limit = distinct.str.contains(AT_A_LIMIT) & values.is_not_null()
    measured, words = values.filter(~is_limit).drop_nulls(), distinct.filter(values.is_null())
    are_whole = bool((measured % 1 == 0).all())
    if words.is_empty():
        are_steps = are_whole and bool((measured.abs() <= _FEW_VALUES).all())
        return not is_limit.any() or (len(measured) > 2 and not are_steps)
    if len(measured) <= _FEW_VALUES:
        return False
    if mostly:
        return True
    # A few wordings in many rows stand for missing values. X beside 1 to 22 is a chromosome.
    are_few = len(words) <= max(_FEW_WORDS, len(measured) / 20)
    are_codes = are_whole and len(measured) < 50 and words.str.contains(r"^\w\w?$").any()
    return are_few and not are_codes and not words.str.contains(r"\d").any()
