"""Lets neighbours vote, and withdraws each answer that depends on how a tie is broken."""

from typing import NamedTuple

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel

ZERO = 2.0**-900
"""Stands for a distance of zero, so that writing a row's number into it leaves a normal number."""
MOST_TIES = 2000
"""Examining a tie takes a pass over the rows. Beyond so many, asking scikit-learn is quicker."""


class Rule(NamedTuple):
    """How neighbours are found and heard.

    The bits ``row_mask`` of a neighbour's distance hold its row. Two distances tie when they differ
    by ``relative_noise`` of their size, plus the ``noise`` given for that test row and candidate.
    """

    k: int
    n_classes: int
    wants_label: bool
    by_distance: bool
    is_euclidean: bool
    row_mask: int
    relative_noise: float


@kernel(error_model="numpy")
def count_votes(found: Floats, target: Floats, noise: Floats, rule: Rule, out: Floats) -> None:
    """Fill ``out`` (test rows, outputs, candidates) from the neighbours ``found``."""
    n_candidates, bits = found.shape[2], found.view(np.int64)
    votes, totals = np.empty((max(rule.n_classes, 1), n_candidates)), np.empty(n_candidates)
    weights, heard = np.empty(n_candidates), np.empty(n_candidates)
    for test in range(len(found)):
        votes.fill(0.0)
        totals.fill(0.0)
        for level in range(rule.k):
            for c in range(n_candidates):
                weights[c] = _weight(found[test, level, c], found[test, 0, c], rule)
                totals[c] += weights[c]
            for c in range(n_candidates):
                heard[c] = target[np.uint32(bits[test, level, c] & rule.row_mask)]
            for code in range(len(votes)):
                for c in range(n_candidates):
                    votes[code, c] += weights[c] * (
                        heard[c] == code if rule.n_classes else heard[c]
                    )
        if rule.wants_label:
            _elect(votes, totals, rule.relative_noise * rule.by_distance, out[test, 0])
        else:
            for output in range(len(votes)):
                for c in range(n_candidates):
                    out[test, output, c] = votes[output, c] / totals[c]
        for c in range(n_candidates if rule.by_distance else 0):
            if found[test, 0, c] < 1e7 * noise[test, c]:  # The largest weight is mostly rounding.
                _withdraw(out, test, c)


@kernel
def _elect(votes: Floats, totals: Floats, margin: float, winners: Floats) -> None:
    """The first class with the most votes, or NaN if another is within ``margin`` of the total."""
    best = np.zeros(len(totals))
    winners.fill(0.0)
    for code in range(len(votes)):
        for c in range(len(best)):
            winners[c] = code if votes[code, c] > best[c] else winners[c]
            best[c] = votes[code, c] if votes[code, c] > best[c] else best[c]
    for code in range(len(votes) if margin else 0):
        for c in range(len(best)):
            if winners[c] != code and best[c] - votes[code, c] < margin * totals[c]:
                winners[c] = np.nan


@kernel(error_model="numpy")
def settle_ties(
    found: Floats,
    values: Floats,
    values_test: Floats,
    places: Ints,
    target: Floats,
    noise: Floats,
    rule: Rule,
    out: Floats,
) -> None:
    """Put NaN in ``out`` wherever another choice among tied rows would change the answer.

    Candidate ``c`` consists of the columns ``values[places[c]]``. After its first NaN it needs
    scikit-learn's opinion anyway, so its further ties are withdrawn unexamined.
    """
    lengths, allowances = np.empty(len(target)), np.full(len(places), MOST_TIES)
    for test in range(len(found)):
        for c in range(len(places)):
            last = found[test, rule.k - 1, c]
            slack = last * rule.relative_noise + noise[test, c]
            if found[test, rule.k, c] > last + slack:
                continue
            allowances[c] -= 1
            answer, band = out[test, 0, c], (last - slack, last + slack)
            if allowances[c] >= 0 and not np.isnan(answer):
                _measure(values, values_test[:, test], places[c], rule.is_euclidean, lengths)
                if _is_harmless(lengths, target, band, found[test, 0, c], answer, rule):
                    continue
            allowances[c] = 0
            _withdraw(out, test, c)


@kernel
def _withdraw(out: Floats, test: int, c: int) -> None:
    for output in range(out.shape[1]):
        out[test, output, c] = np.nan


@kernel(error_model="numpy", forceinline=True)
def _weight(distance: float, closest: float, rule: Rule) -> float:
    """A neighbour's say. By distance, rows that coincide with the test row silence all others."""
    if not rule.by_distance:
        return 1.0
    if closest < 2 * ZERO:
        return 1.0 if distance < 2 * ZERO else 0.0
    return 1 / (np.sqrt(distance) if rule.is_euclidean else distance)


@kernel
def _measure(
    values: Floats, query: Floats, columns: Ints, is_euclidean: bool, lengths: Floats
) -> None:
    lengths.fill(ZERO)
    for column in columns:
        value = query[column]
        for row in range(len(lengths)):
            difference = values[column, row] - value
            lengths[row] += difference * difference if is_euclidean else abs(difference)


@kernel(error_model="numpy")
def _is_harmless(
    lengths: Floats,
    target: Floats,
    band: tuple[float, float],
    closest: float,
    answer: float,
    rule: Rule,
) -> bool:
    """Whether ``answer`` stands whichever rows with ``lengths`` inside ``band`` are taken."""
    sure, tied = np.zeros(rule.n_classes), np.zeros(rule.n_classes)
    lowest, highest, seats = np.inf, -np.inf, rule.k
    for row in range(len(lengths)):
        if lengths[row] > band[1]:
            continue
        if lengths[row] >= band[0]:
            lowest, highest = min(lowest, target[row]), max(highest, target[row])
            if rule.wants_label:
                tied[int(target[row])] += 1
        elif rule.wants_label:
            sure[int(target[row])] += _weight(lengths[row], closest, rule)
            seats -= 1
    weight = _weight((band[0] + band[1]) / 2, closest, rule)
    if weight == 0 or lowest == highest:
        return True
    return rule.wants_label and _always_wins(int(answer), sure, tied, seats, weight, rule)


@kernel
def _always_wins(
    winner: int, sure: Floats, tied: Floats, seats: int, weight: float, rule: Rule
) -> bool:
    """Whether ``winner`` beats each rival, even with the seats filled in the rival's favour."""
    others = -tied[winner]
    for code in range(len(tied)):
        others += tied[code]
    least = sure[winner] + weight * max(0, seats - others)
    for rival in range(len(sure)):
        most = (sure[rival] + weight * min(seats, tied[rival])) * (1 + 1e-6 * rule.by_distance)
        if rival != winner and (most > least or (most == least and rival < winner)):
            return False
    return True
