"""What the audit does to a data set: which columns go, and how its rows are to be split."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.errors import InputError, Notice
from fewest.data import Dataset
from fewest.tables.audit.drift import find_drift
from fewest.tables.audit.endpoints import find_endpoints
from fewest.tables.audit.follow_up import find_follow_up
from fewest.tables.audit.grouping import group_rows
from fewest.tables.audit.leaks import find_leaks
from fewest.tables.audit.likeness import Audited


@dataclass(frozen=True)
class Limits:
    """What the user has settled, and the audit must therefore leave alone."""

    protected: set[str]
    group: str | None
    """The name of the user's own groups."""
    may_group: bool
    may_order: bool
    own_folds: bool


@dataclass(frozen=True)
class AuditResult:
    """The data set after the audit, the ``positions`` of its columns in the table, and why."""

    dataset: Dataset
    positions: Ints
    notices: list[Notice]
    roles: dict[str, str]
    """The names of the columns that the audit took for the ``group`` and the ``time``."""


def act(audited: Audited, target_name: str, limits: Limits) -> AuditResult:
    find = find_endpoints if audited.dataset.task == "survival" else find_follow_up
    notices = find(audited.dataset, target_name, limits.protected)
    leaking = {notice.columns[0] for notice in notices if notice.acted}
    audited = replace(_without(audited, leaking, notices), roles=audited.roles | leaking)

    grouping = group_rows(audited, limits.group, acts=limits.may_group)
    notices += grouping.notices
    rows, roles = replace(audited.dataset.rows, groups=grouping.groups), {}
    if limits.group is None and grouping.columns:
        roles["group"] = grouping.columns[-1]
    drift = None
    if rows.time is None:
        drift = find_drift(audited, rows.groups, acts=limits.may_order and not limits.own_folds)
    if drift is not None:
        notices.append(drift.notice)
        if drift.time is not None:
            rows, roles["time"] = replace(rows, time=drift.time), drift.name
    # No fold tests a group that it trained on, so a column that names the groups is of no use.
    naming = set(grouping.columns) - limits.protected
    if len(audited.positions) > len(naming):
        audited = _without(audited, naming, notices)
    dataset = replace(audited.dataset, rows=rows)

    parts = [replace(dataset, response=part) for part in dataset.response.parts()]
    leaks = {notice.columns: notice for part in parts for notice in find_leaks(part, target_name)}
    # Dropping a date that the target follows would hide the drift, and not cure it.
    leaks.pop(drift.notice.columns if drift else (), None)
    return AuditResult(dataset, audited.positions, [*notices, *leaks.values()], roles)


def _without(audited: Audited, names: set[str], notices: list[Notice]) -> Audited:
    dataset = audited.dataset
    if not names or names.isdisjoint(dataset.names):
        return audited
    kept = np.array([at for at, name in enumerate(dataset.names) if name not in names], np.intp)
    if not kept.size:
        raise InputError(f"No column is left to choose from. {notices[0].message}")
    kinds = {
        new: dataset.kinds[old] for new, old in enumerate(kept.tolist()) if old in dataset.kinds
    }
    left = replace(
        dataset, X=dataset.X[:, kept], names=[dataset.names[at] for at in kept], kinds=kinds
    )
    return replace(audited, dataset=left, positions=audited.positions[kept])
