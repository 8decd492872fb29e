"""A date in whose order the target drifts, so that shuffled folds would see the future."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy import special

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError, Notice
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.names import suggests_calendar
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import TypedColumns

_LEVEL = 1e-4
_NOTABLE = 0.05
"""The share of the target's variance that periods of time must explain."""
_MOST_ROWS = 200_000
_MOST_CLASSES = 10


def find_drift(
    table: Table, typed: TypedColumns, labelled: Ints, dataset: Dataset, target_name: str
) -> list[Notice]:
    """A notice for the first date that could serve as ``--time``, if the target follows it."""
    rows = slice(None, None, len(labelled) // _MOST_ROWS + 1)
    for name, days, is_date in _dates(table, typed):
        when = days[labelled][rows]
        is_known = ~np.isnan(when)
        if name == target_name or not _orders_rows(when[is_known], is_date=is_date):
            continue
        if _drifts(when[is_known], _outcomes(dataset, rows)[is_known]):
            message = (
                f"The target drifts along {name!r}. If you will predict later rows, the estimate "
                f"will be too good, whether or not that column is used: "
                f"use --time {for_shell(name)}."
            )
            return [Notice("drifts-with-time", message, (name,))]
    return []


def _dates(table: Table, typed: TypedColumns) -> Iterator[tuple[str, Floats, bool]]:
    """Dates, and numbers named like one. Those that were dropped, or are an index, count too."""
    for part in table.parts:
        for position, name in enumerate(part.names if part.named else part.names[:100]):
            learned = typed.types.get(position) if part is table else None
            if learned is not None and learned.kind == "date":
                yield name, typed.values[position], True
            elif (
                learned is None
                and part.named
                and (position in part.cells.non_numeric or suggests_calendar(name))
            ):
                column = Column.at(part, position, [])
                if column.cells.dtype.is_temporal() or suggests_calendar(name):
                    with suppress(InputError):
                        if (learned := column.learn()).kind in ("date", "number"):
                            yield name, column.read(learned), learned.kind == "date"


def _orders_rows(when: Floats, *, is_date: bool) -> bool:
    """Any date may. A mere number must show it, by the table being sorted by it."""
    steps = np.diff(when)
    is_sorted = len(steps) > 0 and max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.999
    return bool(is_date or is_sorted) and len(when) >= 30 and len(np.unique(when)) >= 5


def _outcomes(dataset: Dataset, rows: slice) -> Floats:
    """The target's ranks, which tails cannot sway, or an indicator of each common class."""
    target = dataset.target[rows]
    if dataset.classes is None:
        target = dataset.response.responses[rows, 0]
        return np.searchsorted(np.sort(target), target)[:, None].astype(float)
    common = np.argsort(-np.bincount(target))[:_MOST_CLASSES]
    return (target[:, None] == common).astype(float)


def _drifts(when: Floats, outcomes: Floats) -> bool:
    """An analysis of variance over long periods, for trends, and short ones, for wandering."""
    n_rows, centred = len(when), outcomes - outcomes.mean(axis=0)
    places, total = np.searchsorted(np.sort(when), when), (centred**2).sum()
    for n_periods in (min(10, n_rows // 10), n_rows // 5):
        periods = np.unique(places * n_periods // n_rows, return_inverse=True)[1]
        sizes = np.bincount(periods)
        between = sum((np.bincount(periods, each) ** 2 / sizes).sum() for each in centred.T)
        df_between, df_within = len(sizes) - 1, n_rows - len(sizes)
        if total == 0 or df_between == 0:
            continue
        unexplained = max(1 - between / total, 0)
        p_value = special.betainc(df_within / 2, df_between / 2, unexplained)
        if p_value < _LEVEL and 1 - unexplained * (n_rows - 1) / df_within >= _NOTABLE:
            return True
    return False
