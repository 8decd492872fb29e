"""Dates and times in their usual spellings, as days since 1970."""

import polars as pl

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
SERIAL_OF_1970 = 25_569
"""A spreadsheet's number for the first day of 1970."""
ZONES = {
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "sast": 2, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10},
    **{"aedt": 11, "nzst": 12, "nzdt": 13, "brt": -3, "akst": -9, "akdt": -8, "hst": -10},
}
"""Hours ahead of UTC. A time with any other name, and no offset, is read as it is written."""
_TIME = r"(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
_CLOCK = (
    rf"(?:t|:|,? (?:at )?){_TIME} ?(?:(?<half>[ap])\.?m\.?)? ?(?<zone>[a-z]{{1,5}})? ?"
    r"(?:(?<sign>[+-])(?<zone_hour>\d\d?)(?::?(?<zone_minute>\d\d))?)?"
    r"(?: ?(?:\([^()]+\)|\[[^\]]+\]|[a-z]{3,5}|[a-z]+/[a-z_/-]+))?$"
)
_YEAR_LAST = r"^(.*[a-z]{3} \d\d?)( \d\d:\d\d:\d\d(?: \S+)?) (\d{4})$"
"""As Unix writes it: Tue Mar 5 14:07:09 UTC 2024."""
_MONTH_NAME = rf"({'|'.join(MONTHS)})(?:r?uary|t?ember|ober|ust|ch|il|e|y|t)?"
_WEEKDAY = rf"^(?:{'|'.join(WEEKDAYS)})[a-z]*,? "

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


def parse_dates(text: pl.Series, order: str, last_year: int | None = None) -> pl.Series:
    """Days since 1970 from tidy text, and null where a cell is no date.

    Two digits stand for a year of the century that ends with ``last_year``.

    >>> parse_dates(pl.Series(["1970-01-02T12:00Z", "3 Jan 1970", "04/01/70"]), "dmy").to_list()
    [1.5, 2.0, 3.0]
    """
    lower, day = text.str.to_lowercase(), pl.col("day")
    has_clock = lower.str.contains(":", literal=True).any()
    lower = lower.str.replace(_YEAR_LAST, "${1} ${3}${2}") if has_clock else lower
    days = _hyphenated(lower.str.replace(_CLOCK, "") if has_clock else lower)
    readings = [
        pl.when(day.str.contains(shape)).then(_date(day, spelling, last_year))
        for shape, spelling in (_CERTAIN | _BY_ORDER[order]).items()
    ]
    fraction = _fraction_of_day(lower) if has_clock else 0.0
    whole = days.to_frame("day").select(pl.coalesce(readings).cast(pl.Int32)).to_series()
    return whole.cast(pl.Float64) + fraction


def _date(day: pl.Expr, spelling: str, last_year: int | None) -> pl.Expr:
    date = day.str.to_date(spelling, strict=False)
    if last_year is None or "%y" not in spelling:
        return date
    centuries = (last_year - date.dt.year()) // 100
    return date.dt.offset_by((100 * centuries).cast(pl.String) + "y")


def written_years(text: pl.Series, order: str) -> tuple[list[int], list[int]]:
    """The years that are written with two digits, and those with four."""
    full = text.str.extract(r"(?:^|[^\d.+:]|\.\d\d?\.)((?:1[89]|2[01])\d\d)(?:\D|\d{4}$|$)")
    rest = text.filter(full.is_null())
    days = parse_dates(rest, order).drop_nulls().floor() if len(rest) else rest.cast(pl.Float64)
    short = days.cast(pl.Int32).cast(pl.Date).dt.year() % 100
    return short.unique().to_list(), full.drop_nulls().unique().cast(pl.Int32).to_list()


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


def _fraction_of_day(text: pl.Series) -> pl.Series:
    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half, sign = pl.col("half"), pl.col("sign")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12)
    hour += pl.when(half == "p").then(12).otherwise(0)
    offset = (part("zone_hour") * 60 + part("zone_minute")) * 60
    named = 3600 * pl.col("zone").replace_strict(ZONES, default=0, return_dtype=pl.Float64)
    zone = pl.when(sign == "-").then(-offset).when(sign == "+").then(offset).otherwise(named)
    fraction = (hour * 3600 + part("minute") * 60 + part("second") - zone) / 86_400
    return text.str.extract_groups(_CLOCK).struct.unnest().select(fraction).to_series()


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
