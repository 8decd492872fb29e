"""The rows of the report's tables. Each is capped, so that the page stays small."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from math import isfinite

import numpy as np

from fewest.core.arrays import Floats
from fewest.record import Record
from fewest.record.curve import SizeRow, size_cells
from fewest.record.search import Contribution
from fewest.report.facts import chosen_size
from fewest.report.names import legible
from fewest.report.pictures.held_out import class_shares

_SHORT_LIST = 14
_MOST_RUNNERS_UP = 8
_MOST_MISTAKES = 8
_LIST_CHARACTERS = 250_000
_TAG_CHARACTERS = 8


@dataclass(frozen=True)
class ColumnRow:
    contribution: Contribution
    frequency: float | None
    loss: float
    """How much worse the search score is without it, as the length of a bar."""


@dataclass(frozen=True)
class Mistake:
    actual: str
    predicted: str
    rows: float
    share: float
    """Of the true class's rows."""


@dataclass(frozen=True)
class SizeStep:
    row: SizeRow
    cells: dict[str, str]
    added: list[str]
    removed: list[str]
    """Both against the row above, where it ``grows`` from that."""
    grows: bool


def size_steps(record: Record) -> list[SizeStep]:
    steps: list[SizeStep] = []
    before: tuple[str, ...] = ()
    for row, cells in size_cells(record):
        earlier, own = set(before), set(row.units)
        before = before if earlier & own else ()
        added = [name for name in row.units if name not in earlier]
        removed = [name for name in before if name not in own]
        steps.append(SizeStep(row, cells, added, removed, bool(before)))
        before = row.units
    return steps


def column_rows(record: Record) -> list[ColumnRow]:
    """The columns and bundles that were examined one by one, and the rest of a short list."""
    examined = record.search.contributions
    covered = {name for each in examined for name in each.columns}
    rest = [name for name in record.features if name not in covered]
    room = len(rest) if len(examined) + len(rest) <= _SHORT_LIST else 0
    shown = [*examined, *(Contribution(name, (name,), None, ()) for name in rest[:room])]
    sign, whole = record.metric.sign, record.selection_score
    losses = [0 if (s := each.score_without) is None else sign * (s - whole) for each in shown]
    frequencies = record.evidence.frequencies if record.evidence else {}
    # Where every loss is within the noise, none may have a long bar.
    nearest = min(record.search.curve, key=lambda point: abs(point.size - chosen_size(record)))
    lengths = bar_lengths(losses, full=2 * nearest.standard_error)
    return [
        ColumnRow(each, frequencies.get(each.columns[0]), loss)
        for each, loss in zip(shown, lengths, strict=True)
    ]


def runners_up(record: Record) -> list[tuple[str, float]]:
    """The columns that outer folds chose most often, of those not in the final model."""
    frequencies, final = record.evidence.frequencies if record.evidence else {}, {*record.features}
    others = [pair for pair in frequencies.items() if pair[0] not in final]
    return sorted(others, key=lambda pair: -pair[1])[:_MOST_RUNNERS_UP]


def listed_features(record: Record) -> list[str]:
    """As many of the chosen columns as the page has room for."""
    totals = accumulate(min(len(name), 300) + _TAG_CHARACTERS for name in record.features)
    count = sum(1 for _ in takewhile(lambda total: total <= _LIST_CHARACTERS, totals))
    return [legible(name, 300) for name in record.features[:count]]


def commonest_mistakes(confusion: Floats, names: Sequence[str]) -> list[Mistake]:
    wrong, shares = confusion * (1 - np.eye(len(names))), class_shares(confusion)
    worst = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES]
    return [
        Mistake(names[true], names[said], wrong[true, said], shares[true, said])
        for true, said in zip(*np.unravel_index(worst, wrong.shape), strict=True)
        if wrong[true, said] > 0
    ]


def fit_rows(record: Record) -> list[tuple[str, float, bool]]:
    """The figures behind the diagnosis: a name, a value, and whether held-out rows gave it."""
    rows = [
        ("On the rows it was fitted to (optimistic)", record.training_score, False),
        ("Search score (optimistic)", record.selection_score, False),
    ]
    if evidence := record.evidence:
        rows += [
            ("On new rows", evidence.estimate.value, True),
            ("On new rows, with no columns", evidence.baseline, True),
        ]
    return rows


def bar_lengths(values: Sequence[float], full: float = 0) -> list[float]:
    """Shares of the longest, or of ``full``. What is negative or undefined has no bar.

    >>> bar_lengths([2, -1, float("nan"), 4])
    [0.5, 0.0, 0.0, 1.0]
    """
    lengths = [max(each, 0) if isfinite(each) else 0 for each in values]
    return [each / (max(*lengths, full) or 1) for each in lengths]
