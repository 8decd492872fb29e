"""The usual ways to write nothing, yes and no, and text with its accidents removed."""

import unicodedata
from collections.abc import Collection

import polars as pl

ALWAYS_MISSING = frozenset(
    {"", "?", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MISSING = ALWAYS_MISSING | {
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "nd", "n.d."),
    *(".", "..", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"),
}
"""Missing among numbers and dates. Among categories, ``NA`` may well be North America."""

BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "1"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "nein", "faux", "non", "0"), 0.0),
}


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
    return column.cast(pl.String)


def tidied(column: pl.Series) -> pl.Series:
    """``tidy`` for a whole column."""
    return as_text(column).str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def blanked(text: pl.Series, spellings: Collection[str]) -> pl.Series:
    """Tidy text with nulls in place of the given lower-case spellings."""
    return text.set(text.str.to_lowercase().is_in(list(spellings)).fill_null(False), None)
