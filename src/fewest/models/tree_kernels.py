"""Compiled loops that grow and walk trees on binned columns.

One grower serves single trees, forests and boosting. A row's ``stats`` are its pull on each
output, then its curvature for each output; a leaf's value is total pull over total curvature.
A tree is a run of nodes: ``links`` holds the column, the last bin that goes left, and the left
child, which the right child follows. A leaf has the column -1.
"""

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.compiled import kernel

_CLEARLY = 1 + 1e-10
"""Rounding must not decide between equal splits."""


@kernel(fastmath=True, error_model="numpy")
def _best_split(
    bins: Array,
    columns: Ints,
    rows: Ints,
    stats: Floats,
    total: Floats,
    least: int,
    penalty: float,
    histogram: Floats,
) -> tuple[float, int, int]:
    """The best score of splitting ``rows``, its column, and the last bin that goes left.

    ``histogram`` has a line for each bin, and one for running sums. It is left empty.
    """
    width, sums = len(total) // 2, histogram[-1]
    best, chosen, cut = 0.0, -1, 0
    for column in columns:
        for index in range(len(rows)):
            slot = np.uint64(bins[np.uint64(column), np.uint64(rows[index])])
            for channel in range(2 * width):
                histogram[slot, channel] += stats[index, channel]
            histogram[slot, 2 * width] += 1
        for at in range(len(histogram) - 1):
            if histogram[at, 2 * width] == 0:
                continue
            for channel in range(2 * width + 1):
                sums[channel] += histogram[at, channel]
                histogram[at, channel] = 0
            if least <= sums[2 * width] <= len(rows) - least:
                score = 0.0
                for output in range(width):
                    pull, curve = sums[output], sums[width + output]
                    score += pull * pull / (curve + penalty)
                    score += (total[output] - pull) ** 2 / (total[width + output] - curve + penalty)
                if score > best * _CLEARLY:
                    best, chosen, cut = score, column, at
            if sums[2 * width] == len(rows):
                break
        for channel in range(2 * width + 1):
            sums[channel] = 0
    return best, chosen, cut


@kernel(fastmath=True, error_model="numpy")
def _best_split_for_one_output(
    bins: Array,
    columns: Ints,
    rows: Ints,
    stats: Floats,
    total: Floats,
    least: int,
    penalty: float,
    histogram: Floats,
) -> tuple[float, int, int]:
    """The same, with the running sums in registers, and a division only for a new best."""
    best, chosen, cut = 0.0, -1, 0
    all_pull, all_curve, most = total[0], total[1] + penalty, float(len(rows) - least)
    for column in columns:
        for index in range(len(rows)):
            slot = np.uint64(bins[np.uint64(column), np.uint64(rows[index])])
            histogram[slot, 0] += stats[index, 0]
            histogram[slot, 1] += stats[index, 1]
            histogram[slot, 2] += 1
        pull = curve = count = 0.0
        for at in range(len(histogram) - 1):
            pull, curve = pull + histogram[at, 0], curve + histogram[at, 1]
            count += histogram[at, 2]
            histogram[at, 0] = histogram[at, 1] = histogram[at, 2] = 0
            left, right = curve + penalty, all_curve - curve
            score = pull * pull * right + (all_pull - pull) ** 2 * left
            if score > best * _CLEARLY * left * right and least <= count <= most:
                best, chosen, cut = score / (left * right), column, at
            if count == len(rows):  # A column of few values leaves most bins empty.
                break
    return best, chosen, cut


@kernel(error_model="numpy")
def _best_monotone_split(
    bins: Array,
    columns: Ints,
    rows: Ints,
    stats: Floats,
    total: Floats,
    least: int,
    penalty: float,
    histogram: Floats,
    signs: Ints,
    bounds: Floats,
) -> tuple[float, int, int, float]:
    """The same, with both sides' values within ``bounds`` and in the order of the column's sign.

    It also gives the value midway between the sides, which then bounds all below them.
    """
    best, chosen, cut, middle = 0.0, -1, 0, 0.0
    for column in columns:
        for index in range(len(rows)):
            slot = np.uint64(bins[np.uint64(column), np.uint64(rows[index])])
            histogram[slot, 0] += stats[index, 0]
            histogram[slot, 1] += stats[index, 1]
            histogram[slot, 2] += 1
        pull = curve = count = 0.0
        for at in range(len(histogram) - 1):
            pull, curve = pull + histogram[at, 0], curve + histogram[at, 1]
            count += histogram[at, 2]
            histogram[at, 0] = histogram[at, 1] = histogram[at, 2] = 0
            if least <= count <= len(rows) - least:
                left, score = _bounded(pull, curve + penalty, bounds)
                right, rest = _bounded(total[0] - pull, total[1] - curve + penalty, bounds)
                is_better = chosen < 0 or score + rest > best + abs(best) * (_CLEARLY - 1)
                if is_better and signs[column] * (right - left) >= 0:
                    best, chosen, cut, middle = score + rest, column, at, (left + right) / 2
    return best, chosen, cut, middle


@kernel(error_model="numpy")
def _bounded(pull: float, curve: float, bounds: Floats) -> tuple[float, float]:
    """A node's best value within ``bounds``, and its score."""
    value = min(max(pull / curve, bounds[0]), bounds[1])
    return value, value * (2 * pull - value * curve)


@kernel
def _partition(bins: Array, cut: int, rows: Ints, stats: Floats) -> tuple[int, int]:
    """Move the rows that go left to the front. Count them, and centre the cut in its gap."""
    n_left, first_right = 0, 255
    for index in range(len(rows)):
        at = bins[np.uint64(rows[index])]
        first_right = min(first_right, at if at > cut else 255)
        front = np.uint64(n_left)
        rows[index], rows[front] = rows[front], rows[index]
        for channel in range(stats.shape[1]):
            held = stats[index, channel]
            stats[index, channel] = stats[front, channel]
            stats[front, channel] = held
        n_left += at <= cut
    return n_left, (cut + first_right - 1) // 2


@kernel(error_model="numpy")
def grow(
    bins: Array,
    n_bins: int,
    rows: Ints,
    stats: Floats,
    depth: int,
    least: int,
    n_tried: int,
    penalty: float,
    seed: int,
    gains: Floats,
    signs: Ints,
) -> tuple[Ints, Floats]:
    """Grow one tree on ``rows``, trying ``n_tried`` random columns at each node.

    Reorders ``rows`` and their ``stats``, and adds each split's gain to its column in ``gains``.
    With one output, the tree at any depth rises or falls along each column as its sign says.
    """
    width, n_columns = stats.shape[1] // 2, len(bins)
    most = min(2 ** (depth + 1), 2 * (len(rows) // least) + 2)
    links, values = np.empty((most, 3), np.int32), np.empty((most, width))
    spans = np.zeros((most, 3), np.int64)
    spans[0, 1] = len(rows)
    histogram, total = np.zeros((n_bins + 1, 2 * width + 1)), np.empty(2 * width)
    columns, state = np.arange(n_columns), seed % 2147483646 + 1
    node, n_nodes, is_monotone = 0, 1, signs.any()
    bounds = np.empty((most, 2))
    bounds[0, 0], bounds[0, 1] = -np.inf, np.inf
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
        if is_monotone:
            values[node, 0], unsplit = _bounded(total[0], total[1] + penalty, bounds[node])
        best, column, cut, between = 0.0, -1, 0, 0.0
        if level < depth and end - start >= 2 * least:
            for place in range(n_tried):
                state = state * 48271 % 2147483647
                swap = place + state % (n_columns - place)
                columns[place], columns[swap] = columns[swap], columns[place]
            given = bins, columns[:n_tried], own_rows, own_stats, total, least, penalty, histogram
            if is_monotone:
                best, column, cut, between = _best_monotone_split(*given, signs, bounds[node])
            elif width == 1:
                best, column, cut = _best_split_for_one_output(*given)
            else:
                best, column, cut = _best_split(*given)
        links[node, 0], links[node, 1], links[node, 2] = -1, 0, n_nodes
        if column >= 0 and best > unsplit + 1e-7 * abs(unsplit):
            links[node, 0] = column
            gains[column] += best - unsplit
            n_left, links[node, 1] = _partition(bins[column], cut, own_rows, own_stats)
            middle = start + n_left
            spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, end
            spans[n_nodes, 2] = spans[n_nodes + 1, 2] = level + 1
            for side in range(2 * is_monotone):
                bounds[n_nodes + side, 0] = bounds[node, 0]
                bounds[n_nodes + side, 1] = bounds[node, 1]
                if signs[column]:
                    bounds[n_nodes + side, 1 - side if signs[column] > 0 else side] = between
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
