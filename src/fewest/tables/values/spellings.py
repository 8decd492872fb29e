"""The usual ways to write nothing, yes and no, and text with its accidents removed."""

import unicodedata
from collections.abc import Callable, Collection

import polars as pl

_WORDINGS = {
    *(f"not {word}" for word in ("available", "applicable", "evaluated", "reported", "recorded")),
    *(f"not {word}" for word in ("measured", "done", "tested", "determined", "assessed", "known")),
    *("not collected", "no data", "no result", "unavailable", "pending", "unknown", "missing"),
}
ALWAYS_MISSING = frozenset(
    {"", "?", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {f"[{wording}]" for wording in (*_WORDINGS, "discrepancy", "na")}
)
MISSING = ALWAYS_MISSING | {
    *("na", "n.a.", "n.a", "none", "nil", "nd", "n.d.", "n/d", "qns", "'--", "[completed]"),
    *(form.format(wording) for wording in _WORDINGS for form in ("{}", "({})")),
    *(wording.replace(" ", "_") for wording in _WORDINGS),
    *(".", "..", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"),
}
"""Missing among numbers and dates. Among categories, ``NA`` may well be North America."""

BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "1"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "nein", "faux", "non", "0"), 0.0),
}


def are_yes_and_no(words: Collection[str]) -> bool:
    """Whether lower-case words all mean yes or no. N beside F, or T beside Y, means something else.

    >>> are_yes_and_no({"y", "yes", "no"}), are_yes_and_no({"t", "n", "f"})
    (True, False)
    """
    present = set(words)
    return present <= BOOLEANS.keys() and not ({"n", "f"} <= present or {"t", "y"} <= present)


def tidy(text: str) -> str:
    """Text with single spaces, and none at its ends."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def fold(text: str) -> str:
    """What two spellings of one name have in common.

    >>> fold("  Total  Charges")
    'total charges'
    """
    return tidy(text).lower()


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text, with whole numbers written without a decimal point."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)


def tidied(column: pl.Series) -> pl.Series:
    """``tidy`` for a whole column."""
    return column.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def blanked(text: pl.Series, spellings: Collection[str]) -> pl.Series:
    """Tidy text with nulls in place of the given lower-case spellings."""
    distinct = text.unique().to_list()
    absent = [cell for cell in distinct if cell is not None and cell.lower() in spellings]
    return text.set(text.is_in(absent).fill_null(False), None) if absent else text


def by_distinct(text: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """``convert`` applied to a column, at the cost of its different values only."""
    distinct = text.drop_nulls().unique()
    if distinct.is_empty():
        return convert(text)
    converted = convert(distinct)
    if converted.dtype == pl.String and converted.equals(distinct):
        return text
    return text.replace_strict(distinct, converted, default=None, return_dtype=converted.dtype)
