"""A date in whose order the target drifts, so that shuffled folds would see the future."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError, Notice, counted
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.likeness import Audited, Likeness, spread_out
from fewest.tables.audit.names import CALENDAR, matching, suggests_birth, suggests_calendar
from fewest.tables.roles import read_ordered
from fewest.tables.values.columns import Column

_LEVEL = 1e-4
_NOTABLE = 0.05
"""The share of the target's variance that periods of time must explain."""
_MOST_ROWS = 200_000
_MOST_UNDATED = 0.25
_STAMP = re.compile(r"(?i)date|stamp|datum|fecha")


@dataclass(frozen=True)
class Drift:
    """``time`` orders the rows, if the audit acted."""

    name: str
    time: Ints | None
    notice: Notice


def find_drift(audited: Audited, groups: Ints | None, *, acts: bool) -> Drift | None:
    """The first date that could serve as ``--time``, if the target follows it.

    It does where periods of the date explain 5% of the target's ranks or classes, at p < 0.0001.
    """
    sampled = spread_out(np.arange(len(audited.labelled)), _MOST_ROWS)
    for name, days, is_date in _dates(audited):
        when = days[audited.labelled]
        rows = sampled[~np.isnan(when[sampled])]
        if not _orders_rows(when[rows], is_date=is_date):
            continue
        outcomes = audited.outcomes[rows]
        if _drifts(when[rows], outcomes) and (
            groups is None or _outlasts_groups(when[rows], outcomes, groups[rows])
        ):
            return _in_time_order(name, when, audited.dataset, acts=acts)
    return None


def _in_time_order(name: str, when: Floats, dataset: Dataset, *, acts: bool) -> Drift:
    """Rows without a date count as the earliest, so that they are never tested."""
    n_undated = int(np.isnan(when).sum())
    time = np.unique(np.nan_to_num(when, nan=-np.inf), return_inverse=True)[1]
    if n_undated > _MOST_UNDATED * len(when):
        remedy = f"Fill in its missing dates, and use --time {for_shell(name)}"
    elif not _can_be_judged(time, dataset):
        remedy = "The early or the late rows lack a class, so time order cannot judge it"
    elif not acts:
        remedy = f"To judge in time order, use --time {for_shell(name)}"
    else:
        undated = f", with {counted(n_undated, 'undated row')} first" * bool(n_undated)
        message = (
            f"The target drifts along {name!r}. Judged in time order{undated}: each row is "
            "predicted from earlier ones. To overrule, use --time none."
        )
        return Drift(name, time, Notice("drifts-with-time", message, (name,), acted=True))
    message = (
        f"The target drifts along {name!r}, so the estimate is optimistic for later rows, "
        f"whether or not that column is used. {remedy}."
    )
    return Drift(name, None, Notice("drifts-with-time", message, (name,)))


def _can_be_judged(time: Ints, dataset: Dataset) -> bool:
    """Forward folds learn from the earlier half, and test the later."""
    if (strata := dataset.response.strata) is None:
        return True
    is_late = time >= max(np.sort(time)[len(time) // 2], 1)
    early, late = (np.bincount(strata[rows]) for rows in (~is_late, is_late))
    return bool(min(np.sum(early >= 3), np.sum(late >= 3)) >= 2)


def _dates(audited: Audited) -> Iterator[tuple[str, Floats, bool]]:
    """Dates, and numbers named like one. Those that were dropped, or are an index, count too."""
    table, typed = audited.table, audited.typed
    for part in table.parts:
        named = matching(part.names, CALENDAR) if part.named else []
        for position in sorted({*part.cells.non_numeric, *named}):
            name, is_text = part.names[position], position in part.cells.non_numeric
            learned = typed.types.get(position) if part is table else None
            if name in audited.roles or suggests_birth(name):
                continue
            if not (is_text or suggests_calendar(name)):
                continue
            if learned is not None and learned.kind == "date":
                yield name, typed.values[position], True
            elif learned is None or suggests_calendar(name):
                with suppress(InputError):
                    yield from _read(Column.at(part, position, []))


def _read(column: Column) -> Iterator[tuple[str, Floats, bool]]:
    """Stamps such as 20240131 and periods such as 2024-Q1 are as good as dates."""
    learned, is_named = column.learn(), suggests_calendar(column.name)
    if learned.kind == "date":
        yield column.name, column.read(learned), True
    elif is_named and learned.kind == "number":
        values = column.read(learned)
        is_stamp = bool(_STAMP.search(column.name)) and np.fmin.reduce(values) > 1e4
        yield column.name, values, is_stamp
    elif is_named and all(re.search(r"(19|20)\d\d", level) for level in learned.levels[:20]):
        yield column.name, read_ordered(column, "time"), True


def _orders_rows(when: Floats, *, is_date: bool) -> bool:
    """Any date may. A mere number must show it, by the table being sorted by it."""
    steps = np.diff(when)
    is_sorted = len(steps) > 0 and max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.999
    return bool(is_date or is_sorted) and len(when) >= 30 and len(np.unique(when)) >= 5


def _drifts(when: Floats, outcomes: Floats) -> bool:
    """An analysis of variance over long periods, for trends, and short ones, for wandering."""
    n_rows, places = len(when), np.searchsorted(np.sort(when), when)
    return any(
        Likeness.within(places * n_periods // n_rows, outcomes, pooled=True).beyond(
            _NOTABLE, _LEVEL
        )
        for n_periods in (min(10, n_rows // 10), n_rows // 5)
    )


def _outlasts_groups(when: Floats, outcomes: Floats, groups: Ints) -> bool:
    """A subject's visits are close in time and alike, which is no drift.

    So it must show with one row of each group, or within the groups.
    """
    _, first, codes, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(codes, column) / sizes for column in outcomes.T])
    return _drifts(when[first], outcomes[first]) or _drifts(when, outcomes - means[codes])
