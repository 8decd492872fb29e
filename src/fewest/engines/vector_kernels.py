"""The loops over rows that the logistic solver spends its time in, written to be vectorised.

They are compiled into ``logistic_kernels``. After any edit, renew the digest there.
"""

from math import factorial
from typing import Any

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel

_SERIES = tuple(1 / factorial(power) for power in range(10, -1, -1))

# Helpers are never called from Python, and compile much sooner without the means to be.
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
helper = kernel(fastmath={"contract"}, **_INNER)
summing = kernel(fastmath={"contract", "reassoc"}, **_INNER)
"""As ``helper``, for loops whose sums may be taken in any order."""


@helper
def softmax(logits: Floats, largest: Floats, total: Floats) -> None:
    """Probabilities in place of ``logits``, beside a reference class whose logit is zero."""
    largest.fill(0.0)
    for t in range(len(logits)):
        for row in range(len(total)):
            largest[row] = logits[t, row] if logits[t, row] > largest[row] else largest[row]
    for row in range(len(total)):
        total[row] = exp(-largest[row])
    for t in range(len(logits)):
        for row in range(len(total)):
            logits[t, row] = exp(logits[t, row] - largest[row])
            total[row] += logits[t, row]
    for t in range(len(logits)):
        for row in range(len(total)):
            logits[t, row] /= total[row]


@kernel(fastmath={"contract"}, forceinline=True)
def exp(x: float) -> float:
    """The exponential to 13 digits, in a form that compiles to vector instructions."""
    x = -700.0 if x < -700.0 else x
    x = 700.0 if x > 700.0 else x
    # exp(x) = 2 ** n * exp(rest), where n is x / log(2) rounded and a short series gives the last.
    # Adding this constant rounds to a whole number, and leaves it in the lowest bits.
    shifted = x * 1.4426950408889634 + 1.5 * 2.0**52
    rest, series = x - (shifted - 1.5 * 2.0**52) * 0.6931471805599453, _SERIES[0]
    for power in range(1, len(_SERIES)):
        series = series * rest + _SERIES[power]
    return series * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@summing
def combine(design: Floats, active: Ints, n_active: int, factors: Floats, out: Floats) -> None:
    """The logits of all rows, taking the active columns four at a time."""
    n_logits, n_rows = out.shape
    for t in range(n_logits):
        for row in range(n_rows):
            out[t, row] = 0.0
        for a in range(0, n_active - 3, 4):
            i, j, k, m = active[a], active[a + 1], active[a + 2], active[a + 3]
            e, f = factors[a * n_logits + t], factors[(a + 1) * n_logits + t]
            g, h = factors[(a + 2) * n_logits + t], factors[(a + 3) * n_logits + t]
            for row in range(n_rows):
                pair = e * design[i, row] + f * design[j, row]
                out[t, row] += pair + g * design[k, row] + h * design[m, row]
        for a in range(n_active // 4 * 4, n_active):
            i, e = active[a], factors[a * n_logits + t]
            for row in range(n_rows):
                out[t, row] += e * design[i, row]


@summing
def products(
    design: Floats, active: Ints, n_active: int, vector: Floats, out: Floats, first: int, gap: int
) -> None:
    """Each active column's product with ``vector``, into every ``gap``-th place of ``out``."""
    for a in range(0, n_active, 2):
        b = min(a + 1, n_active - 1)
        i, j, one, other = active[a], active[b], 0.0, 0.0
        for row in range(len(vector)):
            one += design[i, row] * vector[row]
            other += design[j, row] * vector[row]
        out[first + a * gap], out[first + b * gap] = one, other


@summing
def multiply(matrix: Floats, vector: Floats, out: Floats, size: int) -> None:
    """The product of the leading ``size`` rows and columns with ``vector``."""
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += matrix[i, j] * vector[j]
        out[i] = total


@summing
def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for place in range(len(one)):
        total += one[place] * other[place]
    return total
