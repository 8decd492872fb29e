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
