"""Whether later rows are like those of training. The bars are high, so that a warning is news."""

from collections.abc import Collection, Iterator

import numpy as np

from fewest.core.arrays import Bools, Floats, Matrix, dense
from fewest.core.errors import Notice, counted, listing
from fewest.data.profile import ColumnProfile, extremes, missing_shares, sampled
from fewest.tables import Schema
from fewest.tables.values.showing import spelled

_RISK = 1e-4
"""The chance that rows like those of training have any column pass for shifted."""
_CLEAR_SHIFT = 0.25
"""The least share of the rows that must have moved."""
_MOST_CELLS = 500_000
_MOST_SPANS = 5


def drift_notices(
    X: Matrix, schema: Schema, profile: ColumnProfile | None, reported: Collection[str] = ()
) -> Iterator[Notice]:
    """Reading explained the missing values of ``reported`` columns. Some runs have no profile."""
    if 0 in X.shape:
        return
    names, missing = np.array(schema.names, dtype=object), missing_shares(X)
    is_empty = missing == 1 if profile is None else _newly_empty(missing, X.shape[0], profile)
    if empty := [name for name in names[is_empty] if name not in reported]:
        first = schema.names.index(empty[0])
        before = "" if profile is None else f", against {profile.missing[first]:.0%} in training"
        message = (
            f"{empty[0]!r} is missing in {missing[first]:.0%} of these rows{before}, so the model "
            f"fills it in and will do worse than estimated.{_likewise(empty)} Check its source."
        )
        yield Notice("column-empty", message, tuple(empty))
    if profile is None:
        return
    if isinstance(X, np.ndarray) and len(names) > 1 and missing.all() and not profile.missing.all():
        yield from _empty_rows(X)
    kinds = np.array([schema.kinds.get(at, "number") for at in range(len(names))])
    (low, high), (least, most) = _limits(profile, X.shape[0]), extremes(X)
    is_far = ((least < low) | (most > high)) & (kinds != "category")
    if (far := np.flatnonzero(is_far)).size:
        yield _far_notice(dense(X[:, far]), low[far], high[far], far.tolist(), schema, profile)
    # Later rows have later dates, which is no news.
    if shifted := names[_are_shifted(X, profile) & ~is_far & (kinds != "date")].tolist():
        message = (
            f"The values of {listing(shifted)} have clearly shifted since training, so the "
            "estimate may not hold. Check units and sources, and evaluate on rows like these."
        )
        yield Notice("column-shifted", message, tuple(shifted))


def _empty_rows(X: Floats) -> Iterator[Notice]:
    if (rows := np.flatnonzero(np.isnan(X).all(axis=1))).size:
        message = (
            f"Every chosen column is missing in {counted(len(rows), 'row')}, such as row "
            f"{rows[0] + 1:,}, so the prediction there says nothing. Fill such rows or remove them."
        )
        yield Notice("row-empty", message)


def _likewise(names: list[str]) -> str:
    return f" Likewise {listing(names[1:])}." if names[1:] else ""


def _clear_gap(n_rows: float, n_before: float, n_columns: int) -> float:
    """The gap between two cumulative shares that is both large and beyond chance (Smirnov)."""
    chance = np.sqrt(np.log(2 * n_columns / _RISK) / 2 * (1 / n_rows + 1 / n_before))
    return max(float(chance), _CLEAR_SHIFT)


def _newly_empty(missing: Floats, n_rows: int, profile: ColumnProfile) -> Bools:
    has_grown = missing - profile.missing > _clear_gap(n_rows, profile.n_independent, len(missing))
    return has_grown | ((missing == 1) & (profile.missing**n_rows < _RISK))


def _limits(profile: ColumnProfile, n_rows: int) -> tuple[Floats, Floats]:
    """Far is a whole training range beyond its end: more on a long tail, or among more rows."""
    ordered = np.sort(profile.rows, axis=0)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    lower, middle, upper = (
        ordered[(share * last).round().astype(np.intp), np.arange(len(last))]
        for share in (0.1, 0.5, 0.9)
    )
    span = profile.highest - profile.lowest
    reach = span * (1 + np.log10(max(n_rows / profile.n_independent, 1)))

    def spans(end: Floats, shoulder: Floats, opposite: Floats) -> Floats:
        """A normal sample has even shoulders, and ends about twice as far out."""
        with np.errstate(divide="ignore", invalid="ignore"):
            length = (end - middle) / (shoulder - middle) / 2
            lean = (shoulder - middle) / (middle - opposite)
        return np.fmin(np.fmax(np.fmax(np.abs(length), np.abs(lean)), 1), _MOST_SPANS)

    return (
        profile.lowest - reach * spans(profile.lowest, lower, upper),
        profile.highest + reach * spans(profile.highest, upper, lower),
    )


def _far_notice(
    values: Floats,
    low: Floats,
    high: Floats,
    columns: list[int],
    schema: Schema,
    profile: ColumnProfile,
) -> Notice:
    names, first = [schema.names[at] for at in columns], columns[0]
    rows = np.flatnonzero((values[:, 0] < low[0]) | (values[:, 0] > high[0]))
    seen, least, most = (
        spelled(value, schema.types.get(first))
        for value in (values[rows[0], 0], profile.lowest[first], profile.highest[first])
    )
    message = (
        f"{names[0]!r} is far outside its training range of {least} to {most} in "
        f"{counted(len(rows), 'row')}, such as {seen} in row {rows[0] + 1:,}.{_likewise(names)} "
        "Predictions there are guesses: check the units, and any codes for missing values."
    )
    return Notice("outside-training-range", message, tuple(names))


def _are_shifted(X: Matrix, profile: ColumnProfile) -> Bools:
    sample = np.sort(sampled(X, int(np.clip(_MOST_CELLS // X.shape[1], 200, 5000))), axis=0)
    found = np.zeros(X.shape[1], dtype=bool)
    for column, values in enumerate(sample.T):
        values, marks = values[~np.isnan(values)], profile.quantiles(column)
        if len(values) and len(marks):
            steps = np.arange(len(marks) + 1) / len(marks)
            below, within = (
                values.searchsorted(marks, "left") / len(values),
                values.searchsorted(marks, "right") / len(values),
            )
            gap = max((steps[:-1] - within).max(), (below - steps[1:]).max())
            n_before = profile.n_independent * (1 - profile.missing[column])
            found[column] = gap > _clear_gap(len(values), n_before, len(found))
    return found
