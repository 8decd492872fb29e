"""What a finished model says of each later row: its prediction, its interval, and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from fewest.api.events import chance_columns, exposures, horizon_notices
from fewest.api.options import read_later
from fewest.api.reasons import reasons
from fewest.core.arrays import Array, Floats, Matrix, dense
from fewest.core.checks import check_count
from fewest.core.errors import InputError, Notice, listing
from fewest.explaining.shapley import shapley_values
from fewest.models.points import CardModel
from fewest.record import Record
from fewest.record.card import row_points
from fewest.tables import Table
from fewest.tables.table import unique_names
from fewest.validation.conformal import MissModel
from fewest.validation.drift import drift_notices
from fewest.validation.tested import Tested

_MOST_RESIDUALS = 10_000
_MOST_INPUTS = 20
_ROWS_AN_INPUT = 20
_BLOCK_CELLS = 2**22


@dataclass(frozen=True)
class LaterRows:
    """A later table, its chosen columns as numbers, and what is odd about them."""

    record: Record
    table: Table
    X: Matrix
    exposures: Floats | None
    notices: list[Notice]

    @classmethod
    def read(cls, record: Record, data: Any, reading: Mapping[str, Any]) -> Self:
        table = read_later(record.schema, data, reading)
        X, notices = encoded(record, table)
        return cls(record, table, X, exposures(record, table, notices), notices)

    @cached_property
    def outputs(self) -> Floats:
        return self.record.predictor.outputs(self.X)

    def predictions(self) -> Array:
        decision, classes = self.record.predictor.decision, self.record.schema.classes
        if classes is not None:
            return classes[decision.predictions(self.outputs, "label")[0]]
        values = decision.predictions(self.outputs, "value")[0]
        return values if self.exposures is None else values * self.exposures

    def answers(self, horizon: float | None) -> dict[str, Array]:
        """The prediction, then any probabilities or rate."""
        record, answers = self.record, {"prediction": self.predictions()}
        names = [f"probability_{name}" for name in record.class_names]
        if names := names or ["rate"] * (self.exposures is not None):
            answers |= zip(names, record.predictor.decision.answers(self.outputs).T, strict=True)
        answers |= chance_columns(record, self.outputs, horizon)
        if isinstance(record.predictor.model, CardModel):
            answers |= {column.name: column.to_numpy() for column in row_points(record, self.X)}
        return answers


def encoded(record: Record, table: Table) -> tuple[Matrix, list[Notice]]:
    X, notices = record.schema.encode(table)
    unread = (notice for notice in notices if notice.code in ("unseen-levels", "unreadable-values"))
    reported = {name for notice in unread for name in notice.columns}
    drift = list(drift_notices(X, record.schema, record.profile, reported))
    if any(notice.code == "matched-by-position" for notice in notices):
        _check_order(drift, table)
    return X, [*notices, *drift]


def _check_order(drift: list[Notice], table: Table) -> None:
    """Without names, only the values can show that two columns have changed places."""
    moved = (
        notice for notice in drift if notice.code in ("outside-training-range", "column-shifted")
    )
    if len(unlike := list(dict.fromkeys(name for notice in moved for name in notice.columns))) > 1:
        raise InputError(
            f"The columns of {table.source} have no names, and those in the places of "
            f"{listing(unlike)} are unlike training's, as if in another order. Name the columns."
        )


def score_sheet(
    record: Record,
    data: Any,
    reading: Mapping[str, Any],
    identifier: str | None = None,
    horizon: float | None = None,
    level: float | None = None,
    n_reasons: int | None = None,
) -> tuple[dict[str, Any], list[Notice]]:
    """Columns by name: the ``identifier`` as it was written, then the model's answers."""
    interval = None if level is None else intervals(record, level)
    check_count("--explain", n_reasons, optional=True)
    later = LaterRows.read(record, data, reading)
    answers, table = later.answers(horizon), later.table
    if interval is not None:
        answers["low"], answers["high"] = interval(later.X).T
    if n_reasons is not None:
        is_positive = np.zeros(table.n_rows, dtype=bool)
        if record.threshold is not None:
            is_positive = record.predictor.decision.predictions(later.outputs, "label")[0] == 1
        answers |= reasons(record, table, explanation(record, later.X), is_positive, n_reasons)
    if identifier is None and table.has_own_rows:
        identifier = table.names[0]
    if identifier is not None:
        name = table.name_of(identifier)
        answers = {f"id_{name}" if name in answers else name: table.text(identifier), **answers}
    return answers, [*later.notices, *horizon_notices(record, horizon)]


def residual_model(record: Record, X: Matrix, tested: Tested, sign: int) -> MissModel | None:
    """Learn from outer folds how large a number's residuals are. ``X`` has every row."""
    if record.predictor.decision.link != "identity":
        return None
    _, once = np.unique(tested.positions, return_index=True)
    once = np.random.default_rng(0).permutation(once)[:_MOST_RESIDUALS]
    rows, said = tested.positions[once], tested.forms["value"][once]
    inputs = _residual_inputs(record, X[rows], said, min(_MOST_INPUTS, len(rows) // _ROWS_AN_INPUT))
    owners = rows if tested.rows.groups is None else tested.rows.groups[rows]
    residuals = np.abs(tested.target.values[once] - said)
    model = MissModel.learn(inputs, residuals, tested.weights[once], owners)
    return replace(model, sign=sign)


def intervals(record: Record, level: float) -> Callable[[Matrix], Floats]:
    """What gives rows their intervals, so that a request is refused before any are read."""
    if record.predictor.decision.link != "identity":
        remedy = "Use the probabilities." if record.class_names else "Leave out the interval."
        raise InputError(f"Only the prediction of a plain number has an interval. {remedy}")
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"The interval is {level!r}. Use a number between 0 and 1, such as 0.9.")
    model = record.misses or _residual_model_of_format_1(record)
    model.reach(np.empty((0, len(model.knots))), level)

    def interval(X: Matrix) -> Floats:
        said = record.predictor.predictions(X, "value")
        reach = model.reach(_residual_inputs(record, X, said, len(model.knots) - 1), level)
        return model.interval(said, reach)

    return interval


def _residual_model_of_format_1(record: Record) -> MissModel:
    """Format 1 has a sample of the held-out predictions, though not their columns."""
    held_out = record.evidence and record.evidence.held_out
    if not held_out or held_out.residuals is None:
        raise InputError(
            "Intervals come from held-out rows, and this run has none. "
            "Run select again with --assess nested or holdout."
        )
    said, true = held_out.residuals
    count = len(said)
    return MissModel.learn(said[:, None], np.abs(true - said), np.ones(count), np.arange(count))


def _residual_inputs(record: Record, X: Matrix, predictions: Floats, most: int) -> Floats:
    """The predictions, and some of the design: that of the columns which were picked first."""
    preparation, turns = (
        record.predictor.preparation,
        {n: at for at, n in enumerate(record.features)},
    )
    picked = np.array([turns[name] for name in record.schema.names], dtype=np.intp)
    first = np.argsort(picked[preparation.owners], kind="stable")[:most]
    step = max(_BLOCK_CELLS // max(X.shape[1], 1), 1)
    starts = range(0, max(X.shape[0], 1), step)
    blocks = [dense(preparation.apply(X[start : start + step])[:, first]) for start in starts]
    return np.column_stack([predictions, np.concatenate(blocks)])


def explanation(record: Record, X: Matrix) -> pl.DataFrame:
    places = {name: at for at, name in enumerate(record.schema.names)}
    units = [np.array([places[name] for name in columns]) for columns in record.units.values()]
    # Format 1 has no profile. In an empty row, each column takes its imputed value.
    typical = np.full((4, len(places)), np.nan) if record.profile is None else record.profile.rows
    baselines, shares = shapley_values(record.predictor, X, typical, units)
    names, _ = unique_names([*record.units, "baseline"])
    return pl.DataFrame(np.column_stack([shares, baselines]), names, orient="row")
