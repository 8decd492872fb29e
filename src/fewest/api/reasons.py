"""The columns that moved each row's prediction most, with their values."""

from functools import cache

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Bools
from fewest.record import Record
from fewest.tables import Table

_MISSING = "missing"


def reasons(
    record: Record, table: Table, explained: pl.DataFrame, is_positive: Bools, count: int
) -> dict[str, Array]:
    """Each row's largest contributions by name, then what makes up the rest.

    A row in the positive class is given only what counted against it. Where fewer than ``count``
    columns did, the other places are empty, with a contribution of zero.
    """
    names, units = np.array(explained.columns[:-1], dtype=object), list(record.units.values())
    shares, baselines = explained.to_numpy()[:, :-1], explained.to_numpy()[:, -1]
    sizes = np.where(is_positive[:, None], shares, np.abs(shares))
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    ranked = np.take_along_axis(shares, order, axis=1)
    is_shown = ~is_positive[:, None] | (ranked > 0)

    @cache
    def cells(unit: int) -> Array:
        columns = record.schema.spelled(table, units[unit])
        texts = [np.where(text == "", _MISSING, text).astype(object) for text in columns]
        if len(texts) == 1:
            return texts[0]
        labelled = [f"{name}=" + text for name, text in zip(units[unit], texts, strict=True)]
        return np.array(["; ".join(row) for row in zip(*labelled, strict=True)], dtype=object)

    found: dict[str, Array] = {}
    for place, (picks, shown) in enumerate(zip(order.T, is_shown.T, strict=True), 1):
        values = np.full(len(picks), None, dtype=object)
        for unit in np.unique(picks[shown]).tolist():
            own = shown & (picks == unit)
            values[own] = cells(unit)[own]
        found[f"reason_{place}"] = np.append(names, np.array([None]))[np.where(shown, picks, -1)]
        found[f"value_{place}"] = values
        found[f"contribution_{place}"] = np.where(shown, ranked[:, place - 1], 0)
    np.put_along_axis(rest := shares.copy(), order, np.where(is_shown, 0, ranked), axis=1)
    return found | {"contribution_rest": rest.sum(axis=1), "baseline": baselines}
