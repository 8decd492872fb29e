"""Compiled loops that grow and walk trees on binned columns.

One grower serves single trees, forests and boosting. A row's ``stats`` are its pull on each
output, then its curvature for each output; a leaf's value is total pull over total curvature.
A tree is a run of nodes: ``links`` holds the column, the last bin that goes left, and the left
child, which the right child follows. A leaf has the column -1.
"""

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.compiled import kernel


@kernel(fastmath=True, error_model="numpy")
def _best_cut(
    bins: Array,
    rows: Ints,
    stats: Floats,
    total: Floats,
    least: int,
    penalty: float,
    histogram: Floats,
) -> tuple[float, int]:
    """The best score of splitting ``rows`` on one column, and the bin at which to split."""
    width = len(total) // 2
    lowest, highest = 255, 0
    for index in range(len(rows)):
        at = bins[np.uint64(rows[index])]
        lowest, highest = min(lowest, at), max(highest, at)
        slot = np.uint64(at)
        if width == 1:
            histogram[slot, 0] += stats[index, 0]
            histogram[slot, 1] += stats[index, 1]
            histogram[slot, 2] += 1
        else:
            for channel in range(2 * width):
                histogram[slot, channel] += stats[index, channel]
            histogram[slot, 2 * width] += 1
    best, cut, count, previous = -1.0, -1, 0.0, lowest
    for at in range(lowest, highest + 1):
        if histogram[at, 2 * width] == 0:
            continue
        if least <= count <= len(rows) - least:
            score = 0.0
            for output in range(width):
                pull, curve = histogram[256, output], histogram[256, width + output]
                score += pull * pull / (curve + penalty)
                score += (total[output] - pull) ** 2 / (total[width + output] - curve + penalty)
            if score > best * (1 + 1e-10):
                best, cut = score, (previous + at - 1) // 2
        count += histogram[at, 2 * width]
        previous = at
        for channel in range(2 * width + 1):
            histogram[256, channel] += histogram[at, channel]
            histogram[at, channel] = 0
    for channel in range(2 * width + 1):
        histogram[256, channel] = 0
    return best, cut


@kernel
def _partition(bins: Array, cut: int, rows: Ints, stats: Floats) -> int:
    """Move the rows that go left to the front, and count them."""
    n_left = 0
    for index in range(len(rows)):
        goes_left = bins[rows[index]] <= cut
        rows[index], rows[n_left] = rows[n_left], rows[index]
        for channel in range(stats.shape[1]):
            held = stats[index, channel]
            stats[index, channel] = stats[n_left, channel]
            stats[n_left, channel] = held
        n_left += goes_left
    return n_left


@kernel(error_model="numpy")
def grow(
    bins: Array,
    rows: Ints,
    stats: Floats,
    depth: int,
    least: int,
    n_tried: int,
    penalty: float,
    seed: int,
    gains: Floats,
) -> tuple[Ints, Floats]:
    """Grow one tree on ``rows``, trying ``n_tried`` random columns at each node.

    Reorders ``rows`` and their ``stats``, and adds each split's gain to its column in ``gains``.
    """
    width, n_columns = stats.shape[1] // 2, len(bins)
    most = min(2 ** (depth + 1), 2 * (len(rows) // least) + 2)
    links, values = np.empty((most, 3), np.int32), np.empty((most, width))
    spans = np.zeros((most, 3), np.int64)
    spans[0, 1] = len(rows)
    histogram, total = np.zeros((257, 2 * width + 1)), np.empty(2 * width)
    columns, state = np.arange(n_columns), seed % 2147483646 + 1
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, end, level = spans[node, 0], spans[node, 1], spans[node, 2]
        own_rows, own_stats = rows[start:end], stats[start:end]
        for channel in range(2 * width):
            running = 0.0
            for index in range(end - start):
                running += own_stats[index, channel]
            total[channel] = running
        unsplit = 0.0
        for output in range(width):
            values[node, output] = total[output] / (total[width + output] + penalty)
            unsplit += values[node, output] * total[output]
        best, column, cut = unsplit * (1 + 1e-7), -1, 0
        for tried in range(n_tried if level < depth and end - start >= 2 * least else 0):
            state = state * 48271 % 2147483647
            swap = tried + state % (n_columns - tried)
            columns[tried], columns[swap] = columns[swap], columns[tried]
            score, at = _best_cut(
                bins[columns[tried]], own_rows, own_stats, total, least, penalty, histogram
            )
            if score > best * (1 + 1e-10):
                best, column, cut = score, columns[tried], at
        links[node, 0], links[node, 1], links[node, 2] = column, cut, n_nodes
        if column >= 0:
            gains[column] += best - unsplit
            middle = start + _partition(bins[column], cut, own_rows, own_stats)
            spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, end
            spans[n_nodes, 2] = spans[n_nodes + 1, 2] = level + 1
            n_nodes += 2
        node += 1
    return links[:n_nodes], values[:n_nodes]


@kernel
def walk(bins: Array, links: Ints, values: Floats, roots: Ints, depth: int, sums: Floats) -> None:
    """Add to ``sums`` what the trees at ``roots`` say of each row, going ``depth`` levels down."""
    n_rows = bins.shape[1]
    reached = np.empty(min(n_rows, 4096), np.int64)
    for start in range(0, n_rows, 4096):
        count = min(4096, n_rows - start)
        for root in roots:
            for index in range(count):
                reached[index] = root
            # All rows take each step together, which spares the processor a guess at every branch.
            for _ in range(depth):
                moving = False
                for index in range(count):
                    node = np.uint64(reached[index])
                    column = links[node, 0]
                    right = (
                        bins[np.uint64(max(column, 0)), np.uint64(start + index)] > links[node, 1]
                    )
                    child = root + links[node, 2] + right
                    reached[index] = child if column >= 0 else reached[index]
                    moving |= column >= 0
                if not moving:
                    break
            for output in range(values.shape[1]):
                for index in range(count):
                    sums[start + index, output] += values[reached[index], output]
