"""A time limit, and how it is shared so that what follows the search also ends within it."""

import re
from dataclasses import dataclass
from numbers import Real

from fewest.core.errors import InputError

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?)(?![\d.]) ?(min|s|m|h|d|) ?"
_SHARE_FOR_CHOOSING = 0.85
"""The rest is for finishing the leader and fitting it on all rows."""
_SECONDS_TO_REPORT = 3.0


@dataclass(frozen=True)
class TimeLimit:
    """Times are by the wall clock, which workers on other machines share."""

    started: float
    seconds: float

    @property
    def choosing_ends(self) -> float:
        return self.started + _SHARE_FOR_CHOOSING * self.seconds

    @property
    def assessing_ends(self) -> float:
        return max(self.choosing_ends, self.started + self.seconds - _SECONDS_TO_REPORT)


def seconds(limit: float | str) -> float:
    """A time limit in seconds.

    >>> seconds("90"), seconds("5m"), seconds("1h30m")
    (90.0, 300.0, 5400.0)
    """
    total = float(limit) if isinstance(limit, Real) else 0.0
    if isinstance(limit, str) and re.fullmatch(f"({_PART})+", limit):
        total = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, limit))
    if not 0 < total < float("inf"):
        raise InputError(f"The time limit is {limit!r}. Give one such as 90s, 5m or 2h.")
    return total
