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
    places = np.empty(X.shape[1], np.int64)
    for column in range(len(X)):
        values, own, left = X[column], edges[column], edges.shape[1] + 1
        places[:] = 0
        while left > 1:
            half = left // 2
            for row in range(len(values)):
                # A mask: a product is compiled to a branch, which is ten times slower.
                places[row] += half & -np.int64(
                    own[np.uint64(places[row] + half - 1)] < values[row]
                )
            left -= half
        for row in range(len(values)):
            bins[column, row] = places[row]


@kernel
def _roundest(values: Floats, low: float, high: float) -> float:
    """The number with the fewest digits above ``low`` and up to ``high``, near their middle."""
    if low < 0 <= high:
        return 0.0
    first = int(np.floor(np.log10(max(abs(low), abs(high)))))
    for exponent in range(first, max(first - 15, -300), -1):
        for digit in (10, 5):
            power = 10.0 ** float(abs(exponent - 1))
            step = digit * power if exponent > 0 else digit / power
            middle = np.round((low / 2 + high / 2) / step)
            for count in (middle, middle + 1, middle - 1):
                edge = count * digit * power if exponent > 0 else count * digit / power
                if low < edge <= high:
                    # In single precision 0.7 lies just below 0.7, and a reader would misplace it.
                    below = values[np.searchsorted(values, edge) - 1]
                    if edge == np.floor(edge) or edge - below > 1e-6 * abs(edge):
                        return edge
    return high


@kernel
def place_round_edges(ordered: Floats, least: int, edges: Floats) -> None:
    """The roundest number in each of several spans of equal counts, with ``least`` values
    beyond the outer ones. A value that fills a span gets a bin of its own. NaN sorts last."""
    n_spans = edges.shape[1]
    for column in range(len(ordered)):
        values = ordered[column, : np.count_nonzero(~np.isnan(ordered[column]))]
        if len(values) < 2 * least:
            continue
        reach, placed = len(values) - 2 * least + 1, 0
        ends = values[least - 1 + np.arange(n_spans + 1) * reach // n_spans]
        for span in range(n_spans):
            low, high = ends[span], ends[span + 1]
            if low == high:
                continue
            if low == (ends[span - 1] if span else values[0]):
                high = values[np.searchsorted(values, low, side="right")]
            elif high == (ends[span + 2] if span + 1 < n_spans else values[-1]):
                low = values[np.searchsorted(values, high) - 1]
            edges[column, placed] = _roundest(values, low, high)
            placed += 1


@kernel
def mean_ranks(columns: Floats, order: Array) -> Floats:
    """Each value's rank within its column, given the sorting ``order``. Ties share their mean."""
    ranks = np.empty(columns.shape)
    for column in range(len(columns)):
        values, places, start = columns[column], order[column], 0
        for end in range(1, len(places) + 1):
            if end == len(places) or values[places[end]] != values[places[start]]:
                for at in range(start, end):
                    ranks[column, places[at]] = (start + end - 1) / 2
                start = end
    return ranks
