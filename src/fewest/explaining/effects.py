"""How the prediction follows one column: accumulated local effects (Apley and Zhu, 2020).

Each step along a column is measured only on the rows that lie in that step, so the model is not
asked about rows that could not exist. The steps are added up on the model's own scale, on which a
linear model is a line, and probabilities stay between 0 and 1.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.data.profile import ColumnProfile
from fewest.models.predictor import Predictor
from fewest.tables.values.columns import ColumnType

_MOST_POINTS = 22
_MOST_LEVELS = 50
_FEW_VALUES = 8
_ROWS, _CELLS = 256, 50_000
"""Each column's steps share so many rows, or fewer where the rows are long."""
_SLACK = 0.02
_FINER = 200


@dataclass(frozen=True)
class Effect:
    values: Floats
    """Rising values or codes of the column, then NaN if training had missing values."""
    predictions: Floats
    """``(values, width)``: the number, or each class's probability."""
    is_cut: bool = False
    """Whether it stops short, where the column alone would carry the prediction beyond that of any
    row. That happens where other columns move with it and cancel it."""


def local_effects(
    predictor: Predictor,
    rows: Floats,
    profile: ColumnProfile,
    types: Mapping[int, ColumnType],
    columns: Iterable[int],
    span: Floats | None = None,
) -> list[Effect]:
    """The effect of each of ``columns``, measured on ``rows``.

    ``span`` has the least and the greatest outputs of real rows, where ``rows`` are made up.
    """
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    outputs = predictor.outputs(rows)[0]
    outputs = outputs if span is None else np.clip(outputs, *span)
    return [
        _effect(predictor, rows, outputs, profile, column, types.get(column) or ColumnType())
        for column in columns
    ]


def _effect(
    predictor: Predictor,
    rows: Floats,
    outputs: Floats,
    profile: ColumnProfile,
    column: int,
    learned: ColumnType,
) -> Effect:
    own, is_ordered = rows[:, column], learned.kind != "category"
    values = _grid(profile, column, learned)
    heights = _accumulated(predictor, rows, column, values, is_ordered, outputs.shape[1])
    at_rows = _heights_at(own, values, heights, is_ordered)
    heights, at_rows = heights - at_rows.mean(axis=0), at_rows - at_rows.mean(axis=0)
    slack = _SLACK * np.ptp(outputs, axis=0).max() + 1e-9 * np.abs(outputs).max()
    reach = np.array([outputs.min(axis=0), outputs.max(axis=0)]) - outputs.mean(axis=0)
    is_cut = not _within(heights, reach + slack * np.array([[-1], [1]])).all()
    if is_cut and is_ordered and len(values) > _FEW_VALUES:
        values, heights = _cut(values, heights, reach)
    # What the other columns add to each row. Of an effect that they cancel, none is taken out.
    shown = (outputs * at_rows).sum() / max(float(np.square(at_rows).sum()), 1e-300)
    others = (outputs - np.clip(shown, 0, 1) * at_rows)[:_ROWS]
    heights = np.clip(heights, *reach) if is_cut else heights
    moved = heights[:, None] + others + (outputs.mean(0) - others.mean(0))
    answers = predictor.decision.answers(moved.reshape(1, -1, outputs.shape[1]))
    return Effect(values, answers.reshape(len(values), len(others), -1).mean(axis=1), is_cut)


def _grid(profile: ColumnProfile, column: int, learned: ColumnType) -> Floats:
    values = np.unique(profile.quantiles(column))
    if learned.kind == "category":
        if len(learned.levels) <= _MOST_LEVELS:
            values = np.arange(float(len(learned.levels)))
    elif len(values) > _MOST_POINTS:
        values = values[np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(np.intp)]
    elif len(values) < 2:  # Nearly all rows are alike, and the few others carry the effect.
        values = np.unique([profile.lowest[column], *values, profile.highest[column]])
    values = values[~np.isnan(values)]
    return np.append(values, np.nan) if profile.missing[column] or not len(values) else values


def _accumulated(
    predictor: Predictor, rows: Floats, column: int, values: Floats, is_ordered: bool, width: int
) -> Floats:
    """The outputs at each value, less those at the first.

    A number steps from the one below. A level steps from the commonest, and a missing value from
    that or from the middle number.
    """
    own, count = rows[:, column], len(values)
    usual = (count - 1) // 2 if is_ordered else int((own[:, None] == values).sum(axis=0).argmax())
    ends = [at for at in range(count) if at != (0 if is_ordered else usual)]
    starts = [at - 1 if is_ordered and not np.isnan(values[at]) else usual for at in ends]
    starts = np.minimum(starts, count - 1 - np.isnan(values[-1])).astype(np.intp).tolist()
    heights = np.zeros((count, width))
    if not ends:
        return heights
    most = max(min(_ROWS, _CELLS // rows.shape[1]) // len(ends), 2)
    members = [
        _rows_in_step(own, values[start], values[end], is_ordered)[:most]
        for start, end in zip(starts, ends, strict=True)
    ]
    sizes, X = [len(step) for step in members], np.tile(rows[np.concatenate(members)], (2, 1))
    X[:, column] = np.repeat(values[starts + ends], sizes + sizes)
    before, after = np.split(predictor.outputs(X)[0], 2)
    changes = np.split(after - before, np.cumsum(sizes)[:-1])
    for start, end, change in zip(starts, ends, changes, strict=True):
        heights[end] = heights[start] + change.mean(axis=0)
    return heights


def _rows_in_step(own: Floats, start: float, end: float, is_ordered: bool) -> Ints:
    if np.isnan(end):
        inside = np.isnan(own)
    else:
        inside = (start <= own) & (own <= end) if is_ordered else (own == start) | (own == end)
    return np.flatnonzero(inside) if inside.any() else np.argsort(np.abs(own - start))[:4]


def _heights_at(own: Floats, values: Floats, heights: Floats, is_ordered: bool) -> Floats:
    """The curve at each row's own value. Beyond its ends, a number's goes straight on."""
    known = values[~np.isnan(values)]
    if not is_ordered or len(known) < 2:
        return heights[np.minimum(np.searchsorted(values, own), len(values) - 1)]
    upper = np.clip(np.searchsorted(known, own), 1, len(known) - 1)
    share = ((own - known[upper - 1]) / np.diff(known)[upper - 1]).clip(-1, 2)[:, None]
    between = (1 - share) * heights[upper - 1] + share * heights[upper]
    return np.where(np.isnan(own)[:, None], heights[-1], between)


def _within(heights: Floats, reach: Floats) -> Bools:
    return ((reach[0] <= heights) & (heights <= reach[1])).all(axis=1)


def _cut(values: Floats, heights: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """The stretch around the curve's mean over which it stays within ``reach``."""
    count = int((~np.isnan(values)).sum())
    steps, places = np.arange(count), np.arange((count - 1) * _FINER + 1) / _FINER
    fine = np.column_stack([np.interp(places, steps, line) for line in heights[:count].T])
    centre = int(np.abs(fine[1:-1]).max(axis=1).argmin()) + 1
    beyond = np.flatnonzero(~_within(fine, reach))
    first = min(beyond[beyond < centre].max(initial=-1) + 1, centre - 1)
    last = max(beyond[beyond > centre].min(initial=len(fine)) - 1, centre + 1)
    knots = steps * _FINER
    kept = np.unique([first, *knots[(first < knots) & (knots < last)], last])
    along = np.interp(places[kept], steps, values[:count])
    return np.append(along, values[count:]), np.vstack([fine[kept], heights[count:]])
