"""Numbers as people write them: 1.234,50 €, $(1,200), 45%."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, Floats
from fewest.tables.values.spellings import MISSING

_CURRENCY = r"(?:US|R|C|A|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł"
_GROUP_SEPARATOR = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_LOOKALIKES = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"} | {
    chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"
}
"""Other dashes, and the full-width characters of East Asian keyboards."""


PADDED = r"^\s*0\d+\s*$"
"""Digits with a leading zero, which no measurement has."""
AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}}"
    spaced = rf"[1-9]\d{{0,2}}(?:{_GROUP_SEPARATOR}\d{{3}})+"
    return rf"^[+-]?(?:(?:{grouped}|{spaced}|\d+)(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][+-]?\d+)?$"


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
_UNDRESSED = {mark: rf"^-?[0-9]+(?:[{mark}][0-9]+)?$" for mark in ".,"}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in _PATTERNS.items()}


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Floats from tidy text, and null where a cell is no number.

    >>> parse_numbers(pl.Series(["1.234,5 €", "(7)", "50%", "many"]), ",").to_list()
    [1234.5, -7.0, 0.5, None]
    """
    if text.str.contains(_UNDRESSED[decimal]).all():
        return (text if decimal == "." else text.str.replace(",", ".")).cast(pl.Float64)
    bare = _bare(text)
    digits = bare.str.replace_all(f"{_GROUP_SEPARATOR}|[{',' if decimal == '.' else '.'}]", "")
    values = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    fits = bare.str.contains(_PATTERNS[decimal]) | bare.str.contains(r"(?i)^[+-]?inf(inity)?$")
    scale = 1 + 99 * text.str.contains("%", literal=True).cast(pl.Float64)
    return (values / scale).set(~fits.fill_null(False), None)


def _bare(text: pl.Series) -> pl.Series:
    """Without currency and percent signs, and with any kind of minus as a leading hyphen."""
    if not text.str.contains(r"[^0-9.,+-]|-$").any():
        return text
    return (
        text.str.replace_many(_LOOKALIKES)
        .str.replace(r"""^(?:'(.*)|="(.*)")$""", "${1}${2}")
        .str.replace(rf"^([-+(]?) ?(?:{_CURRENCY}) ?", "${1}")
        .str.replace(rf" ?(?:{_CURRENCY}|%)(\)?)$", "${1}")
        .str.replace(r"^(?:\((.+)\)|([\d.,]+)-)$", "-${1}${2}")
    )


def fitting_marks(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Which cells are numbers with a decimal point, and which with a decimal comma."""
    bare = _bare(text)
    return bare.str.contains(_PATTERNS["."]), bare.str.contains(_PATTERNS[","])


def are_ambiguous(text: pl.Series) -> pl.Series:
    """Which cells are like 1,234, whose one mark can be read in two ways."""
    likely = text.str.contains(r"\d[.,\x{FF0C}\x{FF0E}]\d{3}(?:\D|$)").fill_null(False)
    return likely & _bare(text).str.contains(AMBIGUOUS) if likely.any() else likely


def looks_numeric(cell: str) -> bool:
    bare = " ".join(cell.split()).strip("$€£¥%() \N{MINUS SIGN}")
    return any(pattern.match(bare) for pattern in _COMPILED.values())


def plain_numbers(cells: pl.Series, n_columns: int, decimal: str | None) -> tuple[Floats, Bools]:
    """Parse columns that are laid end to end, all at once.

    Returns their values, one column a row, and which hold only bare numbers and missing cells.
    """
    if decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    values = cells.cast(pl.Float64, strict=False)
    doubtful = (values.is_null() & cells.is_not_null()).arg_true()
    stripped = cells.gather(doubtful).str.strip_chars()
    retried = stripped.cast(pl.Float64, strict=False)
    failed = doubtful.filter(retried.is_null() & ~stripped.str.to_lowercase().is_in(list(MISSING)))
    matrix = values.scatter(doubtful, retried).to_numpy().reshape(n_columns, -1)
    plain = np.ones(n_columns, dtype=bool)
    for unfit in (failed, cells.str.contains(PADDED).arg_true()):
        plain[unfit.to_numpy() // max(matrix.shape[1], 1)] = False
    return matrix, plain


def end_to_end(columns: Iterable[Iterable[str | None]]) -> pl.Series:
    return pl.Series([cell for column in columns for cell in column], dtype=pl.String)
