"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """One update. ``best`` describes the best answer so far, for people to read."""

    stage: str
    done: int = 0
    total: int | None = None
    best: str | None = None
    seconds_left: float | None = None


Callback = Callable[[Progress], object]


def duration(seconds: float) -> str:
    """A length of time in a unit that suits it.

    >>> duration(0.2), duration(95), duration(20_000)
    ('1 s', '95 s', '5.6 h')
    """
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
