"""From a table and the user's wishes to a data set that is ready for a search."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewest.core.arrays import Ints, Matrix
from fewest.core.columns import ColumnFinder, Columns, listed
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.core.folds import Folds
from fewest.data import Dataset, make_dataset
from fewest.tables.audit.drift import find_drift
from fewest.tables.audit.duplicate_rows import find_duplicate_rows
from fewest.tables.audit.follow_up import find_follow_up
from fewest.tables.audit.identifiers import find_identifiers, find_subjects, find_subjects_beside
from fewest.tables.audit.leaks import find_leaks
from fewest.tables.audit.magnitudes import check_magnitudes
from fewest.tables.audit.missing_codes import find_missing_codes
from fewest.tables.audit.redundant_columns import find_redundant_columns
from fewest.tables.folds import read_folds, with_fold_column
from fewest.tables.identity import named_key
from fewest.tables.joining import join_labels, report_unused_indexes
from fewest.tables.long_tables import wide_if_long
from fewest.tables.membership import Membership
from fewest.tables.occurrences import (
    describe_occurrences,
    find_second,
    learn_outcome,
    task_asked,
    unpacked,
)
from fewest.tables.options import BY_ORDER
from fewest.tables.roles import (
    Place,
    find_role,
    find_target,
    join_role_files,
    learn_ordered,
    place_of,
    read_rows,
)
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
    finder: ColumnFinder = field(default_factory=lambda: ColumnFinder([]), repr=False)
    """Looks up the table's columns, and any that were brought in from ``labels``."""
    joins: tuple[str, ...] = ()
    """The sentences of ``reading`` that say how ``labels`` were joined."""
    membership: Membership | None = None
    folds: Folds | None = None


def build_study(
    table: Table,
    *,
    target: Any = None,
    labels: Any = None,
    task: str | None = None,
    positive: Any = None,
    event: Any = None,
    entry: Any = None,
    horizon: float | None = None,
    exposure: Any = None,
    group: Any = None,
    time: Any = None,
    weight: Any = None,
    by: Any = None,
    folds: Any = None,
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
    labels : path, frame, array, or a list of paths and frames, optional
        The values to predict, where they are not in the table. A file or frame is joined on the
        identifier that it shares with the table, and its columns can be named like the table's.
    task : {"classification", "regression", "survival", "counts"}, optional
        By default, told from the target.
    positive : optional
        The class to put last, which metrics such as F1 treat as positive.
    event, entry, horizon, exposure : optional
        For survival times and counts, as in `fewest.select`.
    group, time, weight : str, int, path or array, optional
        Columns, files or values that describe the rows. They are never candidates.
    by : str, int or array, optional
        A column whose values are subgroups. It stays a candidate.
    folds : str, int or array, optional
        Likewise, the outer fold of each row.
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
    target, event = unpacked(target, event)
    labels, event = unpacked(labels, event)
    task = task_asked(task, event, exposure, horizon, entry)
    given = {"group": group, "time": time, "weight": weight}
    others = [time, weight, event, exposure, by, folds, *listed(keep), *listed(drop)]
    table = wide_if_long(table, target, labels, group, others)
    table, given = join_role_files(join_labels(table, labels, target, group), given)
    drop = with_fold_column(drop, folds)
    table = table.borrow([*listed(keep), *listed(drop), *table.options.types])
    notices, forced = list(table.notices), forced_types(table)
    column = find_target(table, target, labels, notices)
    second = find_second(event, exposure, table, notices)
    forced_target = forced.get(column.position) if column.table is table else None  # type: ignore[arg-type]
    entered = None if entry is None else find_role("entry", entry, table, notices)
    outcome = learn_outcome(column, forced_target, task, positive, second, horizon, entered)
    learned, labelled = outcome.learned, outcome.rows
    described = {r: find_role(r, v, table, notices) for r, v in given.items() if v is not None}
    rows = read_rows(labelled, *(described.get(role) for role in given))
    described |= outcome.columns
    places = {role: place_of(item, table) for role, item in {"target": column, **described}.items()}
    roles = {role: place for role, place in places.items() if place}
    if "time" in roles:
        roles["time"] = replace(roles["time"], type=learn_ordered(described["time"]))

    candidates, kept = _candidates(table, roles, keep, drop)
    typed = learn_columns(table, candidates)
    protected = np.union1d(kept, list(forced)).astype(np.intp)
    matrix, positions, findings = _screen(table, candidates, typed, labelled, protected)
    schema = replace(Schema.of(table, positions, typed.types), target=learned, roles=roles)
    dataset = make_dataset(matrix, outcome.response, **rows, names=schema.names, kinds=schema.kinds)
    parts = [replace(dataset, response=part) for part in dataset.response.parts()]
    check_magnitudes(parts[0], learned.name, labelled)

    unjoined = {"target": target, "labels": None if table.joined else labels, **given}
    notices += report_unused_indexes(table, **unjoined) + findings
    if learned.classes:
        notices += report_rare_classes(learned, dataset.target)
    if group is None:
        subjects = find_subjects(table, candidates, typed)
        notices += subjects or find_subjects_beside(table, _identifier(table), labelled)
        notices += find_duplicate_rows(parts[0])
    else:
        notices = [each for each in notices if each.code != "repeated-subject"]
    notices += find_missing_codes(parts[0], learned.name)
    drift = find_drift(table, typed, labelled, dataset, learned.name) if time is None else []
    # Dropping a date that the target follows would hide the drift, and not cure it.
    dates = [each.columns for each in drift]
    leaks = {each.columns: each for part in parts for each in find_leaks(part, learned.name)}
    notices += drift + [n for n in leaks.values() if n.columns not in dates]
    notices += find_follow_up(dataset, learned.name)
    about_target = describe_occurrences(outcome) or _describe_target(learned)
    reading = [*table.reading, about_target, _describe_columns(schema)]
    reading += _describe_unused(table, {learned.name, *(place.name for place in roles.values())})
    membership = None if by is None else Membership.read(by, table, labelled)
    study = Study(
        dataset, schema, notices, reading, labelled, table.finder, table.joins, membership
    )
    return replace(study, folds=read_folds(folds, table, labelled))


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
    if (identifier := _identifier(table)) is not None:
        is_candidate[identifier] &= identifier in kept or identifier in forced_types(table)
    for role, place in roles.items():
        if role != "target" and replace(place, type=None) == roles.get("target"):
            raise InputError(f"{place.name!r} is both the target and the {role}. Choose one.")
        if place.name in map(str, listed(keep)):
            raise InputError(f"{place.name!r} is the {role}, so it cannot be kept as a feature.")
        if place.position is not None:
            is_candidate[place.position] = False
    if not is_candidate.any():
        raise InputError(
            f"{table.source} has no columns left to choose from. Drop fewer, or check --delimiter."
        )
    return np.flatnonzero(is_candidate), kept


def _identifier(table: Table) -> int | None:
    name = table.options.id
    if table.identifier is not None or name in (None, BY_ORDER):
        return table.identifier
    if "," in str(name) and named_key(table, name):
        return None
    column = find_role("id", name, table, [])
    return column.position if column.table is table else None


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


def _describe_unused(table: Table, used: set[str]) -> list[str]:
    """Columns beside the data often tell the outcome, so none is a candidate unasked."""
    names = [
        name
        for part in table.parts[1:]
        for position, name in enumerate(part.names)
        if part.named and position != part.identifier and not name.startswith("__index")
    ]
    unused = [name for name in names if name not in used and table.position(name) is None]
    return [f"Not candidates unless named in --keep or --types: {listing(unused)}."] * bool(unused)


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
