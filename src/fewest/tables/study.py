"""From a table and the user's wishes to a data set that is ready for a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fewest.core.arrays import Bools, Ints
from fewest.core.columns import ColumnFinder, Columns, listed
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.core.folds import Folds
from fewest.core.shell import for_shell
from fewest.data import Dataset, make_dataset
from fewest.tables.audit.actions import Limits, act
from fewest.tables.audit.endpoints import find_entry
from fewest.tables.audit.likeness import Audited
from fewest.tables.audit.magnitudes import check_magnitudes
from fewest.tables.audit.redundant_columns import used_columns
from fewest.tables.audit.spellings import part_symbols
from fewest.tables.censoring import find_censoring
from fewest.tables.events import (
    Labelled,
    describe_events,
    find_second,
    learn_outcome,
    task_asked,
    unpacked,
)
from fewest.tables.folds import read_folds, with_fold_column
from fewest.tables.identity import named_key
from fewest.tables.joining import in_row_order, join_labels
from fewest.tables.long_tables import wide_if_long
from fewest.tables.membership import Membership
from fewest.tables.options import BY_ORDER
from fewest.tables.roles import (
    Place,
    find_role,
    find_target,
    join_role_files,
    learn_ordered,
    place_of,
    read_rows,
    without_overruling,
)
from fewest.tables.schema import Schema
from fewest.tables.screening import Preferences, screen
from fewest.tables.table import Table
from fewest.tables.target import TargetColumn, report_rare_classes, without_codes
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import forced_types, learn_columns


@dataclass(frozen=True)
class Study:
    """A data set, the schema of its columns, the audit's findings, and how the table was read."""

    dataset: Dataset
    schema: Schema
    notices: list[Notice]
    reading: list[str]
    labelled: Ints
    """For each row of ``dataset``, its position in the table."""
    finder: ColumnFinder = field(repr=False)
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
    costs: Mapping[Any, Any] | Sequence[Any] | None = None,
    bundled: Columns | None = None,
    own_folds: bool = False,
    covariates: Columns | None = None,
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
        Columns, files or values that describe the rows. They are never candidates. The audit
        adds the groups and the time order that it finds, unless told ``"none"``.
    by : str, int or array, optional
        A column whose values are subgroups. It stays a candidate.
    folds : str, int or array, optional
        Likewise, the outer fold of each row.
    keep, drop : names, positions or patterns, optional
        Columns that the audit must not set aside, and columns to leave out.
    costs, bundled : optional
        Costs by name or pattern, or one for each column; and the columns that are in bundles. They
        decide which of two equal columns stays.
    own_folds : bool
        Whether the caller has outer folds of its own, which no time order may then replace.
    covariates : names, positions or patterns, optional
        Those of the kept columns that will be adjusted for. Such a batch is not held out whole.

    Examples
    --------
    >>> from fewest.tables import read_table
    >>> columns = {"site": ["A"] * 4, "dose": [1, 2, 3, 5], "cured": ["no", "no", "yes", "yes"]}
    >>> dataset = build_study(read_table(columns), target="cured").dataset
    >>> dataset.names, dataset.target.tolist()
    (['dose'], [0, 0, 1, 1])
    """
    beside = {"target": target, "labels": labels, "event": event, "entry": entry, "by": by}
    beside |= {"exposure": exposure, "folds": folds, "group": group, "time": time, "weight": weight}
    beside, moved = in_row_order(table, beside)
    target, labels, event, entry, by, exposure, folds, group, time, weight = beside.values()
    group, may_group = without_overruling(group, table)
    time, may_order = without_overruling(time, table)
    target, event = unpacked(target, event)
    labels, event = unpacked(labels, event)
    task = task_asked(task, event, exposure, horizon, entry)
    given = {"group": group, "time": time, "weight": weight}
    others = [time, weight, event, exposure, by, folds, *listed(keep), *listed(drop)]
    table = wide_if_long(table, target, labels, group, others)
    table, given = join_role_files(join_labels(table, labels, target, group), given)
    drop = with_fold_column(drop, folds)
    table = table.borrow([*listed(keep), *listed(drop), *table.options.types])
    notices, forced = [*table.notices, *moved], forced_types(table)
    column = find_target(table, target, labels, notices)
    second = find_second(event, exposure, table, notices)
    forced_target = forced.get(column.position) if column.table is table else None  # type: ignore[arg-type]
    column = without_codes(column, forced_target)
    learn = partial(learn_outcome, column, forced_target, task, positive, second, horizon)
    n_earlier = len(notices)
    outcome = learn(None if entry is None else find_role("entry", entry, table, notices))
    if task == "survival" and entry is None:
        taken = [*table.finder.find([*listed(keep), *listed(drop)]), *forced]
        if entered := _entry(table, outcome, taken, [column.name, *given.values()], notices):
            del notices[n_earlier:]
            outcome = learn(entered)
            notices.append(_report_entry(entered.name))
    learned, labelled = outcome.learned, outcome.rows
    described = {r: find_role(r, v, table, notices) for r, v in given.items() if v is not None}
    rows = read_rows(labelled, *(described.get(role) for role in given))
    described |= outcome.columns
    places = {role: place_of(item, table) for role, item in {"target": column, **described}.items()}
    roles = {role: place for role, place in places.items() if place}
    if "time" in roles:
        roles["time"] = replace(roles["time"], type=learn_ordered(described["time"]))

    is_candidate, kept = _candidates(table, roles, keep, drop)
    candidates, empty = used_columns(table, is_candidate, kept)
    typed = learn_columns(table, candidates)
    part_symbols(table, typed, labelled, outcome.response)
    protected = np.union1d(kept, list(forced)).astype(np.intp)
    wishes = Preferences(protected, table.finder.find(bundled), _by_name(costs, table, roles))
    matrix, positions, findings = screen(table, candidates, typed, labelled, wishes)
    schema = Schema.of(table, positions, typed.types)
    dataset = make_dataset(matrix, outcome.response, **rows, names=schema.names, kinds=schema.kinds)
    check_magnitudes(replace(dataset, response=dataset.response.parts()[0]), learned.name, labelled)

    notices += empty + findings
    if learned.classes:
        notices += report_rare_classes(learned, dataset.target)
    membership = None if by is None else Membership.read(by, table, labelled)
    named = frozenset(place.name for place in roles.values())
    limits = Limits(
        {table.names[at] for at in protected} | {membership.column if membership else ""},
        described["group"].name if "group" in described else None,
        may_group,
        may_order,
        own_folds or folds is not None,
    )
    adjusted = frozenset(table.names[at] for at in table.finder.find(covariates))
    audited = Audited(table, typed, labelled, positions, dataset, named, adjusted)
    verdict = act(audited, learned.name, limits)
    if len(verdict.positions) < len(positions):
        schema = Schema.of(table, verdict.positions, typed.types)
    for role, name in verdict.roles.items():
        position = table.position(name)
        time_type = typed.types.get(position) if role == "time" and position is not None else None
        roles[role] = Place(name, None, time_type, is_inferred=True)
    schema, dataset = replace(schema, target=learned, roles=roles), verdict.dataset
    censoring = find_censoring(table, typed, verdict.positions, labelled, dataset.X, notices)
    dataset = replace(dataset, censoring=censoring)
    notices += verdict.notices
    about_target = describe_events(outcome) or _describe_target(learned)
    reading = [*table.reading, about_target, _describe_columns(schema)]
    reading += _describe_unused(table, {learned.name, *(place.name for place in roles.values())})
    study = Study(
        dataset, schema, notices, reading, labelled, table.finder, table.joins, membership
    )
    return replace(study, folds=read_folds(folds, table, labelled))


def _candidates(
    table: Table, roles: dict[str, Place], keep: Columns | None, drop: Columns | None
) -> tuple[Bools, Ints]:
    """Which columns are to be chosen from, and those among them that the user keeps."""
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
    return is_candidate, kept


def _identifier(table: Table) -> int | None:
    name = table.options.id
    if table.identifier is not None or name in (None, BY_ORDER):
        return table.identifier
    if "," in str(name) and named_key(table, name):
        return None
    column = find_role("id", name, table, [])
    return column.position if column.table is table else None


def _entry(
    table: Table, outcome: Labelled, taken: list[int], roles: list[Any], notices: list[Notice]
) -> Column | None:
    """The column that says when rows came under observation, if the table shows one."""
    names = {table.names[at] for at in taken} | {role for role in roles if isinstance(role, str)}
    position = find_entry(table, outcome.response.values["time"], outcome.rows, names)
    return None if position is None else Column.at(table, position, notices)


def _report_entry(name: str) -> Notice:
    message = (
        f"No row ends before its {name!r}, so took it for the entry: rows are at risk only from "
        f"then on. To overrule, use --drop {for_shell(name)} or --keep {for_shell(name)}."
    )
    return Notice("follow-up-leak", message, (name,), acted=True)


def _by_name(costs: Any, table: Table, roles: dict[str, Place]) -> Mapping[Any, Any]:
    """A list that has no cost for each column says nothing of those that are set aside."""
    if costs is None or isinstance(costs, Mapping):
        return costs or {}
    taken = {place.position for place in roles.values()}
    names = [name for at, name in enumerate(table.names) if at not in taken]
    return dict(zip(names, costs, strict=True)) if len(costs) == len(names) else {}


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
