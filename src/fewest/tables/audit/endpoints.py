"""In a survival study, the columns that the follow-up determines."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, dense
from fewest.core.errors import Notice
from fewest.data import Dataset
from fewest.tables.audit.endpoint_names import (
    HINTS,
    names_a_moment,
    names_an_end,
    names_an_entry,
    names_an_event,
    names_follow_up,
)
from fewest.tables.audit.follow_up import set_aside
from fewest.tables.audit.likeness import Likeness, spread_out
from fewest.tables.audit.names import matching
from fewest.tables.table import Table

_MOST_ROWS = 3_000
_NARROW = 100
"""In a table with more columns, only those are judged that are typed or whose name invites it."""
_MOST_MOMENTS = 12
_DAYS_IN_A_UNIT = (1, 7, 30.4375, 365.25)
_BY_CHANCE = 15
"""A rule holds for a reason if shuffling the rows would break it so many times."""


def find_entry(table: Table, times: Floats, rows: Ints, taken: set[str]) -> int | None:
    """A column that is named like a start, and that no row's time precedes."""
    for position in matching(table.names if table.named else (), "(?i)start|ent|begin|eintr"):
        name = table.names[position]
        if name not in taken and position not in table.cells.non_numeric and names_an_entry(name):
            entries = table.cells.column(position).cast(float).to_numpy()[rows]
            is_later = np.mean(entries < times) > 0.95 and entries.min() >= 0
            if is_later and _never_exceeds(entries, times, slack=0, by_chance=5):
                return position
    return None


def find_endpoints(dataset: Dataset, target_name: str, protected: set[str]) -> list[Notice]:
    """The column of each notice that has ``acted`` is to be set aside."""
    notices = []
    for column, finding in sorted(_findings(dataset, target_name).items()):
        name = dataset.names[column]
        message = f"{name!r} {finding}, so it is hardly known when you predict."
        if name not in protected:
            message = set_aside(name, finding)
        notices.append(Notice("follow-up-leak", message, (name,), acted=name not in protected))
    return notices


def _findings(dataset: Dataset, target: str) -> dict[int, str]:
    rows = spread_out(np.arange(dataset.n_rows), _MOST_ROWS)
    times, events = dataset.target["time"][rows], dataset.target["event"][rows].astype(bool)
    columns = list(range(len(dataset.names)))
    if len(columns) > _NARROW or sparse.issparse(dataset.X):
        words = [
            at for at in matching(dataset.names, r"^\D*$") if names_an_event(dataset.names[at])
        ]
        columns = sorted({*dataset.kinds, *matching(dataset.names, HINTS), *words})
    X = dense(dataset.X[np.ix_(rows, np.array(columns, dtype=np.intp))]).astype(np.float64)
    found, moments = {}, {}
    for column, values in zip(columns, X.T, strict=True):
        name, kind = dataset.names[column], dataset.kinds.get(column)
        is_amount = kind != "category" and len(np.unique(values)) > 5
        findings = (
            *_of_the_event(name, values, events, is_amount=is_amount),
            *(_of_the_time(name, values, times, target) if is_amount else ()),
        )
        if findings:
            found[column] = findings[0]
        elif is_amount:
            moments[column] = values
    named = {
        c: v for c, v in moments.items() if c in dataset.kinds or names_a_moment(dataset.names[c])
    }
    for later, earlier in _differences(moments, list(named)[:_MOST_MOMENTS], times):
        found.setdefault(later, f"is {dataset.names[earlier]!r} plus {target!r}")
    return found


def _of_the_event(name: str, values: Floats, events: Bools, *, is_amount: bool) -> Iterator[str]:
    is_filled = ~np.isnan(values)
    for who, rows in (("had the event", events), ("were censored", ~events)):
        is_confined = rows[is_filled].all() and rows.mean() ** is_filled.sum() < 1e-6
        if is_confined and (is_filled[rows].mean() > 0.8 or names_a_moment(name)):
            yield f"is filled in only for rows that {who}"
    if is_amount and not names_an_event(name):
        return
    codes = np.unique(values, return_inverse=True)[1]
    if is_amount or codes.max() >= len(codes) / 10:
        return
    likeness = Likeness.within(codes, events[:, None].astype(float))
    if likeness.beyond(0.999, 1e-9):
        yield "says which rows had the event"
    elif names_an_event(name) and likeness.beyond(0.02, 1e-3):
        yield "looks like another endpoint"


def _of_the_time(name: str, values: Floats, times: Floats, target: str) -> Iterator[str]:
    values, times = values[~np.isnan(values)], times[~np.isnan(values)]
    correlation, is_moment = _correlation(values, times), names_a_moment(name)
    if correlation <= 0:
        return
    if correlation > 0.995 and len(values) >= 20:
        yield f"is {target!r} in another form"
    is_named = names_follow_up(name) or names_an_end(name) or names_an_event(name)
    if is_named and correlation * np.sqrt(len(values)) > 2.5:
        yield "is known only when the follow-up ends"
    if _mostly_equal(values, times):
        yield f"equals {target!r} in many rows, as another endpoint does"
    if correlation < 0.2:  # A bound, such as that of a hospital stay, then gives little away.
        return
    ratios = {a / b for a in _DAYS_IN_A_UNIT for b in _DAYS_IN_A_UNIT} if is_moment else {1.0}
    for ratio in ratios:
        slack = 0.0 if ratio == 1 else 0.02
        if _never_exceeds(values * ratio, times, slack):
            yield f"never exceeds {target!r}, so the follow-up bounds it"
        elif _never_exceeds(times, values * ratio, slack):
            yield f"is never below {target!r}, so the follow-up bounds it"


def _correlation(one: Floats, other: Floats) -> float:
    if len(one) < 8:
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) or 1))


def _mostly_equal(values: Floats, times: Floats) -> bool:
    n_equal = np.count_nonzero(values == times)
    if n_equal < max(8, len(values) / 5):
        return False
    ordered = np.sort(times)
    n_alike = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
    return bool(n_equal > 5 * n_alike.mean())


def _never_exceeds(low: Floats, high: Floats, slack: float, by_chance: int = _BY_CHANCE) -> bool:
    """Whether ``low`` is at most ``high`` in every row, though their ranges overlap."""
    high = high * (1 + slack)
    if not (low <= high).all():
        return False
    return bool(np.sort(high).searchsorted(low).mean() >= by_chance)


def _differences(
    columns: dict[int, Floats], named: list[int], times: Floats
) -> Iterator[tuple[int, int]]:
    """Pairs such as the age at the last visit and at the first, whose difference is the time.

    Whole years blur it, so dates and columns that are named like a moment need to fit less well.
    """
    complete = [column for column, values in columns.items() if not np.isnan(values).any()]
    pairs = set(permutations(named, 2))
    if len(complete) > 1:
        covariances = np.cov([times, *(columns[column] for column in complete)])
        own, with_time = np.diag(covariances)[1:], covariances[0, 1:]
        spreads = (own[:, None] + own - 2 * covariances[1:, 1:]) * covariances[0, 0]
        is_close = with_time[:, None] - with_time > 0.98 * np.sqrt(np.maximum(spreads, 1e-300))
        pairs |= {(complete[one], complete[other]) for one, other in np.argwhere(is_close)}
    for later, earlier in sorted(pairs):
        difference = columns[later] - columns[earlier]
        if np.count_nonzero(rows := ~np.isnan(difference)) < 15:
            continue
        unexplained = 1 - max(_correlation(difference[rows], times[rows]), 0) ** 2
        alone = 1 - _correlation(columns[earlier][rows], times[rows]) ** 2
        if unexplained < 0.15 * alone:
            yield later, earlier
