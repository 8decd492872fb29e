"""Finds each test row's nearest training rows for many candidates at once, and lets them vote.

A column can only lengthen a distance. So the training rows are visited in order of their distance
in the shared columns, until that alone exceeds a candidate's k-th best.

A *key* is a distance (squared, if Euclidean) whose lowest bits are replaced by the training row's
number. Minimum and maximum then sort distances and rows together, without a branch. ``nearest``
holds the k + 1 smallest keys of each candidate, in order: the last one reveals a tie.
"""

from typing import NamedTuple

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.compiled import kernel

HEAD = 32
"""So many of the closest rows are offered to all candidates together, in vector registers."""
BUCKETS = 512
ZERO = 2.0**-900
"""Stands for a distance of zero, whose key would be a subnormal number."""

inline = kernel(inline="always")


class Rule(NamedTuple):
    """How neighbours are found and heard.

    Two distances tie when they differ by ``relative_noise`` of their size, plus ``absolute_noise``
    of the test row's distance from the origin.
    """

    k: int
    n_classes: int
    wants_label: bool
    by_distance: bool
    is_euclidean: bool
    row_mask: int
    relative_noise: float
    absolute_noise: float


@kernel(error_model="numpy")
def vote(
    shared: Floats,
    shared_test: Floats,
    extras: Floats,
    extras_test: Floats,
    target: Floats,
    rule: Rule,
    out: Floats,
) -> None:
    """Fill ``out`` (test rows, candidates, outputs), with NaN where a tie decides.

    ``shared`` is (columns, training rows), ``shared_test`` is (test rows, columns), and both
    ``extras`` are (rows, width, candidates).
    """
    n_rows, _, n_candidates = extras.shape
    distances, order = np.empty(n_rows), np.empty(n_rows, np.uint32)
    buckets, ends = np.empty(n_rows, np.uint32), np.empty(BUCKETS + 1, np.uint32)
    nearest, keys = np.empty((rule.k + 1, n_candidates)), np.empty((4, n_candidates))
    noise, doubted = np.empty(n_candidates), np.zeros(n_candidates, np.bool_)
    stops, tallies = np.empty(n_candidates, np.intp), np.empty((2, max(rule.n_classes, 1)))
    head = min(max(HEAD, 4 * rule.k), n_rows) // 4 * 4
    for test in range(len(out)):
        query, answers = extras_test[test], out[test]
        _measure(shared, shared_test[test], rule.is_euclidean, distances)
        _measure_noise(shared_test[test], query, rule, noise)
        scale = _order_roughly(distances, buckets, ends, order)
        _scan_head(distances, order[:head], extras, query, rule, keys, nearest)
        _scan_tails(distances, order, head, ends, scale, extras, query, noise, rule, nearest, stops)
        _count_votes(nearest, target, noise, rule, tallies[0], answers)
        for c in range(n_candidates):
            if _has_tie(nearest, c, noise[c], rule):
                rows = order[: 0 if doubted[c] else stops[c]]
                lengths = _lengths(distances, rows, extras, query, c, rule.is_euclidean)
                _settle_tie(lengths, rows, target, nearest, c, noise, rule, tallies, doubted, answers)


@kernel(error_model="numpy")
def vote_on_lines(
    columns: Floats, orders: Ints, columns_test: Floats, target: Floats, rule: Rule, out: Floats
) -> None:
    """As ``vote``, for candidates of one column each, which ``orders`` sort.

    All three are (candidates, rows). The neighbours lie on both sides of the test row's place.
    """
    n_test, n_rows = len(out), columns.shape[1]
    nearest, noise = np.empty((rule.k + 1, n_test)), np.empty(n_test)
    tallies, answers = np.empty((2, max(rule.n_classes, 1))), np.empty((n_test, out.shape[2]))
    line, rows = np.empty(n_rows + 2), np.zeros(n_rows + 2, np.uint32)
    line[0], line[-1] = -1e150, 1e150
    for c in range(len(columns)):
        for place in range(n_rows):
            line[place + 1], rows[place + 1] = columns[c, orders[c, place]], orders[c, place]
        values, doubted = columns_test[c], np.zeros(n_test, np.bool_)
        places = _places(line, values)
        _walk_outwards(line, rows, values, places, rule, nearest)
        for test in range(n_test):
            noise[test] = rule.absolute_noise * _term(values[test], rule.is_euclidean)
        _count_votes(nearest, target, noise, rule, tallies[0], answers)
        is_lost = False
        for test in range(n_test):
            if _has_tie(nearest, test, noise[test], rule):
                reach = -1.0 if is_lost else _reach(nearest, test, noise[test], rule)
                start, lengths = _within(line, places[test], values[test], reach, rule.is_euclidean)
                doubted[test], near = is_lost, rows[start : start + len(lengths)]
                _settle_tie(lengths, near, target, nearest, test, noise, rule, tallies, doubted, answers)
                is_lost = doubted[test]
            for output in range(out.shape[2]):
                out[test, c, output] = answers[test, output]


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
    return one if one < other else other, one if one > other else other  # noqa: FURB136


@inline
def _reach(nearest: Floats, c: int, noise: float, rule: Rule) -> float:
    """The largest distance that still ties with the k-th neighbour's."""
    return nearest[rule.k - 1, c] * (1 + rule.relative_noise) + noise


@inline
def _has_tie(nearest: Floats, c: int, noise: float, rule: Rule) -> bool:
    return nearest[rule.k, c] <= _reach(nearest, c, noise, rule)


@kernel(fastmath={"contract"})
def _measure(columns: Floats, query: Floats, is_euclidean: bool, distances: Floats) -> None:
    for row in range(len(distances)):
        distances[row] = ZERO
    for column in range(len(columns)):
        value = query[column]
        for row in range(len(distances)):
            distances[row] += _term(columns[column, row] - value, is_euclidean)


@kernel
def _measure_noise(shared_query: Floats, query: Floats, rule: Rule, noise: Floats) -> None:
    size = 0.0
    for column in range(len(shared_query)):
        size += _term(shared_query[column], rule.is_euclidean)
    for c in range(len(noise)):
        noise[c] = rule.absolute_noise * size
    for column in range(len(query)):
        for c in range(len(noise)):
            noise[c] += rule.absolute_noise * _term(query[column, c], rule.is_euclidean)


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
        for slot in range(4):
            _fill_keys(distances, rows[start + slot], extras, query, rule, keys, slot)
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
    distances: Floats, row: int, extras: Floats, query: Floats, rule: Rule, keys: Floats, slot: int
) -> None:
    distance, n_candidates = distances[row], keys.shape[1]
    if len(query) == 1:
        for c in range(n_candidates):
            term = _term(extras[row, 0, c] - query[0, c], rule.is_euclidean)
            keys[slot, c] = _key(distance + term, row, rule.row_mask)
    else:
        for c in range(n_candidates):
            keys[slot, c] = distance
        for column in range(len(query)):
            for c in range(n_candidates):
                keys[slot, c] += _term(extras[row, column, c] - query[column, c], rule.is_euclidean)
        for c in range(n_candidates):
            keys[slot, c] = _key(keys[slot, c], row, rule.row_mask)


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
    stops: Ints,
) -> None:
    """Let each candidate go on alone, until no later row can be within reach."""
    width, is_euclidean = len(query), rule.is_euclidean
    for c in range(len(stops)):
        reach = _reach(nearest, c, noise[c], rule)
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
                reach = _reach(nearest, c, noise[c], rule)
                stop = ends[_bucket(reach, scale)]
        stops[c] = stop


@kernel
def _places(line: Floats, values: Floats) -> Ints:
    """The last place of ``line`` that is below each value: all binary searches in step."""
    places, span = np.zeros(len(values), np.uint32), len(line) - 1
    while span > 1:
        half = np.uint32(span // 2)
        for test in range(len(values)):
            places[test] += half * (line[places[test] + half] < values[test])
        span -= half
    return places


@kernel
def _walk_outwards(
    line: Floats, rows: Ints, values: Floats, places: Ints, rule: Rule, nearest: Floats
) -> None:
    lefts = places.copy()
    for level in range(len(nearest)):
        for test in range(len(values)):
            left, value = lefts[test], values[test]
            right = np.uint32(left + level + 1)
            goes_left = value - line[left] < line[right] - value
            place = np.uint32(right - goes_left * (level + 1))
            distance = ZERO + _term(line[place] - value, rule.is_euclidean)
            nearest[level, test] = _key(distance, rows[place], rule.row_mask)
            lefts[test] = left - goes_left


@kernel
def _within(
    line: Floats, place: int, value: float, reach: float, is_euclidean: bool
) -> tuple[int, Floats]:
    """Where the stretch of ``line`` within ``reach`` starts, and its distances."""
    start = stop = np.intp(place) + 1
    while start > 1 and _term(line[start - 1] - value, is_euclidean) <= reach:
        start -= 1
    while stop < len(line) - 1 and _term(line[stop] - value, is_euclidean) <= reach:
        stop += 1
    lengths = np.empty(stop - start)
    for step in range(len(lengths)):
        lengths[step] = ZERO + _term(line[start + step] - value, is_euclidean)
    return start, lengths


@kernel
def _lengths(
    distances: Floats, rows: Ints, extras: Floats, query: Floats, c: int, is_euclidean: bool
) -> Floats:
    lengths = np.empty(len(rows))
    for step, row in enumerate(rows):
        lengths[step] = distances[row]
        for column in range(len(query)):
            lengths[step] += _term(extras[row, column, c] - query[column, c], is_euclidean)
    return lengths


@inline
def _weight(distance: float, closest: float, rule: Rule) -> float:
    """A neighbour's say. By distance, rows that coincide with the test row silence all others."""
    if not rule.by_distance:
        return 1.0
    if closest < 2 * ZERO:
        return 1.0 if distance < 2 * ZERO else 0.0
    return 1 / (np.sqrt(distance) if rule.is_euclidean else distance)


@kernel(error_model="numpy")
def _count_votes(
    nearest: Floats, target: Floats, noise: Floats, rule: Rule, votes: Floats, answers: Floats
) -> None:
    for c in range(nearest.shape[1]):
        for code in range(len(votes)):
            votes[code] = 0.0
        total = value = 0.0
        for level in range(rule.k):
            weight = _weight(nearest[level, c], nearest[0, c], rule)
            heard = target[np.uint32(_bits(nearest[level, c]) & rule.row_mask)]
            total += weight
            value += weight * heard
            if rule.n_classes > 2 or (rule.n_classes and not rule.wants_label):
                votes[np.uint32(heard)] += weight
        if rule.n_classes == 0:
            answers[c, 0] = value / total
        elif rule.wants_label:
            if rule.n_classes == 2:
                votes[0], votes[1] = total - value, value
            answers[c, 0] = _winner(votes, rule.relative_noise * total * rule.by_distance)
        else:
            for code in range(rule.n_classes):
                answers[c, code] = votes[code] / total
        if rule.by_distance and nearest[0, c] < 1e7 * noise[c]:
            answers[c, 0] = answers[c, -1] = np.nan


@inline
def _winner(votes: Floats, margin: float) -> float:
    """The first class with the most votes, or NaN if it leads by less than ``margin``."""
    winner, best, second = 0, votes[0], -1.0
    for code in range(1, len(votes)):
        winner = code if votes[code] > best else winner
        beaten, best = _ordered(best, votes[code])
        second = _ordered(second, beaten)[1]
    return np.nan if best - second < margin else winner


@kernel(error_model="numpy")
def _settle_tie(
    lengths: Floats,
    rows: Ints,
    target: Floats,
    nearest: Floats,
    c: int,
    noise: Floats,
    rule: Rule,
    tallies: Floats,
    doubted: Bools,
    answers: Floats,
) -> None:
    """Withdraw an answer if another choice among the tied rows would change it.

    A candidate that is ``doubted`` needs scikit-learn's opinion anyway, so its ties go unexamined.
    """
    answer = answers[c, 0]
    if not doubted[c] and not np.isnan(answer):
        last, reach = nearest[rule.k - 1, c], _reach(nearest, c, noise[c], rule)
        band = (last - (reach - last), reach)
        weight = _weight(last, nearest[0, c], rule)
        if weight == 0 or _tied_rows_agree(lengths, rows, target, band):
            return
        if rule.wants_label:
            seats = _tally(lengths, rows, target, band, nearest[0, c], rule, tallies)
            if _always_wins(int(answer), tallies, seats, weight, rule):
                return
    doubted[c] = True
    answers[c, 0] = answers[c, -1] = np.nan


@kernel
def _tied_rows_agree(
    lengths: Floats, rows: Ints, target: Floats, band: tuple[float, float]
) -> bool:
    lowest, highest = np.inf, -np.inf
    for step, row in enumerate(rows):
        if band[0] <= lengths[step] <= band[1]:
            lowest, highest = min(lowest, target[row]), max(highest, target[row])
    return lowest == highest


@kernel(error_model="numpy")
def _tally(
    lengths: Floats,
    rows: Ints,
    target: Floats,
    band: tuple[float, float],
    closest: float,
    rule: Rule,
    tallies: Floats,
) -> int:
    """Count each class's sure votes and its tied rows. Returns the seats left for tied rows."""
    for code in range(rule.n_classes):
        tallies[0, code] = tallies[1, code] = 0.0
    seats = rule.k
    for step, row in enumerate(rows):
        if lengths[step] < band[0]:
            tallies[0, int(target[row])] += _weight(lengths[step], closest, rule)
            seats -= 1
        elif lengths[step] <= band[1]:
            tallies[1, int(target[row])] += 1
    return seats


@kernel
def _always_wins(winner: int, tallies: Floats, seats: int, weight: float, rule: Rule) -> bool:
    """Whether ``winner`` beats each rival, even with the seats filled in the rival's favour."""
    sure, tied = tallies[0], tallies[1]
    others = -tied[winner]
    for code in range(len(tied)):
        others += tied[code]
    least = sure[winner] + weight * max(0, seats - others)
    for rival in range(len(sure)):
        most = (sure[rival] + weight * min(seats, tied[rival])) * (1 + 1e-6 * rule.by_distance)
        if rival != winner and (most > least or (most == least and rival < winner)):
            return False
    return True
