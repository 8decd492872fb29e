"""Targets that take a second column: a time with its event, and a count with its exposure."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.errors import InputError, Notice, counted, listing, unknown
from fewest.tables.roles import find_role
from fewest.tables.status import event_label
from fewest.tables.table import Table
from fewest.tables.target import FollowUp, TargetColumn, labelled_rows, learn_target, match_label
from fewest.tables.values.columns import Column
from fewest.tables.values.spellings import ALWAYS_MISSING, BOOLEANS, as_text, fold
from fewest.targets import Target
from fewest.targets.checks import is_survival, survival_fields
from fewest.targets.follow_up import follow_up_notices, well_followed_until

_FEW_EVENTS = 20


@dataclass(frozen=True)
class Labelled:
    """The rows that have an outcome, and what was read to learn it."""

    learned: TargetColumn
    response: Target
    rows: Ints
    columns: dict[str, Column]
    """By role: the ``event``, the ``entry`` and the ``exposure``, where there are such."""


def task_asked(task: str | None, event: Any, exposure: Any, horizon: Any, entry: Any) -> str | None:
    """The task that these options imply, if they agree."""
    implied = "survival" if event is not None else "counts" if exposure is not None else task
    if event is not None and exposure is not None:
        raise InputError("--event is for survival times, and --exposure for counts. Give one.")
    if task not in (None, implied):
        flag = "--event" if implied == "survival" else "--exposure"
        raise InputError(f"{flag} makes the task {implied}, not {task}. Leave one of them out.")
    if implied == "survival" and event is None:
        raise InputError("Survival needs to know which rows had the event. Name it with --event.")
    for flag, given in (("--horizon", horizon), ("--entry", entry)):
        if given is not None and implied != "survival":
            raise InputError(f"{flag} is for survival times. Add --event, or leave it out.")
    return implied


def unpacked(values: Any, event: Any = None) -> tuple[Any, Any]:
    """The times and the events of scikit-survival's form of target. Anything else stays."""
    if not is_survival(values):
        return values, event
    if event is not None:
        raise InputError("The target holds its events already. Leave out event.")
    events, times = survival_fields(values)
    return pl.Series("time", times), pl.Series("event", events)


def find_second(event: Any, exposure: Any, table: Table, notices: list[Notice]) -> Column | None:
    role, given = ("exposure", exposure) if event is None else ("event", event)
    return None if given is None else find_role(role, given, table, notices)


def needed_second(
    learned: TargetColumn, own: Column | None, event: Any, table: Table, notices: list[Notice]
) -> Column | None:
    """The same for judging later rows: an ``event`` that was given, or their table's ``own``."""
    if learned.follow_up is not None and event is not None:
        return find_role("event", event, table, notices)
    if own is None and learned.second is not None:
        raise InputError(
            f"Training used {learned.second!r} as the {'exposure' if learned.is_count else 'event'}"
            f", but {table.source} has no such column. Add it."
        )
    return own


def learn_survival(
    times: Column, status: Column, entry: Column | None, positive: Any, horizon: Any
) -> Labelled:
    learned, values = _learn_amounts(times, "Survival times")
    labels = _labels(status)
    event = _event_label(labels, positive, status)
    draft = FollowUp(status.name, labels, event, 0.0, 0.0, entry.name if entry else None)
    found = read_outcome(replace(learned, follow_up=draft), values, times, status, entry)
    rows, outcomes = found.rows, found.response.values
    events = outcomes["event"]
    if not events.any():
        raise _no_events(status)
    _note_few_events(int(events.sum()), status)
    longest = float(values[rows].max())
    outcomes["horizon"] = horizon = _horizon(horizon, values[rows][events], longest)
    times.notices.extend(follow_up_notices(outcomes, "the rows"))
    until = well_followed_until(outcomes)
    follow_up = replace(draft, horizon=horizon, longest=longest, well_followed_until=until)
    return replace(found, learned=replace(learned, follow_up=follow_up))


def learn_counts(counts: Column, exposure: Column | None, positive: Any) -> Labelled:
    if positive is not None:
        raise InputError("--positive names a class, but the target is a count. Leave it out.")
    learned, values = _learn_amounts(counts, "Counts")
    learned = replace(learned, is_count=True, exposure=exposure.name if exposure else None)
    found = read_outcome(learned, values, counts, exposure)
    if not np.nansum(values):
        raise InputError(f"Every count of {counts.name!r} is zero. Give rows that have events.")
    _note_few_events(int(np.nansum(values)), counts)
    return found


def read_outcome(
    learned: TargetColumn,
    values: Floats,
    column: Column,
    second: Column | None,
    entry: Column | None = None,
) -> Labelled:
    """The rows' ``values`` as a target, with the event or exposure in the ``second`` column."""
    if learned.follow_up is not None:
        assert second is not None
        rows, events = _followed(values, column, read_events(second, learned.follow_up), second)
        if entry is None:
            return Labelled(learned, learned.target(values[rows], events), rows, {"event": second})
        entries = _entries(entry, values, column)
        if not (is_observed := ~np.isnan(entries[rows])).any():
            raise InputError(f"No row has a {column.name!r} after its {entry.name!r}. Check both.")
        rows = rows[is_observed]
        response = learned.target(values[rows], events[is_observed], entries[rows])
        return Labelled(learned, response, rows, {"event": second, "entry": entry})
    rows = labelled_rows(values, column)
    if learned.is_count:
        rule = "A count is a whole number of zero or more. Correct it, or use --task regression."
        _refuse((values < 0) | (values % 1 > 0), values, column, rule)
    if second is None:
        return Labelled(learned, learned.target(values[rows]), rows, {})
    response = learned.target(values[rows], read_exposures(second, rows))
    return Labelled(learned, response, rows, {"exposure": second})


def read_exposures(column: Column, rows: Ints) -> Floats:
    values = _learn_amounts(column, "Exposures")[1]
    is_bad = np.zeros(len(values), dtype=bool)
    is_bad[rows] = ~(values[rows] > 0)
    _refuse(is_bad, values, column, "An exposure is above zero. Correct it, or remove the row.")
    return values[rows]


def read_events(status: Column, follow_up: FollowUp) -> Floats:
    """One for the event, zero for any other status that training knew, and NaN for none."""
    text, known = _spelled(status), follow_up.labels
    codes = {label: match_label(label, known) for label in _labels(status)}
    if set(known) <= {"0", "1"}:  # Training rows may all have had the event.
        codes = {label: match_label(label, known := ("0", "1")) for label in codes}
    if strange := [label for label, code in codes.items() if code is None]:
        raise InputError(
            f"{status.name!r} holds {listing(strange)}, but training had {listing(known)}, with "
            f"{follow_up.event!r} for the event. Use those, or remove the rows."
        )
    events = {label: float(known[code or 0] == follow_up.event) for label, code in codes.items()}
    return text.replace_strict(events, default=None, return_dtype=pl.Float64).to_numpy()


def check_horizon(horizon: Any, longest: float) -> float:
    if isinstance(horizon, bool) or not isinstance(horizon, Real) or not float(horizon) > 0:
        raise InputError(f"The horizon is {horizon!r}. Give a time above zero.")
    if float(horizon) > longest:
        raise InputError(
            f"The horizon is {horizon:g}, but no row was followed beyond {longest:g}. "
            "Give an earlier one, in the unit of the times."
        )
    return float(horizon)


def _horizon(given: Any, event_times: Floats, longest: float) -> float:
    """By default the median time of the events, to two digits."""
    if given is None:
        return float(np.clip(float(f"{np.median(event_times):.2g}"), event_times.min(), longest))
    if (horizon := check_horizon(given, longest)) < event_times.min():
        raise InputError(
            f"The horizon is {horizon:g}, but the first event came at {event_times.min():g}. "
            "Give a later one, in the unit of the times."
        )
    return horizon


def _learn_amounts(column: Column, what: str) -> tuple[TargetColumn, Floats]:
    learned = replace(column, notices=[], position=None).learn(None)
    if learned.kind == "date" or (learned.kind == "category" and learned.levels):
        held = "dates" if learned.kind == "date" else listing(learned.levels, 4)
        raise InputError(f"{what} are numbers, but {column.name!r} holds {held}. Give it numbers.")
    values = column.read(learned)
    return TargetColumn(column.name, type=learned), np.where(np.isinf(values), np.nan, values)


def _followed(times: Floats, column: Column, events: Floats, status: Column) -> tuple[Ints, Floats]:
    """The rows that have both a time and a status, and their events."""
    _refuse(times < 0, times, column, "A time is zero or more. Correct it, or remove the row.")
    rows = np.intersect1d(labelled_rows(times, column), labelled_rows(events, status))
    if rows.size == 0:
        raise InputError(f"No row has both {column.name!r} and {status.name!r}. Fill them in.")
    return rows, events[rows]


def _entries(entry: Column, times: Floats, column: Column) -> Floats:
    """When each row came under observation. NaN where that is unknown, or lasted no time."""
    entries = _learn_amounts(entry, "Entry times")[1]
    rule = (
        f"An entry is from zero up to the row's {column.name!r}, on the same clock. If that "
        "counts from the entry, add the two, or leave out --entry."
    )
    _refuse((entries < 0) | (entries > times), entries, entry, rule)
    labelled_rows(entries, entry)
    if (is_instant := (entries == times) & (entries > 0)).any():
        message = (
            f"Left out {counted(int(is_instant.sum()), 'row')} whose {entry.name!r} equals "
            f"{column.name!r}, such as row {is_instant.argmax() + 1:,}: they were never at risk. "
            "Give finer times to use them."
        )
        entry.notices.append(Notice("missing-target", message, (entry.name,)))
    return np.where(is_instant, np.nan, entries)


def _refuse(is_bad: Bools, values: Floats, column: Column, rule: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        held = "missing" if np.isnan(values[row]) else f"{values[row]:g}"
        raise InputError(
            f"{column.name!r} is {held} in row {row + 1:,} of {column.table.source}. {rule}"
        )


def _spelled(status: Column) -> pl.Series:
    """One spelling for each status: yes and no become 1 and 0, and a missing value null."""
    text = status.text if status.cells.dtype == pl.String else as_text(status.cells)
    absent = {*ALWAYS_MISSING, "na", *status.absent}
    spellings = {
        label: None if fold(label) in absent else _plain(label)
        for label in text.drop_nulls().unique()
    }
    return text.replace_strict(spellings, default=None, return_dtype=pl.String)


def _plain(label: str) -> str:
    word = fold(label)
    return f"{BOOLEANS[word]:g}" if word in BOOLEANS else re.sub(r"^(-?\d+)[.,]0+$", r"\1", word)


def _labels(status: Column) -> tuple[str, ...]:
    return tuple(sorted(_spelled(status).drop_nulls().unique()))


def _event_label(labels: tuple[str, ...], positive: Any, status: Column) -> str:
    if positive is not None:
        if (code := match_label(_plain(str(positive)), labels)) is None:
            raise unknown("status", positive, labels, repr(status.name))
        return labels[code]
    if not labels or (event := event_label(status.name, labels, status.notices)) is None:
        raise _no_events(status)
    return event


def _note_few_events(count: int, column: Column) -> None:
    if count < _FEW_EVENTS:
        message = (
            f"{column.name!r} holds only {counted(count, 'event')}, too few to choose columns by, "
            "however many rows there are. Gather more rows, or follow them for longer."
        )
        column.notices.append(Notice("few-events", message, (column.name,)))


def _no_events(status: Column) -> InputError:
    return InputError(
        f"No row of {status.name!r} has the event, so there is nothing to learn. "
        "Give rows that have, or name the event with --positive."
    )


def learn_outcome(
    column: Column,
    forced: str | None,
    task: str | None,
    positive: Any,
    second: Column | None,
    horizon: Any,
    entry: Column | None,
) -> Labelled:
    """The target of any task, from its column and from the ``second``: its event or exposure."""
    if task == "counts":
        return learn_counts(column, second, positive)
    if second is not None:
        return learn_survival(column, second, entry, positive, horizon)
    return read_outcome(*learn_target(column, task, positive, forced), column, None)


def describe_events(found: Labelled) -> str | None:
    learned, n_rows = found.learned, len(found.rows)
    if (follow_up := learned.follow_up) is not None:
        n_events = int(found.response.values["event"].sum())
        entering = f"Rows are at risk after {follow_up.entry!r}. " * bool(follow_up.entry)
        return (
            f"The target {learned.name!r} is the time until {follow_up.name!r} is "
            f"{follow_up.event!r}, with {n_events:,} events in {n_rows:,} rows. "
            f"{entering}The horizon is {follow_up.horizon:g}."
        )
    per = "" if learned.exposure is None else f", in the exposure {learned.exposure!r}"
    return f"The target {learned.name!r} is a count{per}." if learned.is_count else None
