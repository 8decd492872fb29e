"""What a column's spellings mean, as tables for an export to look up.

Nothing here knows the rules of reading. It puts likely spellings, and those that training saw,
to the reader of `fewest.tables`, and writes down the answers.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np
import polars as pl

from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.tables import read_table
from fewest.tables.values import dates, numbers, quantities, shapes
from fewest.tables.values.columns import Column
from fewest.tables.values.spellings import BOOLEANS, tidied, tidy
from fewest.tables.values.types import ColumnType

NUMBER = "#"
"""Stands for the number in a frame, such as ``($#)``."""
SPACES = "\t\n\r\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"

_SIGNED = ("#", "-#", "+#", "\N{MINUS SIGN}#", "\N{EN DASH}#", "(#)")
_PRICED = ("$#", "-$#", "$-#", "($#)", "$ #", "#$", "-#$")
_BOUNDS = ("<", ">", "<=", ">=", "≤", "≥")
_LIMITS = ("<lod", "< lod", "<loq", "<lloq", "bdl", "blq", ">uloq", "> uloq")
_INFINITIES = ("inf", "-inf", "infinity", "-infinity")
_TIME_WORDS = "year years mon mons month months week weeks day days hour hours h min s"
_FIRST_NUMBER = re.compile(
    r"(?:\d|[.,]\d)[\d.,' \N{RIGHT SINGLE QUOTATION MARK}]*(?:[eE][+-]?\d+)?"
)


def read_cells(cells: Sequence[str], learned: ColumnType) -> Floats:
    """What `predict` makes of each cell, leaving aside what it judges by a whole column."""
    text = pl.Series(cells, dtype=pl.String)
    if learned.kind == "category":
        return Column(read_table({"x": [0]}), "x", text, []).read(learned)
    text, mark = tidied(text), learned.decimal or "."
    if learned.kind == "date":
        values = dates.parse_dates(text, learned.date_order or "dmy", learned.last_year)
    elif learned.extremes is None:
        values = numbers.parse_numbers(text, mark)
    else:
        values = quantities.parse_quantities(text, learned.unit, mark)
        values = quantities.with_named_limits(values, text, learned.extremes)
    return values.cast(pl.Float64).to_numpy()


def check_reading(
    name: str, learned: ColumnType, read: Callable[[list[str]], Floats], reader: str, remedy: str
) -> None:
    """Refuse unless an export's ``read`` agrees with `predict` on cells spelled as in training."""
    if not (cells := shapes.examples(learned)):
        return
    expected, found = read_cells(cells, learned), read(cells)
    # Training read such cells, even where it took the whole column to see how.
    is_right = np.where(
        np.isfinite(expected), np.isclose(found, expected, 1e-12, 1e-10), ~np.isnan(found)
    )
    if (is_wrong := ~is_right & ~np.isin(expected, learned.missing)).any():
        raise InputError(
            f"{reader} cannot read {name!r}, which training spelled like "
            f"{cells[is_wrong.argmax()]!r}. {remedy} and run select again, or use fewest predict."
        )


def _meanings(keys: Iterable[str], cell: str, learned: ColumnType) -> dict[str, float]:
    """For each key that can be read where ``{}`` stands in ``cell``, the value."""
    keys = list(dict.fromkeys(keys))
    values = read_cells([cell.format(key) for key in keys], learned)
    return {key: float(value) for key, value in zip(keys, values, strict=True) if value == value}


def lowered(text: str) -> list[str]:
    """As databases write it in lower case. Some change only the letters of ASCII."""
    in_ascii = "".join(letter.lower() if letter.isascii() else letter for letter in text)
    return list(dict.fromkeys([text.lower(), in_ascii]))


def spaces(learned: ColumnType) -> str:
    """The characters that stand for a space: the usual ones, and any other that training saw."""
    seen = {mark for shape in learned.shapes or () for mark in shape if mark.isspace()}
    return SPACES + "".join(sorted(seen - {" ", *SPACES}))


def _examples(learned: ColumnType) -> list[str]:
    return [" ".join(cell.split()) for cell in shapes.examples(learned)]


def _seen(learned: ColumnType) -> list[str]:
    return list(dict.fromkeys(text for cell in _examples(learned) for text in lowered(cell)))


def level_codes(learned: ColumnType) -> dict[str, int]:
    """The code of each spelling of a level. It has single spaces, and none at its ends."""
    names = [*learned.levels, *(text for pair in learned.labels for text in pair)]
    cased = (
        unicodedata.normalize(form, text)
        for name in names
        for text in (name, name.lower(), name.upper(), name.title(), name.capitalize())
        for form in ("NFC", "NFD")
    )
    keys = [*cased, *(" ".join(shape.split()) for shape in learned.shapes or ())]
    # A database may have taken a code such as 007 for a number, or hold 7 as a double.
    wholes = (re.fullmatch(r"\+?(-?\d{1,18})(?:\.0+)?", name) for name in names)
    digits = [str(int(whole[1])) for whole in wholes if whole]
    codes = {key: int(code) for key, code in _meanings([*keys, *digits], "{}", learned).items()}
    doubles = {key + end: codes[key] for key in digits if key in codes for end in (".0", ".00")}
    codes = doubles | codes
    for key in [key for key in codes if re.search(r":\d\d\.0+$", key)]:  # A time, as a category.
        codes[key.rpartition(".")[0]] = codes[key]
    if {level.lower() for level in learned.levels} == {"false", "true"}:  # SQLite has no booleans.
        codes |= {"0": codes.get("false", 0), "1": codes.get("true", 1)}
    return codes


def caseless(codes: dict[str, int]) -> dict[str, int]:
    """The same for spellings in lower case, unless one would stand for two levels."""
    owners: dict[str, set[int]] = {}
    for key, code in codes.items():
        for text in lowered(key):
            owners.setdefault(text, set()).add(code)
    return {text: own.pop() for text, own in owners.items() if len(own) == 1}


def words(learned: ColumnType) -> dict[str, float]:
    """Whole cells in lower case that are numbers though they hold none, such as ``<lod``."""
    seen = (cell for cell in _seen(learned) if not re.search(r"\d", cell))
    found = _meanings([*_LIMITS, *_INFINITIES, *seen], "{}", learned)
    low, high = learned.extremes or (np.nan, np.nan)
    found = {key: {-np.inf: low, np.inf: high}.get(value, value) for key, value in found.items()}
    if learned.kind == "boolean" or (low, high) == (0, 1):
        found |= BOOLEANS
    codes = _meanings([code for code, _ in learned.labels], "{}", learned)
    for code, label in learned.labels:
        found |= dict.fromkeys(lowered(tidy(label)), codes.get(code, np.nan))
    return {key: value for key, value in found.items() if np.isfinite(value)}


def frames(learned: ColumnType) -> dict[str, float]:
    """What may stand around a number, in lower case, and the factor that it brings."""
    extremes = learned.extremes and (0.0, 0.0)
    alike = ColumnType(decimal=learned.decimal, unit=learned.unit, extremes=extremes)
    return _frames(alike, learned.shapes)


@lru_cache
def _frames(alike: ColumnType, own: tuple[str, ...] | None) -> dict[str, float]:
    """Most columns of a table have the same ones."""
    learned = replace(alike, shapes=own)
    usual = [*_SIGNED, "#-", "#%", "-#%", "+#%"]
    usual += [frame.replace("$", sign) for sign, frame in product("$€£¥", _PRICED)]
    usual += [frame for code in ("USD", "EUR", "GBP") for frame in (f"{code} #", f"#{code}")]
    usual += [f"{bound}{space}#" for bound, space in product(_BOUNDS, ("", " "))]
    usual += [f"{start}{learned.unit}" for start in ("#", "-#", "<#", ">#") if learned.unit]
    seen = [_FIRST_NUMBER.sub(NUMBER, cell, count=1) for cell in _examples(learned)]
    # The other signs and bounds go with whatever training had after its numbers.
    endings = {frame.partition(NUMBER)[2] for frame in seen if not re.search(r"\d|\)", frame)}
    usual += [f"{start}#{end}" for start, end in product(("", "-", "<", ">"), sorted(endings))]
    keys = [frame for frame in dict.fromkeys([*usual, *seen]) if frame.count(NUMBER) == 1]
    found: dict[str, float] = {}
    for space in ("", " "):  # The query sees no space after a number.
        one, two = (
            read_cells([key.replace(NUMBER, f"{digit}{space}") for key in keys], learned)
            for digit in (1, 2)
        )
        pairs = zip(keys, one, two, strict=True)
        found |= {key: float(factor) for key, factor, twice in pairs if twice == 2 * factor}
    return {text: factor for key, factor in found.items() for text in lowered(key)}


def time_words(learned: ColumnType) -> dict[str, float]:
    """The words of a duration, and how many of the column's unit each stands for."""
    seen = [word for cell in _seen(learned) for word in re.findall(r"[a-z]+", cell)]
    found = _meanings([*_TIME_WORDS.split(), *seen], "1 {}", learned)
    return found | ({"m": found["min"]} if "m" in seen else {})


def zones(learned: ColumnType) -> dict[str, float]:
    """The days that a zone's name adds to a time that has no offset. Other names add none."""
    shifts = _meanings(dates.ZONES, "1970-01-01 00:00 {}", learned)
    return {name: shift for name, shift in shifts.items() if shift}


def last_year(learned: ColumnType) -> int:
    """The latest year for which two digits stand."""
    days = read_cells([f"1 jul {year:02}" for year in range(100)], learned)
    return 1970 + int(days.max() // 365.25)


def date_layouts(learned: ColumnType) -> list[str]:
    """In the letters of ``strftime``, with a space for any separator."""
    by_order = {
        "dmy": ["d m Y", "d m y"],
        "mdy": ["m d Y", "m d y"],
        "ymd": ["y m d", "Ymd"],
        None: ["Ymd"],
    }
    named = ["Y b d", "d b Y", "d b y", "b d Y", "b d y", "b Y"]
    return ["Y m d", "Y m", *by_order[learned.date_order], *named]


DIGITS_OF = {"Y": (4, 4), "y": (2, 2), "m": (1, 2), "d": (1, 2)}
"""The fewest and most digits of each part of a date."""
