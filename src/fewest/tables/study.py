"""From a table and the user's wishes to a data set that is ready for a search."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewest.core.arrays import Ints, Matrix
from fewest.core.columns import Columns, listed
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.data import Dataset, make_dataset
from fewest.data.entrance import index_notices
from fewest.tables.audit.duplicate_rows import find_duplicate_rows
from fewest.tables.audit.follow_up import find_follow_up
from fewest.tables.audit.identifiers import find_identifiers, find_subjects
from fewest.tables.audit.leaks import find_leaks
from fewest.tables.audit.magnitudes import check_magnitudes
from fewest.tables.audit.redundant_columns import find_redundant_columns
from fewest.tables.occurrences import (
    describe_occurrences,
    find_second,
    learn_outcome,
    task_asked,
    unpacked,
)
from fewest.tables.roles import Place, find_role, find_target, place_of, read_rows
from fewest.tables.schema import Schema
from fewest.tables.table import Table
from fewest.tables.target import TargetColumn, report_rare_classes
from fewest.tables.values.matrix import TypedColumns, build_matrix, forced_types, learn_columns


@dataclass(frozen=True)
class Study:
    """A data set, the schema of its columns, the audit's findings, and how the table was read."""

    dataset: Dataset
    schema: Schema
    notices: list[Notice]
    reading: list[str]
    labelled: Ints
    """For each row of ``dataset``, its position in the table."""


def build_study(
    table: Table,
    *,
    target: Any = None,
    labels: Any = None,
    task: str | None = None,
    positive: Any = None,
    event: Any = None,
    horizon: float | None = None,
    exposure: Any = None,
    group: Any = None,
    time: Any = None,
    weight: Any = None,
    keep: Columns | None = None,
    drop: Columns | None = None,
) -> Study:
    """Type the columns of ``table``, find its target and audit it.

    Parameters
    ----------
    table : Table
        From ``read_table``.
    target : str, int or array, optional
        The column to predict, by name or position, or its values.
    labels : path or array, optional
        The values to predict, where they are not in the table.
    task : {"classification", "regression", "survival", "counts"}, optional
        By default, told from the target.
    positive : optional
        The class to put last, which metrics such as F1 treat as positive.
    event, horizon, exposure : optional
        For survival times and counts, as in `fewest.select`.
    group, time, weight : str, int or array, optional
        Columns or values that describe the rows. They are never candidates.
    keep, drop : names, positions or patterns, optional
        Columns that the audit must not set aside, and columns to leave out.

    Examples
    --------
    >>> from fewest.tables import read_table
    >>> columns = {"site": ["A"] * 4, "dose": [1, 2, 3, 5], "cured": ["no", "no", "yes", "yes"]}
    >>> dataset = build_study(read_table(columns), target="cured").dataset
    >>> dataset.names, dataset.target.tolist()
    (['dose'], [0, 0, 1, 1])
    """
    notices, forced = list(table.notices), forced_types(table)
    target, event = unpacked(target, event)
    labels, event = unpacked(labels, event)
    task = task_asked(task, event, exposure, horizon)
    column = find_target(table, target, labels, notices)
    second = find_second(event, exposure, table, labels, notices)
    forced_target = None if column.position is None else forced.get(column.position)
    outcome = learn_outcome(column, forced_target, task, positive, second, horizon)
    learned, labelled = outcome.learned, outcome.rows
    given = {"group": group, "time": time, "weight": weight}
    described = {r: find_role(r, v, table, notices) for r, v in given.items() if v is not None}
    rows = read_rows(labelled, *(described.get(role) for role in given))
    described |= outcome.columns
    places = {role: place_of(item) for role, item in {"target": column, **described}.items()}
    roles = {role: place for role, place in places.items() if place}

    candidates, kept = _candidates(table, roles, keep, drop)
    typed = learn_columns(table, candidates)
    protected = np.union1d(kept, list(forced)).astype(np.intp)
    matrix, positions, findings = _screen(table, candidates, typed, labelled, protected)
    schema = replace(Schema.of(table, positions, typed.types), target=learned, roles=roles)
    dataset = make_dataset(matrix, outcome.response, **rows, names=schema.names, kinds=schema.kinds)
    parts = [replace(dataset, response=part) for part in dataset.response.parts()]
    check_magnitudes(parts[0], learned.name, labelled)

    notices += index_notices(table.index, target=target, labels=labels, **given) + findings
    if learned.classes:
        notices += report_rare_classes(learned, dataset.target)
    if group is None:
        notices += find_subjects(table, candidates, typed) + find_duplicate_rows(parts[0])
    leaks = {each.columns: each for part in parts for each in find_leaks(part, learned.name)}
    notices += [*leaks.values(), *find_follow_up(dataset, learned.name)]
    about_target = describe_occurrences(outcome) or _describe_target(learned)
    reading = [*table.reading, about_target, _describe_columns(schema)]
    return Study(dataset, schema, notices, reading, labelled)


def _candidates(
    table: Table, roles: dict[str, Place], keep: Columns | None, drop: Columns | None
) -> tuple[Ints, Ints]:
    """The columns to choose from, and those among them that the user keeps."""
    finder = table.finder
    kept, dropped = finder.find(keep), finder.find(drop)
    if (both := np.intersect1d(kept, dropped)).size:
        names = listing(table.names[position] for position in both)
        raise InputError(f"{names} is both kept and dropped. Choose one.")
    is_candidate = np.ones(len(table.names), dtype=bool)
    is_candidate[dropped] = False
    for role, place in roles.items():
        if role != "target" and place == roles.get("target"):
            raise InputError(f"{place.name!r} is both the target and the {role}. Choose one.")
        if place.name in map(str, listed(keep)):
            raise InputError(f"{place.name!r} is the {role}, so it cannot be kept as a feature.")
        is_candidate[place.position] = False
    if not is_candidate.any():
        raise InputError(
            f"{table.source} has no columns left to choose from. Drop fewer, or check --delimiter."
        )
    return np.flatnonzero(is_candidate), kept


def _screen(
    table: Table, candidates: Ints, typed: TypedColumns, labelled: Ints, protected: Ints
) -> tuple[Matrix, Ints, list[Notice]]:
    """The matrix and positions of the candidates that can be of use, and why others cannot."""
    rows = None if len(labelled) == table.n_rows else labelled
    identifiers = find_identifiers(table, candidates[~np.isin(candidates, protected)], typed)
    positions = candidates[~np.isin(candidates, list(identifiers))]
    matrix, infinite = build_matrix(table, positions, typed, rows)
    redundant, repeats = find_redundant_columns(matrix, table, positions, typed, protected)
    if redundant.size:
        del matrix  # so that there is never more than one copy
        positions = np.setdiff1d(positions, redundant)
        matrix, infinite = build_matrix(table, positions, typed, rows)
    if positions.size == 0:
        raise InputError(
            f"Every column of {table.source} is constant, an identifier or free text: "
            f"{listing(table.names[p] for p in candidates)}. Name any that are not with --types."
        )
    aside = {table.names[position] for position in (*identifiers, *redundant)}
    typing = [notice for notice in typed.notices if aside.isdisjoint(notice.columns)]
    return matrix, positions, [*identifiers.values(), *repeats, *typing, *infinite]


def _describe_target(target: TargetColumn) -> str:
    if target.classes is None:
        return f"The target {target.name!r} is a number."
    positive = f" The positive one is {str(target.classes[1])!r}." * (len(target.classes) == 2)
    return f"The target {target.name!r} has the classes {listing(target.classes)}.{positive}"


def _describe_columns(schema: Schema) -> str:
    kinds = [learned.kind for learned in schema.types.values()]
    tally = {
        "numeric": len(schema.names) - len(kinds) + kinds.count("number"),
        "yes/no": kinds.count("boolean"),
        "categorical": kinds.count("category"),
        "date": kinds.count("date"),
    }
    parts = ", ".join(f"{number:,} {kind}" for kind, number in tally.items() if number)
    orders = {learned.date_order for learned in schema.types.values()} - {None}
    dates = f" Dates were read as {' and '.join(sorted(map(str, orders)))}." if orders else ""
    return f"{counted(len(schema.names), 'candidate column')}: {parts}.{dates}"
