"""How a column's cells were spelled, without their values, so that an export can be checked."""

import re
from itertools import cycle

import polars as pl

from fewest.core.arrays import Floats
from fewest.tables.values.spellings import as_text
from fewest.tables.values.types import ColumnType

_MONTHS = "january|february|april|june|july|august|september|october|november|december"
_SHORT_MONTHS = r"(?:jan|feb|apr|may|jun|jul|aug|sep|oct|nov|dec)(\b|\d)"
_WEEKDAYS = r"^(\s*)(?:tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(day)?\b"


def shapes_of(cells: pl.Series, values: Floats, learned: ColumnType) -> tuple[str, ...]:
    """The different spellings of the cells that were read, with 9 for every digit.

    For a category, they are those that are not simply a level.
    """
    if cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
        return ()
    if cells.dtype.is_numeric() and learned.kind != "date":
        return ()
    if learned.kind == "category" and {*cells.unique().to_list()} <= {None, *learned.levels}:
        return ()
    text = as_text(cells).filter(pl.Series(values).is_not_nan())
    if learned.kind == "category":
        return tuple(sorted(set(text.drop_nulls().unique()) - set(learned.levels)))
    text = text.str.replace_many(list("012345678"), ["9"]).drop_nulls().unique()
    text = text.str.replace_all(r"[\d--9]", "\N{FULLWIDTH DIGIT NINE}")
    if learned.kind == "date":
        text = (
            text.str.replace(r"(:99[.,])9+", "${1}999")
            .str.replace(f"(?i){_MONTHS}", "March")
            .str.replace(f"(?i){_SHORT_MONTHS}", "Mar${1}")
            .str.replace(f"(?i){_WEEKDAYS}", "${1}Mon${2}")
        )
    else:
        text = text.str.replace_all("9{5,}", "9999").str.replace(r"(9[eE][+-]?)9+", "${1}9")
    return tuple(text.unique().sort())


def examples(learned: ColumnType) -> list[str]:
    """Made-up cells in the column's shapes. Their digits suit any part of a date or a time.

    >>> examples(ColumnType("date", shapes=("9/99/9999",)))
    ['3/12/1112']
    """
    if learned.kind == "category":
        return list(learned.shapes or ())
    return [_filled(shape, learned.unit or "") for shape in learned.shapes or ()]


def _filled(shape: str, unit: str) -> str:
    if (masked := re.sub(r"\d", "9", unit)) != unit and shape.lower().endswith(masked):
        return _filled(shape[: -len(unit)], "") + unit  # As in kg/m2.
    pairs, singles = cycle(["12", "11"]), cycle("3452")
    return re.sub("99?", lambda run: next(pairs if len(run[0]) == 2 else singles), shape)
