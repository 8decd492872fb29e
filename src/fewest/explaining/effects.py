"""How the mean prediction follows one column while the others vary as in training."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.predictor import Predictor
from fewest.core.arrays import Floats
from fewest.data.profile import ColumnProfile
from fewest.tables.values.columns import ColumnType

_MOST_POINTS = 22
_MOST_LEVELS = 50
_CELLS_A_POINT = 20_000


@dataclass(frozen=True)
class Effect:
    """A partial dependence curve."""

    values: Floats
    """Rising values or codes of the column, then NaN if training had gaps."""
    predictions: Floats
    """``(values, width)``: the number, or each class's probability."""


def effect(
    predictor: Predictor, profile: ColumnProfile, column: int, learned: ColumnType | None
) -> Effect:
    values = _grid(profile, column, learned or ColumnType())
    others = profile.some_rows(_CELLS_A_POINT // profile.rows.shape[1])
    X = np.tile(others, (len(values), 1))
    X[:, column] = np.repeat(values, len(others))
    answers = predictor.decision.answers(predictor.outputs(X))
    return Effect(values, answers.reshape(len(values), len(others), -1).mean(axis=1))


def _grid(profile: ColumnProfile, column: int, learned: ColumnType) -> Floats:
    values = np.unique(profile.quantiles(column))
    if learned.kind == "category":
        if len(learned.levels) <= _MOST_LEVELS:
            values = np.arange(float(len(learned.levels)))
    elif len(values) > _MOST_POINTS:
        values = values[np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(np.intp)]
    elif len(values) < 2:  # Nearly all rows are alike, and the few others carry the effect.
        values = np.unique([profile.lowest[column], *values, profile.highest[column]])
    return np.append(values, np.nan) if profile.missing[column] else values
