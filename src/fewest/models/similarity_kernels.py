"""Compiled loops from squared distances to likenesses. NumPy's ``exp`` is several times slower."""

from math import factorial

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.compiled import kernel

_SERIES = tuple(1 / factorial(power) for power in range(8, -1, -1))
_FARTHEST = 50.0


@kernel(fastmath={"contract"}, inline="always")
def _decay(x: float) -> float:
    """``exp(-x)`` to 12 digits, as the 512th power of a short series, which vectorises."""
    rest, value = (x if x < _FARTHEST else _FARTHEST) / -512, _SERIES[0]
    for power in range(1, len(_SERIES)):
        value = value * rest + _SERIES[power]
    for _ in range(9):
        value *= value
    return value


@kernel(fastmath={"contract"})
def gaussian(gamma: float, distances: Floats, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = _decay(gamma * distances[at])


@kernel(fastmath={"contract"})
def matern(gamma: float, distances: Floats, out: Floats) -> None:
    for at in range(len(out)):
        # Rounding can leave a zero negative.
        radius = min(np.sqrt(3 * gamma * abs(distances[at])), _FARTHEST)
        out[at] = (1 + radius) * _decay(radius)
