"""Which cells were read as their column's lowest or highest value."""

from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Ints, Matrix, dense
from fewest.core.errors import Notice
from fewest.data.censoring import Censoring
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import TypedColumns
from fewest.tables.values.quantities import ABOVE, BELOW

_CODES = ("detection-limit", "infinite-values")


def find_censoring(
    table: Table,
    typed: TypedColumns,
    positions: Ints,
    rows: Ints,
    X: Matrix,
    notices: Sequence[Notice],
) -> Censoring | None:
    """``X`` holds these ``rows`` and ``positions``. The ``notices`` say where to look."""
    names = {name for notice in notices if notice.code in _CODES for name in notice.columns}
    if not names:
        return None
    columns = np.flatnonzero([table.names[position] in names for position in positions.tolist()])
    parsed = {at: typed.values[at] for at in positions[columns].tolist() if at in typed.values}
    read = dense(table.numbers(positions[columns], parsed, rows))
    sides = (read == np.inf).astype(np.int8) - (read == -np.inf)
    for own, position in zip(sides.T, positions[columns].tolist(), strict=True):
        if position in parsed:
            text = Column.at(table, position, []).filled.gather(rows)
            for side, name in ((-1, BELOW), (1, ABOVE)):
                own[text.str.contains(name).fill_null(False).to_numpy()] = side
    sides[np.isnan(dense(X[:, columns]))] = 0
    has_any = sides.any(axis=0)
    return Censoring(columns[has_any], sides[:, has_any]) if has_any.any() else None
