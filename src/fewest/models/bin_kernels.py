"""Compiled loops that cut columns into the bins on which trees split. A line is a column."""

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.core.compiled import kernel


@kernel
def place_edges(ordered: Floats, edges: Floats) -> None:
    """Edges midway between sorted values: one bin a value, or else bins of about equal counts."""
    n_values, n_edges = ordered.shape[1], edges.shape[1]
    steps = np.empty(n_values, np.int64)
    for column in range(len(ordered)):
        values, n_steps = ordered[column], 0
        # No edge lies where rounding decides: between near twins, or just on a midpoint.
        usual = values[-1 - n_values // 4] - values[n_values // 4]
        for at in range(n_values - 1):
            steps[n_steps] = at
            n_steps += values[at + 1] - values[at] > 1e-9 * usual
        placed = passed = 0
        for index in range(n_steps):
            at, before = steps[index], passed
            while passed < n_edges and (passed + 1) * n_values // (n_edges + 1) <= at:
                passed += 1
            if n_steps <= n_edges or passed > before or (index == n_steps - 1 and passed < n_edges):
                edges[column, placed] = values[at] + 0.5001 * (values[at + 1] - values[at])
                placed += 1


@kernel
def find_bins(X: Floats, edges: Floats, bins: Array) -> None:
    """How many edges lie below each value, by a bisection that all rows take in step."""
    for column in range(len(X)):
        values, own, found = X[column], edges[column], bins[column]
        found[:] = 0
        left = len(own) + 1
        while left > 1:
            half = left // 2
            for row in range(len(values)):
                found[row] += half * (own[np.uint64(found[row] + half - 1)] < values[row])
            left -= half
