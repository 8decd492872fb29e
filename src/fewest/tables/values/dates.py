"""Dates and times in their usual spellings, as days since 1970."""

import polars as pl

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?:t|,? )(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)
_MONTH_NAME = rf"({'|'.join(_MONTHS)})(?:r?uary|t?ember|ober|ust|ch|il|e|y|t)?"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "

# Each shape has the format that reads it, once every separator is a hyphen.
_CERTAIN = {
    r"^\d{4}-\d\d?-\d\d?$": "%Y-%m-%d",
    r"^\d{4}-[a-z]{3}-\d\d?$": "%Y-%b-%d",
    r"^\d\d?-[a-z]{3}-\d{4}$": "%d-%b-%Y",
    r"^\d\d?-[a-z]{3}-\d\d$": "%d-%b-%y",
    r"^[a-z]{3}-\d\d?-\d{4}$": "%b-%d-%Y",
    r"^[a-z]{3}-\d\d?-\d\d$": "%b-%d-%y",
}
_LONG, _SHORT = r"^\d\d?-\d\d?-\d{4}$", r"^\d\d?-\d\d?-\d\d$"
_BY_ORDER = {
    "dmy": {_LONG: "%d-%m-%Y", _SHORT: "%d-%m-%y"},
    "mdy": {_LONG: "%m-%d-%Y", _SHORT: "%m-%d-%y"},
    "ymd": {_SHORT: "%y-%m-%d", r"^\d{8}$": "%Y%m%d"},
}
_MICROSECONDS_A_DAY = 86_400e6


def parse_dates(text: pl.Series, order: str) -> pl.Series:
    """Days since 1970 from tidy text, and null where a cell is no date.

    >>> parse_dates(pl.Series(["1970-01-02T12:00Z", "3 Jan 1970", "04/01/70"]), "dmy").to_list()
    [1.5, 2.0, 3.0]
    """
    lower = text.str.to_lowercase()
    parts = pl.DataFrame({"day": _hyphenated(lower.str.replace(_CLOCK, "")), "all": lower})
    day = pl.col("day")
    readings = [
        pl.when(day.str.contains(shape)).then(day.str.to_date(spelling, strict=False))
        for shape, spelling in (_CERTAIN | _BY_ORDER[order]).items()
    ]
    days = pl.coalesce(readings).cast(pl.Int32) + _fraction_of_day(pl.col("all"))
    return parts.select(days).to_series()


def _hyphenated(day: pl.Series) -> pl.Series:
    return (
        day.str.replace(_WEEKDAY, "")
        .str.replace(r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$", "a version number")
        .str.replace(r"^(\d{4})[-/](\d\d)$", "${1}-${2}-1")
        .str.replace(_MONTH_NAME, "${1}")
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace_all(r"[-/., ]+", "-")
        .str.replace(r"^(\d\d)([a-z]{3})(\d{4})$", "${1}-${2}-${3}")
        .str.replace(r"^([a-z]{3}-\d{4})$", "1-${1}")
    )


def _fraction_of_day(text: pl.Expr) -> pl.Expr:
    clock = text.str.extract_groups(_CLOCK).struct

    def part(name: str) -> pl.Expr:
        return clock.field(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half = clock.field("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12)
    hour += pl.when(half == "pm").then(12).otherwise(0)
    zone = (part("zone_hour") * 60 + part("zone_minute")) * 60
    zone = pl.when(clock.field("sign") == "-").then(-zone).otherwise(zone)
    return (hour * 3600 + part("minute") * 60 + part("second") - zone) / 86_400


def likely_orders(text: pl.Series) -> list[str]:
    """The orders that read the most cells: one, unless the cells leave a real doubt."""
    day_first, month_first = parse_dates(text, "dmy"), parse_dates(text, "mdy")
    if day_first.count() != month_first.count():
        return ["dmy" if day_first.count() > month_first.count() else "mdy"]
    if day_first.equals(month_first) or text.str.contains(r"^\d\d?\.\d\d?\.").all():
        return ["dmy"]
    return ["dmy", "mdy"]


def shows_order(text: pl.Series) -> bool:
    """Whether any cell has both day and month in digits ahead of the year."""
    return bool(text.str.contains(r"^\d\d?[-/. ]+\d\d?[-/. ]").any())


def temporal_days(column: pl.Series) -> pl.Series:
    """A column of dates, times or durations, in days."""
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / _MICROSECONDS_A_DAY
    if column.dtype == pl.Time:
        return column.cast(pl.Int64) / (1000 * _MICROSECONDS_A_DAY)
    return column.dt.epoch("us") / _MICROSECONDS_A_DAY
