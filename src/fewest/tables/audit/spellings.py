"""Spellings that reading merged for their letter case, and that the target tells apart."""

from dataclasses import replace

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.tables.audit.likeness import Likeness, codes_of, outcomes_of
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import TypedColumns
from fewest.tables.values.spellings import ALWAYS_MISSING
from fewest.targets import Target

_LONGEST = 4
"""Case tells symbols apart, such as Co and CO. In words it is an accident of typing."""


def part_symbols(table: Table, typed: TypedColumns, labelled: Ints, response: Target) -> None:
    """Read such columns again with a level for each spelling, and take back the notice."""
    merged = [notice for notice in typed.notices if notice.code == "merged-spellings"]
    for notice in merged:
        position = table.find(notice.columns[0])
        if typed.types[position].kind != "category":
            continue
        column = Column.at(table, position, [])
        if _differ(column, typed.values[position][labelled], labelled, outcomes_of(response)):
            levels = column.learn_category(exact=True).levels
            levels = tuple(level for level in levels if level.lower() not in ALWAYS_MISSING)
            typed.types[position] = replace(typed.types[position], levels=levels)
            typed.values[position] = column.read(typed.types[position])
            typed.notices.remove(notice)


def _differ(column: Column, merged: Floats, labelled: Ints, outcomes: Floats) -> bool:
    text = column.text.gather(labelled)
    spellings = codes_of(text)
    is_symbol = (text.str.len_chars() <= _LONGEST).fill_null(False).to_numpy() & ~np.isnan(merged)
    levels = merged[np.unique(spellings, return_index=True)[1]]
    distinct, n_spellings = np.unique(levels, return_counts=True)
    for level in distinct[n_spellings > 1][:20]:
        rows = is_symbol & (merged == level)
        if rows.any() and Likeness.within(spellings[rows], outcomes[rows], pooled=True).beyond(
            0.05, 1e-4
        ):
            return True
    return False
