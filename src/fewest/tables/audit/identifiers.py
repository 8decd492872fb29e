"""Columns that say which row or subject this is, rather than what it is like."""

import re
import shlex

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import Notice
from fewest.tables.table import Table
from fewest.tables.values.matrix import TypedColumns

_KEYS = {"id", "uid", "uuid", "guid", "identifier", "key", "serial", "mrn", "ssn", "unnamed"}
_COUNTERS = {"no", "nr", "num", "number", "code", "#", "name", "index", "idx"}
_SUBJECTS = {
    *("subject", "subj", "patient", "participant", "person", "individual", "respondent", "donor"),
    *("user", "customer", "cust", "client", "member", "account", "student", "employee", "speaker"),
    *("household", "animal", "mouse", "device", "session", "pid"),
}
_ROWS = {"row", "record", "case", "sample", "order", "invoice", "ticket", "transaction", "phone"}
_TIMES = {"year", "month", "week", "day", "date", "time", "timestamp", "age", "period", "t"}

_WIDE = 500
"""In a table with more columns than this, a number is judged only if its name invites it."""
_SAMPLE = 20_000


def words_of(name: str) -> list[str]:
    """The words of a name in any style.

    >>> words_of("customerID"), words_of("subject#")
    (['customer', 'id'], ['subject', '#'])
    """
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def _is_named_after(name: str, things: set[str]) -> bool:
    """Whether the name is a thing and no more: patient or patient_no, but not patient_age."""
    words = [word for word in words_of(name) if word not in _KEYS | _COUNTERS]
    return len(words) == 1 and words[0].removesuffix("id") in things | {
        t.removesuffix("id") for t in things
    }


def _is_named_as_key(name: str) -> bool:
    words = words_of(name)
    if not words or re.search(r"[A-Za-z_]\d+$", name):
        return False
    is_key = words[-1] in _KEYS or words[0] == "id" or set(words) <= _COUNTERS - {"num", "number"}
    return is_key or _is_named_after(name, _SUBJECTS | _ROWS)


def _values(table: Table, position: int, typed: TypedColumns, most: int | None = None) -> Floats:
    if position in typed.values:
        return typed.values[position][:most]
    return table.cells.column(position)[:most].cast(float).to_numpy()


def _is_whole(values: Floats) -> bool:
    return bool(np.all(np.isnan(values) | (np.isfinite(values) & (values == np.round(values)))))


def find_identifiers(table: Table, positions: Ints, typed: TypedColumns) -> dict[int, Notice]:
    """The columns to set aside as identifiers or free text, by position."""
    found = {}
    for position in _worth_a_look(table, positions, typed):
        name, learned = table.names[position], typed.types.get(position)
        if learned is not None and learned.kind == "category":
            notice = _judge_text(name, learned.levels, typed.values[position])
        elif learned is None or learned.kind == "number":
            is_whole = _is_whole(_values(table, position, typed, 100))
            notice = _judge_numbers(name, _values(table, position, typed)) if is_whole else None
        else:
            continue
        if notice:
            found[position] = notice
    return found


def _worth_a_look(table: Table, positions: Ints, typed: TypedColumns) -> list[int]:
    """Text always is. Numbers are not in a bare matrix, where nothing is an identifier."""
    is_matrix = table.is_sparse or (not table.named and table.found.format != "csv")
    if is_matrix:
        return positions[np.isin(positions, list(typed.types))].tolist()
    return [
        position
        for position in positions.tolist()
        if len(positions) <= _WIDE
        or position == 0
        or position in typed.types
        or _is_named_as_key(table.names[position])
    ]


def _judge_text(name: str, levels: tuple[str, ...], codes: Floats) -> Notice | None:
    n_filled = np.count_nonzero(~np.isnan(codes))
    is_varied = len(levels) > max(20, n_filled / 2) or len(levels) == n_filled >= 8
    if not is_varied:
        return None
    is_prose = np.mean([level.count(" ") for level in levels[:1000]]) >= 2
    code, title = ("free-text", "free text") if is_prose else ("identifier", "an identifier")
    message = (
        f"Set {name!r} aside as {title}: it has {len(levels):,} different values in {n_filled:,} "
        f"rows. To use it, add --types {name}=category."
    )
    return Notice(code, message, (name,))


def _judge_numbers(name: str, values: Floats) -> Notice | None:
    values = values[~np.isnan(values)]
    if len(values) < 8 or not _is_whole(values):
        return None
    is_named = _is_named_as_key(name)
    if not is_named and (
        len(np.unique(values[:1000])) < len(values[:1000]) or _TIMES & set(words_of(name))
    ):
        return None
    n_distinct = len(np.unique(values))
    # Measurements this close together would have met by chance about this many times.
    expected_ties = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    is_unique = n_distinct == len(values) and expected_ties >= 15
    if not (is_unique or (is_named and n_distinct > 0.9 * len(values))):
        return None
    message = (
        f"Set {name!r} aside as an identifier: it has {n_distinct:,} different whole numbers in "
        f"{len(values):,} rows. To use it, add --types {name}=number."
    )
    return Notice("identifier", message, (name,))


def find_subjects(table: Table, positions: Ints, typed: TypedColumns) -> list[Notice]:
    """Columns whose values recur as a person's would: by their name, or by what they determine."""
    looked_at = _worth_a_look(table, positions, typed)[:_WIDE]
    columns = {position: _values(table, position, typed, _SAMPLE) for position in looked_at}
    codes = {p: np.unique(values, return_inverse=True)[1] for p, values in columns.items()}
    traits = {
        p: column for p, column in codes.items() if np.bincount(column).max() < 0.9 * len(column)
    }
    for position, subjects in codes.items():
        name, n_subjects = table.names[position], subjects.max() + 1
        is_date = position in typed.types and typed.types[position].kind == "date"
        is_label = _is_whole(columns[position]) and not is_date and not _TIMES & set(words_of(name))
        if not is_label or not 5 <= n_subjects <= 0.9 * len(subjects):
            continue
        if np.bincount(subjects).max() > len(subjects) / 3:
            continue
        is_named = _is_named_after(name, _SUBJECTS) or set(words_of(name)) == {"id"}
        n_needed = 0 if is_named else 1 if _is_named_as_key(name) else 2
        is_many = 20 <= n_subjects <= len(subjects) / 2
        if is_named or (is_many and _count_determined(subjects, traits) >= n_needed):
            return [_report_subject(name, _values(table, position, typed))]
    return []


def _count_determined(subjects: Ints, traits: dict[int, Ints]) -> int:
    """How many coarser columns, such as age or sex, never change within a subject."""
    first_rows = np.unique(subjects, return_index=True)[1][subjects]
    coarser = (column for column in traits.values() if column.max() < subjects.max())
    return sum(np.array_equal(column, column[first_rows]) for column in coarser)


def _report_subject(name: str, values: Floats) -> Notice:
    n_subjects = len(np.unique(values))
    message = (
        f"{name!r} looks like a repeated subject: {n_subjects:,} values with about "
        f"{len(values) / n_subjects:,.1f} rows each. Unless new rows come from the same subjects, "
        f"the estimate will be too good: use --group {shlex.quote(name)}."
    )
    return Notice("repeated-subject", message, (name,))
