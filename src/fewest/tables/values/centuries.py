"""The century of years that are written with two digits."""

import datetime as dt
import re
from collections.abc import Collection

_NEAR = 10
"""So many years ahead lie appointments and due dates."""
_STEP = 3
"""Years this close to each other belong to one century."""
_BIRTH = re.compile(r"birth|born|dob|gebur|(?<![a-z])geb|naiss|naci[md]|nasc", re.IGNORECASE)


def this_year() -> int:
    return dt.date.today().year


def in_full(year: int, last_year: int) -> int:
    """
    >>> in_full(45, 2030), in_full(24, 2030)
    (1945, 2024)
    """
    return last_year - (last_year - year) % 100


def last_year(short: Collection[int], full: Collection[int], name: str, now: int) -> int:
    """The latest year for which two digits stand, in a column that holds these years.

    They lie in the past, unless they run on without a break into the next few years. The window
    leaves room at both ends, for the dates of later files.

    >>> last_year(range(40, 100), (), "born", 2026), last_year(range(20, 29), (), "due", 2026)
    (2019, 2038)
    """
    end = _end_of_the_past(set(short), name, now)
    years = [*(in_full(year, end) for year in short), *(y for y in full if y < now + 70)]
    if not years:
        return now
    low, high = min(years), max(years)
    wanted = min(high + max(99 - (high - low), 0) // 2, max(now, high + _NEAR))
    placed = [in_full(year, end) for year in short] or [wanted]
    return min(max(wanted, *placed), min(placed) + 99)


def _end_of_the_past(short: set[int], name: str, now: int) -> int:
    """This year, unless that would put neighbouring years a century apart."""
    first, last = _reach(short, now + 1, -1), _reach(short, now, 1)
    if first > now or last == now or last - first >= 100 - _STEP:
        return now
    return last if last <= now + _NEAR and not _BIRTH.search(name) else first - 1


def _reach(short: set[int], year: int, direction: int) -> int:
    """How far the years run on from this one, in small steps and for a century at most."""
    start = year
    for candidate in range(start + direction, start + 100 * direction, direction):
        if abs(candidate - year) > _STEP:
            break
        if candidate % 100 in short:
            year = candidate
    return year
