"""Numbers with a unit: durations such as 306 days or 1h 30min, and amounts such as 5.2 mg/L."""

import re
from collections.abc import Callable

import polars as pl

SECONDS = {
    "year": 365.25 * 86_400,
    "month": 365.25 * 86_400 / 12,
    "week": 7 * 86_400.0,
    "day": 86_400.0,
    "hour": 3600.0,
    "minute": 60.0,
    "second": 1.0,
}
_WORDS = {
    "year": "year|yr|y",
    "month": "month|mon|mth|mo",
    "week": "week|wk|w",
    "day": "day|d",
    "hour": "hour|hr|h",
    "minute": "minute|min",
    "second": "second|sec| s",  # Without the space, 20s is an age band.
}
_NUMBER = r"\d[\d.,]*(?:e[+-]?\d+)?|[.,]\d+"
_PARTS = "".join(
    rf"(?:(?<{unit}>{_NUMBER})[ -]?(?:{words})(?:s|\(s\))?\.?,? ?(?:and )?)?"
    for unit, words in _WORDS.items()
)
_CLOCK = r"(?:(?<plus>\+)?(?<h>\d+):(?<m>[0-5]\d):(?<s>[0-5]\d(?:\.\d+)?))?"
_DURATION = rf"^(?<minus>-)?{_PARTS}{_CLOCK}$"

_ISO = r"^p(?:(?:0|[1-9]\d*)[ymwd])*(?:t(?:[\d.]+[hms])+)?$"

_PREFIXED = "[kmcdnpfuµμ]?(?:g|l|m|mol|eq|iu|u)[23²³]?|[kmµμ]?(?:pa|hz|wh|cal|bar)|[km][wvajbs]"
_OTHER = "°[cf]|mmhg|bpm|rpm|ppm|ppb|lbs?|oz|ft|inch(?:es)?|mi(?:les)?|mph|gb|db|cells|copies"
_MEASURE = rf"(?:{_PREFIXED}|{_OTHER})(?:/[\w.µμ^²³]+)*"
_AMOUNT = rf"^([+-]?(?:{_NUMBER})) ?({_MEASURE})$"
_TIMES = "|".join(_WORDS.values()).replace(" ", "")
_HEADING = re.compile(
    rf"[(\[].*[)\]]|{_MEASURE}|(?:{_TIMES})s?(?:/\w+)?|[%‰$€£¥°]\S*|usd|eur|gbp|chf|[ckvn]|in"
    r"|units?|counts?|points?|score|percent|ratio|a\.?u\.?|yyyy\S*|(?:dd|mm)\S+yy|y(?:es)?/no?"
    r"|text|string|number|numeric|integer|float|date|category"
)


def is_unit(cell: str) -> bool:
    """Whether folded text is what a row of units holds.

    >>> [is_unit(cell) for cell in ("mg/dl", "[years]", "kg", "pending", "<0.1")]
    [True, True, True, False, False]
    """
    return bool(_HEADING.fullmatch(cell))


def common_unit(text: pl.Series) -> str | None:
    """The unit of most of these cells. Durations in several are counted in days, or the smallest.

    >>> common_unit(pl.Series(["2 years", "18 months"])), common_unit(pl.Series(["5 mg/L", "7"]))
    ('month', 'mg/l')
    """
    lower = text.str.to_lowercase()
    if (measures := lower.str.extract(_AMOUNT, 2).drop_nulls()).len() >= max(len(text) / 2, 1):
        return measures.mode().sort()[0]
    if (is_duration := _spaced(lower).str.contains(_DURATION)).sum() < max(len(text) / 2, 1):
        return None
    parts = _duration_parts(lower.filter(is_duration))
    used = [unit for unit in SECONDS if parts[unit].count()]
    return "day" if "day" in used or not used else used[-1]


def parse_amounts(text: pl.Series, unit: str, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """How many of ``unit`` each cell holds, or null. ``parse`` reads the bare numbers.

    >>> cells = pl.Series(["306 days", "2 weeks", "1 day, 12:00:00", "5 kg"])
    >>> parse_amounts(cells, "day", lambda digits: digits.cast(float)).to_list()
    [306.0, 14.0, 1.5, None]
    """
    lower = text.str.to_lowercase()
    if unit not in SECONDS:
        is_other = (lower.str.extract(_AMOUNT, 2) != unit).fill_null(True)
        return parse(lower.str.extract(_AMOUNT, 1).set(is_other, None))
    parts = _duration_parts(lower)
    hours, minutes, seconds = (parts[name].cast(pl.Float64) for name in "hms")
    clock = (3600 * hours + 60 * minutes + seconds) / SECONDS[unit]
    total = pl.repeat(0.0, len(text), eager=True)
    is_read = clock.is_not_null()
    for name in (name for name in SECONDS if parts[name].count()):
        amounts = parse(parts[name]) * (SECONDS[name] / SECONDS[unit])
        total += amounts.zip_with(parts[name].is_not_null(), pl.Series([0.0]))
        is_read |= parts[name].is_not_null()
    sign = 1 - 2 * parts["minus"].is_not_null().cast(pl.Float64)
    # pandas and Python write an hour before zero as "-1 days +23:00:00" and "-1 day, 23:00:00".
    clock_sign = sign.set(parts["day"].is_not_null(), 1.0)
    return (sign * total + clock_sign * clock.fill_null(0)).set(~is_read, None)


def without_unit(text: pl.Series) -> pl.Series:
    """The first number of each cell that has a unit."""
    return text.str.replace(rf"^([+-]?(?:{_NUMBER})) ?[\p{{L}}°].*$", "${1}")


def without_measure(text: pl.Series) -> pl.Series:
    return text.str.replace(f"(?i){_AMOUNT}", "${1}")


def _duration_parts(lower: pl.Series) -> pl.DataFrame:
    return _spaced(lower).str.extract_groups(_DURATION).struct.unnest()


def _from_iso(lower: pl.Series) -> pl.Series:
    """In P1Y2M3DT4H5M, the first M is months and the second minutes."""
    months = lower.str.replace(r"^p((?:\d+y)?\d+)m", "p${1}mo").str.replace(r"(t.*\d)m", "${1}min")
    return months.str.replace(r"s$", "sec").str.replace("t", " ").str.strip_chars("p ")


def _spaced(lower: pl.Series) -> pl.Series:
    """Beside other parts, as in 1h 5m 3s, a lone m is minutes and not metres."""
    if lower.str.contains(_ISO).any():
        lower = lower.zip_with(~lower.str.contains(_ISO).fill_null(False), _from_iso(lower))
    minutes = (
        lower.str.strip_suffix(" old")
        .str.replace(r"([hd] ?\d+)m\b", "${1}min")
        .str.replace(r"m( ?\d+s)$", "min${1}")
    )
    return minutes.str.replace(r"([a-z] ?[\d.]+)s$", "${1} s").replace("", None)
