"""A dataset's numbers, back in the words of their column."""

import numpy as np

from fewest.tables.values.columns import ColumnType

MISSING_VALUE = "(missing)"
_MOST_DAYS = 3e6


def spelled(value: float, learned: ColumnType | None) -> str:
    """
    >>> spelled(1.0, ColumnType("category", ("a", "b"))), spelled(366.0, ColumnType("date"))
    ('b', '1971-01-02')
    """
    learned = learned or ColumnType()
    if np.isnan(value):
        return MISSING_VALUE
    if learned.kind == "category":
        return learned.levels[int(value)]
    if learned.kind == "boolean" and value in (0, 1):
        return "yes" if value else "no"
    if learned.kind == "date" and abs(value) < _MOST_DAYS:
        return str(np.datetime64(int(value // 1), "D"))
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
