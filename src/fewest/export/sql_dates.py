"""Dates, times and durations from text in lower case. Databases spell their own in these ways."""

import re
from dataclasses import dataclass

from fewest.export import spellings
from fewest.export.dialects import Sql
from fewest.export.parts import DAYS_BEFORE_1970
from fewest.export.query import Query, case, looked_up
from fewest.export.sql_text import DIGITS, LETTERS, before, holds_only, leading, unsigned
from fewest.tables.values.dates import MONTHS, SERIAL_OF_1970, WEEKDAYS
from fewest.tables.values.types import ColumnType
from fewest.tables.values.units import SECONDS

_SEPARATORS = "-/., "


@dataclass(frozen=True)
class _Clock:
    """Text, parted around its ``H:MM`` or ``H:MM:SS.f``. Without one, it is all ``front``."""

    front: Sql
    is_absent: Sql
    hours: Sql
    seconds: Sql
    """Those since the full hour."""
    back: Sql

    @classmethod
    def of(cls, query: Query, text: Sql) -> "_Clock":
        dialect = query.dialect
        colon = dialect.position(text, "':'")
        start = dialect.rtrim(f"SUBSTR({text}, 1, {colon} - 1)", DIGITS)
        front = query.let("front", case([(f"{colon} > 0", start)], text))
        rest = query.let("rest", f"SUBSTR({text}, {dialect.length(front)} + 1)")
        time = query.let("time", f"REPLACE({leading(query, rest, DIGITS + ':.,')}, ',', '.')")
        back = query.let("back", f"REPLACE({dialect.ltrim(rest, DIGITS + ':., ')}, '.', '')")
        past = query.let("past", dialect.ltrim(time, DIGITS))
        hours = query.let("hours", before(query, time, past))
        minutes = query.let("minutes", f"SUBSTR({past}, 2, 2)")
        shapes = [(f"{past} LIKE ':__'", "'0'"), (f"{past} LIKE ':__:__%'", f"SUBSTR({past}, 5)")]
        seconds = query.let("seconds", case(shapes))
        return cls(
            front,
            query.let("has_time", case([(f"{colon} > 0", "1")], "0")) + " = 0",
            query.let("hours", unsigned(query, hours)),
            query.let("seconds", f"60 * {unsigned(query, minutes)} + {unsigned(query, seconds)}"),
            back,
        )


def days(query: Query, text: Sql, learned: ColumnType) -> Sql:
    """Since 1970, in UTC."""
    clock = _Clock.of(query, text)
    date = query.let("day", query.dialect.rtrim(clock.front, "at, "))
    time = case([(clock.is_absent, "0")], _time_of_day(query, clock, learned))
    # A spreadsheet's day numbers, for the years 1927 to 2119.
    serial = query.let("serial", unsigned(query, text))
    spelled = f"{_civil_days(query, _year_month_day(query, date, learned))} + {time}"
    return case([(f"{serial} BETWEEN 1e4 AND 8e4", f"{serial} - {SERIAL_OF_1970}")], spelled)


def _year_month_day(query: Query, date: Sql, learned: ColumnType) -> Sql:
    """As the number YYYYMMDD, from up to three runs of digits and the name of a month."""
    dialect = query.dialect
    names = [(f"{date} LIKE '%{name}%'", str(at)) for at, name in enumerate(MONTHS, 1)]
    month = query.let("month", case(names, "0"))
    starts = ", ".join(map(dialect.text, (*MONTHS, *WEEKDAYS)))
    rest = dialect.ltrim(date, LETTERS + _SEPARATORS)
    rest = query.let("rest", case([(f"SUBSTR({date}, 1, 3) IN ({starts})", rest)], date))
    is_bare = holds_only(query, rest, DIGITS + _SEPARATORS)
    rest, runs = query.let("rest", case([(f"{month} > 0 OR {is_bare}", rest)])), []
    for _ in range(2):
        runs.append(query.let("run", leading(query, rest, DIGITS)))
        rest = query.let("rest", dialect.ltrim(dialect.ltrim(rest, DIGITS), LETTERS + _SEPARATORS))
    runs.append(rest)
    sizes = [query.let("size", dialect.length(run)) for run in runs]
    runs[2] = query.let("run", case([(holds_only(query, rest, DIGITS), rest)]))
    numbers = [query.let("part", unsigned(query, run)) for run in runs]
    last, branches = spellings.last_year(learned), []
    for layout in spellings.date_layouts(learned):
        if layout == "Ymd":  # As a float, it ends in .0.
            branches.append((f"{sizes[0]} = 8 AND COALESCE({numbers[1]}, 0) = 0", numbers[0]))
            continue
        fields = re.findall("[Yymd]", layout)
        digits = [*(spellings.DIGITS_OF[field] for field in fields), (0, 0), (0, 0)]
        fits = [f"{month} {'>' if 'b' in layout else '='} 0"]
        fits += [
            f"{size} BETWEEN {fewest} AND {most}"
            for size, (fewest, most) in zip(sizes, digits, strict=False)
        ]
        fits += [f"{date} LIKE '____-__' OR {date} LIKE '____/__'"] * (layout == "Y m")
        parts = {"m": month, "d": "1"} | dict(zip(fields, numbers, strict=False))
        if short := parts.get("y"):
            century = last // 100 * 100
            turn = f"{short} > {last % 100}"
            parts["Y"] = f"({short} + {case([(turn, str(century - 100))], str(century))})"
        number = f"10000 * {parts['Y']} + 100 * {parts['m']} + {parts['d']}"
        branches.append((" AND ".join(f"({condition})" for condition in fits), number))
    return query.let("ymd", case(branches))


def _civil_days(query: Query, number: Sql) -> Sql:
    """NULL for a day that the calendar lacks."""
    year = query.let("year", f"FLOOR({number} / 10000)")
    month = query.let("month", f"FLOOR({number} / 100) - 100 * {year}")
    day = query.let("day", f"{number} - 100 * FLOOR({number} / 100)")

    def first_day(of: Sql) -> Sql:
        early = case([(f"{of} < 3", "1")], "0")
        y, m = query.let("y", f"{year} - {early}"), query.let("m", f"{of} - 3 + 12 * {early}")
        leaps = f"FLOOR({y} / 4) - FLOOR({y} / 100) + FLOOR({y} / 400)"
        return query.let("first", f"365 * {y} + {leaps} + FLOOR((153 * {m} + 2) / 5)")

    first, following = first_day(month), first_day(f"{month} + 1")
    exists = f"{month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {following} - {first}"
    return case([(exists, f"{first} + {day} - {DAYS_BEFORE_1970}")])


def _time_of_day(query: Query, clock: _Clock, learned: ColumnType) -> Sql:
    """In days. After the clock may come am or pm, a zone's name and an offset."""
    dialect, back = query.dialect, clock.back
    half = query.let("half", f"SUBSTR({back}, 1, 2)")
    is_halved = f"{half} IN ('am', 'pm')"
    zone = query.let("zone", case([(is_halved, f"LTRIM(SUBSTR({back}, 3))")], back))
    name = query.let("name", leading(query, zone, LETTERS))
    after = query.let("after", f"REPLACE({dialect.ltrim(zone, LETTERS + ' ')}, ':', '')")
    offset = query.let("offset", leading(query, after, DIGITS + "+-"))
    # As HHMM, from +1, +01, +530 or +0530.
    given = query.let("given", f"SUBSTR({offset}, 2)")
    scale = case([(f"{dialect.length(given)} < 3", "100"), (f"{dialect.length(given)} < 5", "1")])
    sign = looked_up(dialect, f"SUBSTR({offset}, 1, 1)", {"+": "1", "-": "-1"})
    size = query.let("size", f"{scale} * {unsigned(query, given)}")
    shifts = {word: dialect.number(shift) for word, shift in spellings.zones(learned).items()}
    minutes = f"{sign} * (40 * FLOOR({size} / 100) - {size})"
    shift = case([(f"{offset} = ''", looked_up(dialect, name, shifts, "0"))], f"{minutes} / 1440")
    hours = clock.hours
    noon = case([(f"{half} = 'pm'", "12")], "0")
    halved = f"{hours} - 12 * FLOOR({hours} / 12) + {noon}"
    seconds = f"3600 * {case([(is_halved, halved)], hours)} + {clock.seconds}"
    return query.let("time", f"({seconds}) / 86400 + {shift}")


def duration(query: Query, text: Sql, learned: ColumnType) -> Sql:
    """In the column's unit, from parts such as ``2 days``, ``1h`` and ``30min``, and a clock."""
    dialect, clock = query.dialect, _Clock.of(query, text)
    words = {word: dialect.number(size) for word, size in spellings.time_words(learned).items()}
    rest, amounts = query.let("rest", dialect.ltrim(clock.front, "-")), []
    for _ in range(4):
        digits = query.let("digits", f"REPLACE({leading(query, rest, DIGITS + '.,')}, ',', '.')")
        after = query.let("after", dialect.ltrim(rest, DIGITS + _SEPARATORS.replace("/", "")))
        word = query.let("word", leading(query, after, LETTERS))
        amount = f"{unsigned(query, digits)} * {looked_up(dialect, word, words)}"
        # A separator of thousands would be taken for a decimal mark.
        is_grouped = f"{digits} LIKE '%.___' AND {digits} NOT LIKE '0%' AND {rest} LIKE "
        is_grouped += "'%.___%'" if learned.decimal == "," else "'%,___%'"
        amounts.append(
            query.let("amount", case([(f"{rest} = ''", "0"), (is_grouped, "NULL")], amount))
        )
        rest = query.let("rest", dialect.ltrim(dialect.ltrim(after, LETTERS), " ,.+-"))
    sign = case([(f"{text} LIKE '-%'", "-1")], "1")
    # An hour before zero is "-1 days +23:00:00" to pandas, and "-01:00:00" to a database.
    own_sign = case([(f"{clock.front} LIKE '%-'", "-1")], "1")
    unit = dialect.number(SECONDS[learned.unit or "day"])
    time = f"{own_sign} * (3600 * {clock.hours} + {clock.seconds}) / {unit}"
    time = case([(clock.is_absent, "0"), (f"{text} LIKE '%:%:%' AND {clock.back} = ''", time)])
    fits = f"{rest} = '' AND NOT {holds_only(query, text, '-')}"
    return query.let("duration", case([(fits, f"{sign} * ({' + '.join(amounts)}) + {time}")]))
