"""Measurements as laboratories report them: numbers, with a unit or at a detection limit."""

import numpy as np
import polars as pl

from fewest.tables.values import units
from fewest.tables.values.marks import other_mark
from fewest.tables.values.numbers import parse_numbers

_LESS = "<=?|=<|≤|\N{FULLWIDTH LESS-THAN SIGN}|&lt;|less than|below|under"
_MORE = ">=?|=>|≥|\N{FULLWIDTH GREATER-THAN SIGN}|&gt;|(?:greater|more) than|above|over"
_NAME = (
    r"(?:[lu]?l?o[dq]|l\.o\.[dq]\.?|n\.?d\.?|[lm]?dl|[lu]?ql|[lm]?rl|lor|lld"
    r"|min|max|range|(?:std )?curve|limit"
    r"|(?:the )?(?:detection|quanti\w+) (?:limit|range)|(?:the )?limit of \w+)"
)
_BOUND = (
    rf"(?i:^(?:{_LESS}|{_MORE}) ?(?:{_NAME} ?[:=]? ?)?\(?([^()]*\d[^()]*?)\)?(?: \({_NAME}\))?$)"
)
BELOW = rf"(?i:^(?:(?:{_LESS}) ?{_NAME}|l?lo[dq]|b(?:dl|lq|ql|ld|l?lo[dq])|oor ?<)$)"
ABOVE = rf"(?i:^(?:(?:{_MORE}) ?{_NAME}|ulo[dq]|a(?:lq|ql|u?loq)|oor ?>)$)"
"""Limits that have a name and no number."""
AT_A_LIMIT = f"{_BOUND}|{BELOW}|{ABOVE}"

_REMARK = r"(\d)(?: ?\*+| ?[↑↓]| (?:HH?|LL?|U|J)| ?\([HL]\))$"
"""A laboratory's flag after a value."""

_FEW_VALUES = 12
"""Up to this many numbers beside a word, as in 0, 1, 2, 3+, are the levels of a category."""
_FEW_WORDS = 5
MOSTLY = 0.9
"""The share of cells that makes a column numbers or dates, despite some that are neither."""


def without_bounds(text: pl.Series) -> pl.Series:
    """
    >>> without_bounds(pl.Series(["<0,5", ">= 400", "<LOD (0.2)", "7", "<LOD"])).to_list()
    ['0,5', '400', '0.2', '7', '<LOD']
    """
    return text.str.replace(_BOUND, "${1}")


def parse_quantities(text: pl.Series, unit: str | None, mark: str) -> pl.Series:
    """Floats from tidy text, and null where a cell has none. A limit counts as its number.

    >>> parse_quantities(pl.Series(["1.5", "2,5", "<0.5", "3 days", "10-20"]), "day", ".").to_list()
    [1.5, 2.5, 0.5, 3.0, None]
    """

    def either_mark(digits: pl.Series) -> pl.Series:
        found = parse_numbers(digits, mark)
        if found.null_count() == digits.null_count():
            return found
        rest = digits.set(found.is_not_null(), None)
        has_marks = rest.str.contains(r"[.,\x{FF0C}\x{FF0E}]\d").any()
        return found.fill_null(parse_numbers(rest, other_mark(mark))) if has_marks else found

    bare = without_bounds(text)
    bare = bare.set(~bare.str.contains(r"\d|(?i)inf").fill_null(False), None)
    values = either_mark(bare)
    if unit:
        return values.fill_null(units.parse_amounts(bare, unit, either_mark))
    if not (values.is_null() & (bare.str.contains(_REMARK) | (bare != text))).any():
        return values
    # Among bare numbers, only a limit may carry the column's unit.
    rest = bare.set(values.is_not_null(), None).str.replace(_REMARK, "${1}")
    return values.fill_null(either_mark(units.without_measure(rest).zip_with(bare != text, rest)))


def with_named_limits(
    values: pl.Series, text: pl.Series, extremes: tuple[float, float]
) -> pl.Series:
    """
    >>> with_named_limits(pl.Series([1.5, None]), pl.Series(["1.5", "< LOD"]), (0.4, 9)).to_list()
    [1.5, 0.4]
    """
    for name, end in zip((BELOW, ABOVE), extremes, strict=True):
        if values.null_count() > text.null_count() and not np.isnan(end):
            values = values.set(text.str.contains(name).fill_null(False), end)
    return values


def are_quantities(distinct: pl.Series, values: pl.Series, n_rows: int, share: float) -> bool:
    """Whether a column's different cells, read as ``values``, are numbers and not levels.

    ``share`` is that of its ``n_rows`` filled rows that were read.
    """
    is_limit = distinct.str.contains(AT_A_LIMIT) & values.is_not_null()
    measured, words = values.filter(~is_limit).drop_nulls(), distinct.filter(values.is_null())
    are_whole = bool((measured % 1 == 0).all())
    if words.is_empty():
        are_steps = are_whole and bool((measured.abs() <= _FEW_VALUES).all())
        return not is_limit.any() or (len(measured) > 2 and not are_steps)
    # Fractions that seldom recur were measured, whatever else the column holds.
    are_varied = not are_whole and len(measured) > max(4, share * n_rows / 2)
    if len(measured) <= _FEW_VALUES and not are_varied:
        return False
    if share >= MOSTLY or (are_varied and len(measured) > max(len(words), _FEW_VALUES)):
        return True
    # A few wordings in many rows stand for missing values. X beside 1 to 22 is a chromosome.
    are_few = len(words) <= max(_FEW_WORDS, len(measured) / 20)
    are_codes = are_whole and len(measured) < 50 and words.str.contains(r"^\w\w?$").any()
    return are_few and not are_codes and not words.str.contains(r"\d").any()
