"""The column that names each row's site or subgroup."""

from dataclasses import dataclass
from typing import Any, Self

from fewest.core.arrays import Ints
from fewest.core.errors import InputError
from fewest.tables.roles import find_role
from fewest.tables.table import Table
from fewest.tables.values.showing import MISSING_VALUE

_MOST_SUBGROUPS = 200


@dataclass(frozen=True)
class Membership:
    """Which subgroup each row is in."""

    column: str
    names: list[str]
    codes: Ints

    @classmethod
    def read(cls, by: Any, table: Table, labelled: Ints) -> Self:
        """``by`` is a column or its values. The rows are those that have a target."""
        column = find_role("subgroup", by, table, [])
        text = column.text.gather(labelled)
        distinct = text.drop_nulls().unique().sort()
        if (numbers := distinct.cast(float, strict=False)).null_count() == 0:
            distinct = distinct.gather(numbers.arg_sort())
        names = list(dict.fromkeys([*distinct, *[MISSING_VALUE] * text.has_nulls()]))
        if len(names) > min(_MOST_SUBGROUPS, max(len(text) // 2, 2)):
            raise InputError(
                f"{column.name!r} has {len(names):,} different values in {len(text):,} rows, too "
                "many for a figure each. Give --by a column of a few bands or sites."
            )
        codes = text.fill_null(MISSING_VALUE).replace_strict(names, range(len(names)))
        return cls(column.name, names, codes.to_numpy())
