"""Finds each test row's nearest training rows, for many candidates at once.

A column can only lengthen a distance. So the training rows are visited in order of their distance
in the shared columns, until that alone exceeds a candidate's k-th best.

A *key* is a distance (squared, if Euclidean) whose lowest bits are replaced by the training row's
number. Minimum and maximum then sort distances and rows together, without a branch. ``found`` is
(test rows, k + 1, candidates) and gets the smallest keys in order. The last is there to reveal a
tie, and is only sure to be right if it does tie.
"""

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel
from fewest.engines.voting_kernels import ZERO, Rule

HEAD = 24
"""So many of the closest rows are offered to all candidates together, in vector registers."""
BUCKETS = 512

inline = kernel(inline="always")


@kernel
def find_nearest(
    shared: Floats,
    shared_test: Floats,
    extras: Floats,
    extras_test: Floats,
    noise: Floats,
    rule: Rule,
    found: Floats,
) -> None:
    """Both ``shared`` are (columns, rows), and both ``extras`` are (rows, width, candidates)."""
    n_rows, _, n_candidates = extras.shape
    distances, order = np.empty(n_rows), np.empty(n_rows, np.uint32)
    buckets, ends = np.empty(n_rows, np.uint32), np.empty(BUCKETS, np.uint32)
    keys, head = np.empty((4, n_candidates)), min(max(HEAD, 4 * rule.k), n_rows) // 4 * 4
    for test in range(len(found)):
        query, nearest = extras_test[test], found[test]
        _measure(shared, shared_test[:, test], rule.is_euclidean, distances)
        scale = _order_roughly(distances, buckets, ends, order)
        _scan_head(distances, order[:head], extras, query, rule, keys, nearest)
        _scan_tails(distances, order, head, ends, scale, extras, query, noise[test], rule, nearest)


@kernel
def find_nearest_on_lines(
    columns: Floats, orders: Ints, columns_test: Floats, rule: Rule, found: Floats
) -> None:
    """For candidates of one column each, which ``orders`` sort. All three are (candidates, rows).

    The neighbours lie on both sides of the test row's place in that order.
    """
    n_rows = columns.shape[1]
    line, rows = np.empty(n_rows + 2), np.zeros(n_rows + 2, np.uint32)
    line[0], line[-1] = -1e150, 1e150
    for c in range(len(columns)):
        for place in range(n_rows):
            line[place + 1], rows[place + 1] = columns[c, orders[c, place]], orders[c, place]
        values = columns_test[c]
        lefts = _places(line, values)
        for level in range(rule.k + 1):
            for test in range(len(values)):
                left, value = lefts[test], values[test]
                right = np.uint32(left + level + 1)
                goes_left = value - line[left] < line[right] - value
                taken = np.uint32(right - goes_left * (level + 1))
                distance = ZERO + _term(line[taken] - value, rule.is_euclidean)
                found[test, level, c] = _key(distance, rows[taken], rule.row_mask)
                lefts[test] = left - goes_left


@kernel(fastmath={"contract"})
def find_nearest_without(
    columns: Floats, columns_test: Floats, noise: Floats, rule: Rule, found: Floats
) -> None:
    """For candidates that each lack one of the last columns. Both arrays are (columns, rows).

    A distance is the sum of the terms before the missing one and of those after it.
    """
    n_rows, n_candidates, is_euclidean = columns.shape[1], found.shape[2], rule.is_euclidean
    n_shared = len(columns) - n_candidates
    before, after = np.empty(n_rows), np.zeros((n_candidates, n_rows))
    for test in range(len(found)):
        _measure(columns[:n_shared], columns_test[:, test], is_euclidean, before)
        for c in range(n_candidates - 1, 0, -1):
            column, value = columns[n_shared + c], columns_test[n_shared + c, test]
            later, earlier = after[c], after[c - 1]
            for row in range(n_rows):
                earlier[row] = later[row] + _term(column[row] - value, is_euclidean)
        nearest = found[test]
        for c in range(n_candidates):
            _scan_all(before, after[c], noise[test, c], rule, nearest, c)
            column, value = columns[n_shared + c], columns_test[n_shared + c, test]
            for row in range(n_rows):
                before[row] += _term(column[row] - value, is_euclidean)


@kernel
def _scan_all(
    before: Floats, after: Floats, noise: float, rule: Rule, nearest: Floats, c: int
) -> None:
    reach = np.inf
    for level in range(len(nearest)):
        nearest[level, c] = np.inf
    for row in range(len(before)):
        distance = before[row] + after[row]
        if distance <= reach:
            key = _key(distance, row, rule.row_mask)
            for level in range(len(nearest)):
                nearest[level, c], key = _ordered(nearest[level, c], key)
            reach = nearest[rule.k - 1, c] * (1 + rule.relative_noise) + noise


@kernel
def _places(line: Floats, values: Floats) -> Ints:
    """The last place of ``line`` that is below each value: all binary searches in step."""
    places, span = np.zeros(len(values), np.uint32), len(line) - 1
    while span > 1:
        half = span // 2
        for test in range(len(values)):
            places[test] += half * (line[np.uint32(places[test] + half)] < values[test])
        span -= half
    return places


@inline
def _term(difference: float, is_euclidean: bool) -> float:
    return difference * difference if is_euclidean else abs(difference)


@inline
def _bits(number: float) -> int:
    return np.float64(number).view(np.int64)  # type: ignore[return-value]


@inline
def _key(distance: float, row: int, row_mask: int) -> float:
    return np.int64(_bits(distance) & ~row_mask | np.int64(row)).view(np.float64)


@inline
def _ordered(one: float, other: float) -> tuple[float, float]:
    """The smaller and the larger, written so that each becomes a single instruction."""
    return one if one < other else other, one if one > other else other


@kernel(fastmath={"contract"})
def _measure(columns: Floats, query: Floats, is_euclidean: bool, distances: Floats) -> None:
    for row in range(len(distances)):
        distances[row] = ZERO
    for column in range(len(columns)):
        value = query[column]
        for row in range(len(distances)):
            distances[row] += _term(columns[column, row] - value, is_euclidean)


@inline
def _bucket(distance: float, scale: tuple[int, int]) -> int:
    """The bits of a positive number grow with its logarithm, so they make even buckets."""
    lowest, shift = scale
    return min(max(_bits(distance) - lowest, 0) >> shift, BUCKETS - 1)


@kernel
def _order_roughly(distances: Floats, buckets: Ints, ends: Ints, order: Ints) -> tuple[int, int]:
    """A counting sort into buckets, where bucket ``b`` ends at ``order[ends[b]]``."""
    lowest = highest = _bits(distances[0])
    for row in range(len(distances)):
        lowest, highest = min(lowest, _bits(distances[row])), max(highest, _bits(distances[row]))
    lowest, shift = max(lowest, highest - (60 << 52)), 0
    while (highest - lowest) >> shift >= BUCKETS:
        shift += 1
    for row in range(len(distances)):
        buckets[row] = _bucket(distances[row], (lowest, shift))
    for bucket in range(BUCKETS):
        ends[bucket] = 0
    for row in range(len(distances)):
        ends[buckets[row]] += 1
    total = 0
    for bucket in range(BUCKETS):
        ends[bucket], total = total, total + ends[bucket]
    for row in range(len(distances)):
        place = ends[buckets[row]]
        ends[buckets[row]], order[place] = place + 1, row
    return lowest, shift


@kernel(fastmath={"contract"})
def _scan_head(
    distances: Floats,
    rows: Ints,
    extras: Floats,
    query: Floats,
    rule: Rule,
    keys: Floats,
    nearest: Floats,
) -> None:
    """Offer ``rows`` to every candidate, four at a time, through a sorting network."""
    n_candidates = nearest.shape[1]
    for level in range(len(nearest)):
        for c in range(n_candidates):
            nearest[level, c] = np.inf
    for start in range(0, len(rows), 4):
        _fill_keys(distances, rows, start, extras, query, rule, keys)
        for level in range(len(nearest)):
            for c in range(n_candidates):
                best, first = _ordered(nearest[level, c], keys[0, c])
                best, second = _ordered(best, keys[1, c])
                best, third = _ordered(best, keys[2, c])
                best, fourth = _ordered(best, keys[3, c])
                nearest[level, c] = best
                keys[0, c], keys[1, c], keys[2, c], keys[3, c] = first, second, third, fourth


@inline
def _fill_keys(
    distances: Floats,
    rows: Ints,
    start: int,
    extras: Floats,
    query: Floats,
    rule: Rule,
    keys: Floats,
) -> None:
    """The keys of the four rows from ``rows[start]`` on, for every candidate."""
    is_euclidean, row_mask, n_candidates = rule.is_euclidean, rule.row_mask, keys.shape[1]
    for slot in range(4):
        row = rows[start + slot]
        distance = distances[row]
        if len(query) == 1:
            for c in range(n_candidates):
                term = _term(extras[row, 0, c] - query[0, c], is_euclidean)
                keys[slot, c] = _key(distance + term, row, row_mask)
            continue
        for c in range(n_candidates):
            keys[slot, c] = distance
        for column in range(len(query)):
            for c in range(n_candidates):
                keys[slot, c] += _term(extras[row, column, c] - query[column, c], is_euclidean)
        for c in range(n_candidates):
            keys[slot, c] = _key(keys[slot, c], row, row_mask)


@kernel(fastmath={"contract"})
def _scan_tails(
    distances: Floats,
    order: Ints,
    head: int,
    ends: Ints,
    scale: tuple[int, int],
    extras: Floats,
    query: Floats,
    noise: Floats,
    rule: Rule,
    nearest: Floats,
) -> None:
    """Let each candidate go on alone, until no later row can be within reach."""
    width, is_euclidean = len(query), rule.is_euclidean
    for c in range(len(noise)):
        reach = nearest[rule.k - 1, c] * (1 + rule.relative_noise) + noise[c]
        place, stop = np.uint32(head), ends[_bucket(reach, scale)]
        value = query[0, c] if width else 0.0
        while place < stop:
            row = order[place]
            place = np.uint32(place + 1)
            distance = distances[row]
            if width == 1:
                distance += _term(extras[row, 0, c] - value, is_euclidean)
            else:
                for column in range(width):
                    distance += _term(extras[row, column, c] - query[column, c], is_euclidean)
            if distance <= reach:
                key = _key(distance, row, rule.row_mask)
                for level in range(len(nearest)):
                    nearest[level, c], key = _ordered(nearest[level, c], key)
                reach = nearest[rule.k - 1, c] * (1 + rule.relative_noise) + noise[c]
                stop = ends[_bucket(reach, scale)]
