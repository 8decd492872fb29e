"""Compiled loops of kernel models. NumPy's ``exp`` is several times slower than the one here."""

from math import factorial

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.compiled import kernel

_SERIES = tuple(1 / factorial(power) for power in range(8, -1, -1))
_SHORT_SERIES = tuple(map(np.float32, _SERIES[2:]))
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
def rough_gaussian(products: Array, lengths: Array, others: Array) -> None:
    """In place and in single precision, ``exp(products - lengths[:, None] - others)``."""
    farthest, step = np.float32(-30), np.float32(1 / 32)  # Less would be denormal when squared.
    for row in range(len(products)):
        own, length = products[row], lengths[row]
        for at in range(len(own)):
            exponent = own[at] - length - others[at]
            rest, value = (exponent if exponent > farthest else farthest) * step, _SHORT_SERIES[0]
            for power in range(1, len(_SHORT_SERIES)):
                value = value * rest + _SHORT_SERIES[power]
            for _ in range(5):
                value *= value
            own[at] = value


@kernel(fastmath={"contract"})
def matern(gamma: float, distances: Floats, out: Floats) -> None:
    for at in range(len(out)):
        # Rounding can leave a zero negative.
        radius = min(np.sqrt(3 * gamma * abs(distances[at])), _FARTHEST)
        out[at] = (1 + radius) * _decay(radius)


@kernel(fastmath=True)
def cells_of(X: Floats, count: int) -> Ints:
    """Each row's cell, of ``count`` with equally many rows, made by halving the longest axis."""
    order, found, n_done = np.arange(len(X)), np.empty(len(X), np.int64), 0
    cells, places = [(0, len(X), count)], np.empty(len(X))
    while cells:
        start, end, share = cells.pop()
        if share == 1:
            found[order[start:end]], n_done = n_done, n_done + 1
            continue
        centre, axis = np.zeros(X.shape[1]), np.zeros(X.shape[1])
        for at in range(start, end):
            for column in range(X.shape[1]):
                centre[column] += X[order[at], column] / (end - start)
        for step in range(3):  # From the farthest row, by steps of the power method.
            for at in range(start, end):
                place = 0.0
                for column in range(X.shape[1]):
                    offset = X[order[at], column] - centre[column]
                    place += offset * (axis[column] if step else offset)
                places[at] = place
            farthest = start + places[start:end].argmax()
            axis[:] = 0
            for at in range(start, end):
                pull = places[at] if step else 1.0 * (at == farthest)
                for column in range(X.shape[1]):
                    axis[column] += pull * (X[order[at], column] - centre[column])
        order[start:end] = order[start:end][places[start:end].argsort()]
        middle = start + (end - start) * (share // 2) // share
        cells.append((start, middle, share // 2))
        cells.append((middle, end, share - share // 2))
    return found
