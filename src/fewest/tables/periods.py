"""The periods into which a later table's rows fall."""

import numpy as np
import polars as pl

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.tables.membership import Membership
from fewest.tables.roles import learn_ordered
from fewest.tables.schema import Schema
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.showing import MISSING_VALUE

_MOST_PERIODS, _FEWEST_PERIODS, _ROWS_A_PERIOD = 24, 6, 20
_MOST_TRIED = 100
_DAYS_OF_DATES = -719_000, 2_900_000


def read_periods(
    schema: Schema, table: Table, labelled: Ints, order: Ints | None
) -> Membership | None:
    """By the run's time column, whose ``order`` is known. Without one, by the latest dates."""
    most = int(np.clip(len(labelled) // _ROWS_A_PERIOD, _FEWEST_PERIODS, _MOST_PERIODS))
    if order is not None and (column := schema.time_column(table)) is not None:
        learned = schema.roles["time"].type or learn_ordered(column)
        if learned.kind != "date":
            return _stretches(column, labelled, order, most)
        dated = {column.name: column.read(learned)[labelled]}
    else:
        dated = {name: days[labelled] for name, days in _dates(schema, table).items()}
    dated = {
        name: days for name, days in dated.items() if len(np.unique(days[np.isfinite(days)])) > 1
    }
    if not dated:
        return None
    name = max(dated, key=lambda name: np.nanmedian(dated[name]))
    return _calendar(name, dated[name], most)


def _dates(schema: Schema, table: Table) -> dict[str, Floats]:
    """A column of the model is read as in training."""
    known = {schema.names[at]: learned for at, learned in schema.types.items()}
    found = {}
    for position in range(0 if table.is_sparse else min(len(table.names), _MOST_TRIED)):
        column = Column.at(table, position, [])
        if column.cells.dtype.is_numeric():
            continue
        try:
            if (learned := known.get(column.name) or column.learn(None)).kind == "date":
                found[column.name] = column.read(learned)
        except InputError:
            continue  # The model does not need this column, so its faults are no reason to stop.
    return found


def _calendar(name: str, days: Floats, most: int) -> Membership:
    """Days, weeks, months, quarters, years or decades: the shortest of which there are few."""
    dates = (
        pl.Series(np.floor(days.clip(*_DAYS_OF_DATES))).fill_nan(None).cast(pl.Int32).cast(pl.Date)
    )
    spellings = (
        lambda: dates.dt.strftime("%Y-%m-%d"),
        lambda: dates.dt.strftime("%G-W%V"),
        lambda: dates.dt.strftime("%Y-%m"),
        lambda: dates.dt.strftime("%Y-Q") + dates.dt.quarter().cast(pl.String),
        lambda: dates.dt.strftime("%Y"),
        lambda: dates.dt.strftime("%Y").str.head(3) + "0s",
    )
    for spell in spellings:
        if (labels := spell()).drop_nulls().n_unique() <= most:
            break
    names = labels.drop_nulls().unique().sort().to_list()
    codes = labels.rank("dense").fill_null(len(names) + 1).to_numpy().astype(np.intp) - 1
    return Membership(name, [*names, MISSING_VALUE], codes)


def _stretches(column: Column, labelled: Ints, order: Ints, most: int) -> Membership:
    """Each time by itself if there are few, and else runs of about as many rows."""
    _, first, codes = np.unique(order, return_index=True, return_inverse=True)
    spelled = column.text.gather(labelled[first]).to_list()
    earlier = np.append(0, np.bincount(codes).cumsum()[:-1])
    runs = np.arange(len(first)) if len(first) <= most else earlier * min(most, 10) // len(order)
    _, starts, runs = np.unique(runs, return_index=True, return_inverse=True)
    ends = np.append(starts[1:], len(first)) - 1
    names = [
        spelled[start] if start == end else f"{spelled[start]} to {spelled[end]}"
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return Membership(column.name, names, runs[codes])
