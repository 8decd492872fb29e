"""Columns that say which row or subject this is, rather than what it is like."""

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import Notice, retype
from fewest.core.shell import for_shell
from fewest.tables.audit.names import suggests_key, suggests_subject, suggests_time
from fewest.tables.table import Table
from fewest.tables.values.matrix import TypedColumns

_WIDE = 500
"""In a table with more columns than this, a number is judged only if its name invites it."""
_MANY = 20
"""More different values than this are too many to be the levels of a small table."""
_SAMPLE = 20_000


def find_identifiers(table: Table, positions: Ints, typed: TypedColumns) -> dict[int, Notice]:
    """The columns to set aside as identifiers or free text, by position."""
    found = {}
    for position in _worth_a_look(table, positions, typed):
        name, learned = table.names[position], typed.types.get(position)
        kind = learned.kind if learned else "number"
        if learned and kind == "category":
            found[position] = _judge_text(name, learned.levels, typed.values[position])
        elif kind == "number" and _is_whole(_values(table, position, typed, 100)):
            found[position] = _judge_numbers(name, _values(table, position, typed))
    return {position: notice for position, notice in found.items() if notice}


def _worth_a_look(table: Table, positions: Ints, typed: TypedColumns) -> list[int]:
    """Text always is. Numbers are not in a bare matrix, where nothing is an identifier."""
    if table.is_sparse or (not table.named and table.found.format != "csv"):
        return positions[np.isin(positions, list(typed.types))].tolist()
    return [
        position
        for position in positions.tolist()
        if len(positions) <= _WIDE
        or position == 0
        or position in typed.types
        or suggests_key(table.names[position])
    ]


def _values(table: Table, position: int, typed: TypedColumns, most: int | None = None) -> Floats:
    if position in typed.values:
        return typed.values[position][:most]
    return table.cells.column(position)[:most].cast(float).to_numpy()


def _is_whole(values: Floats) -> bool:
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
    if len(values) < max(8, 0.9 * len(column)) or not _is_whole(values):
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
    if expected_ties < 15 or suggests_time(name):
        return False
    return all(len(np.unique(part)) == len(part) for part in (values[:1000], values))


def find_subjects(table: Table, positions: Ints, typed: TypedColumns) -> list[Notice]:
    """A column whose values recur as a person's would: by its name, or by what it determines."""
    looked_at = _worth_a_look(table, positions, typed)[:_WIDE]
    columns = {position: _values(table, position, typed, _SAMPLE) for position in looked_at}
    codes = {p: np.unique(values, return_inverse=True)[1] for p, values in columns.items()}
    varied = [column for column in codes.values() if _largest_share(column) < 0.9]
    traits = np.array(varied)
    for position in sorted(codes, key=lambda p: not suggests_subject(table.names[p])):
        name, learned = table.names[position], typed.types.get(position)
        is_time = suggests_time(name) or (learned is not None and learned.kind == "date")
        if is_time or not _is_whole(columns[position]):
            continue
        if _recurs_as_subject(name, codes[position], traits):
            return [_report_subject(name, _values(table, position, typed))]
    return []


def find_subjects_beside(table: Table, identifier: int | None, rows: Ints) -> list[Notice]:
    """The same among columns that are no candidates: the identifier, and those of other parts."""
    places = [] if identifier is None else [(table, identifier)]
    for part in table.parts[1:]:
        places += [(part, at) for at, name in enumerate(part.names) if suggests_subject(name)]
    for part, position in places:
        codes = part.cells.column(position).gather(rows).drop_nulls().rank("dense").to_numpy()
        if len(codes) and _recurs(codes.astype(np.intp) - 1):
            return [_report_subject(part.names[position], codes)]
    return []


def _recurs(subjects: Ints) -> bool:
    return bool(
        5 <= subjects.max() + 1 <= 0.9 * len(subjects) and _largest_share(subjects) <= 1 / 3
    )


def _largest_share(codes: Ints) -> float:
    return np.bincount(codes).max() / len(codes)


def _recurs_as_subject(name: str, subjects: Ints, traits: Ints) -> bool:
    n_subjects = subjects.max() + 1
    if not _recurs(subjects):
        return False
    if suggests_subject(name):
        return True
    n_needed = 1 if suggests_key(name) else 2
    is_many = _MANY <= n_subjects <= len(subjects) / 2
    return bool(is_many and _count_determined(subjects, traits) >= n_needed)


def _count_determined(subjects: Ints, traits: Ints) -> int:
    """How many other columns, such as age or sex, never change within a subject."""
    first_rows = np.unique(subjects, return_index=True)[1][subjects]
    later_rows = np.flatnonzero(first_rows != np.arange(len(subjects)))
    for rows in (later_rows[:50], later_rows):
        traits = traits[(traits[:, rows] == traits[:, first_rows[rows]]).all(axis=1)]
    n_coarser = np.count_nonzero(traits.max(axis=1) < subjects.max())
    # Two of the others may be the column itself and a recoding of it, which prove nothing.
    return max(int(n_coarser), len(traits) - 2)


def _report_subject(name: str, values: Floats) -> Notice:
    n_subjects = len(np.unique(values))
    message = (
        f"{name!r} looks like a repeated subject: {n_subjects:,} values with about "
        f"{len(values) / n_subjects:,.1f} rows each. Unless new rows come from the same subjects, "
        f"the estimate will be too good: use --group {for_shell(name)}."
    )
    return Notice("repeated-subject", message, (name,))
