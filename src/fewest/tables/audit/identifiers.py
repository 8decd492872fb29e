"""Columns that say which row or subject this is, rather than what it is like."""

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import Notice, retype
from fewest.tables.audit.names import (
    KEY_HINTS,
    matching,
    suggests_key,
    suggests_rank,
    suggests_subject,
    suggests_time,
)
from fewest.tables.table import Table
from fewest.tables.values.matrix import TypedColumns

_WIDE = 500
"""In a table with more columns than this, a number is judged only if its name invites it."""
_MANY = 20
"""More different values than this are too many to be the levels of a small table."""


def find_identifiers(table: Table, positions: Ints, typed: TypedColumns) -> dict[int, Notice]:
    """The columns to set aside as identifiers or free text, by position."""
    found = {}
    for position in worth_a_look(table, positions, typed):
        name, learned = table.names[position], typed.types.get(position)
        kind = learned.kind if learned else "number"
        if learned and kind == "category":
            found[position] = _judge_text(name, learned.levels, typed.values[position])
        elif learned and learned.unit:
            continue
        elif kind == "number" and is_whole(values_of(table, position, typed, 100)):
            found[position] = _judge_numbers(name, values_of(table, position, typed))
    return {position: notice for position, notice in found.items() if notice}


def worth_a_look(table: Table, positions: Ints, typed: TypedColumns) -> list[int]:
    """Text always is. Numbers are not in a bare matrix, where nothing is an identifier."""
    if table.is_sparse or (not table.named and table.found.format != "csv"):
        return positions[np.isin(positions, list(typed.types))].tolist()
    if len(positions) <= _WIDE:
        return positions.tolist()
    keys = [at for at in matching(table.names, KEY_HINTS) if suggests_key(table.names[at])]
    return positions[np.isin(positions, [0, *typed.types, *keys])].tolist()


def values_of(table: Table, position: int, typed: TypedColumns, most: int | None = None) -> Floats:
    if position in typed.values:
        return typed.values[position][:most]
    return table.cells.column(position)[:most].cast(float).to_numpy()


def is_whole(values: Floats) -> bool:
    return bool(np.all(np.isnan(values) | (np.isfinite(values) & (values == np.round(values)))))


def _judge_text(name: str, levels: tuple[str, ...], codes: Floats) -> Notice | None:
    n_filled = np.count_nonzero(~np.isnan(codes))
    is_varied = len(levels) > max(_MANY, n_filled / 2) or len(levels) == n_filled >= 8
    is_key = len(levels) > _MANY and suggests_subject(name)
    if not (is_varied or is_key or (len(levels) > 10 * _MANY and suggests_key(name))):
        return None
    is_prose = np.mean([level.count(" ") for level in levels[:1000]]) >= 2
    title = "free text" if is_prose else "an identifier"
    message = (
        f"Set {name!r} aside as {title}: it has {len(levels):,} different values in {n_filled:,} "
        f"rows. To use it, add {retype(name, 'category')}."
    )
    return Notice("free-text" if is_prose else "identifier", message, (name,), acted=True)


def _judge_numbers(name: str, column: Floats) -> Notice | None:
    values = column[~np.isnan(column)]
    if len(values) < max(8, 0.9 * len(column)) or not is_whole(values):
        return None
    if not (suggests_key(name) or suggests_subject(name) or _never_meet(name, values)):
        return None
    n_distinct = len(np.unique(values))
    if n_distinct <= 0.9 * len(values) and not (n_distinct > _MANY and suggests_subject(name)):
        return None
    message = (
        f"Set {name!r} aside as an identifier: it has {n_distinct:,} different whole numbers in "
        f"{len(values):,} rows. To use it, add {retype(name, 'number')}."
    )
    return Notice("identifier", message, (name,), acted=True)


def _never_meet(name: str, values: Floats) -> bool:
    """Whether all values differ, although measurements this close would often tie by chance."""
    expected_ties = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    if expected_ties < 15 or suggests_time(name) or suggests_rank(name):
        return False
    return all(len(np.unique(part)) == len(part) for part in (values[:1000], values))
