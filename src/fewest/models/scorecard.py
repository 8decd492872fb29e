"""A scorecard: each column has a few bins, each bin has points, and their sum is the model."""

from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.effort import Effort
from fewest.core.errors import InputError
from fewest.core.units import Units
from fewest.models.base import Family, Model, Offers, Pipeline, Setting, TableShape, Training
from fewest.models.binning import MISSING, least_rows
from fewest.models.card_effects import Additive
from fewest.models.card_path import forward_path
from fewest.models.monotone import Direction
from fewest.models.points import CardModel, PointScale
from fewest.targets import Decision, Target
from fewest.targets.counts import Counts
from fewest.targets.survival import Survival

_MOST_BINS = 7
_WORTH_A_BIN = 0.0005
"""The share of the score's variance that a bin must account for."""
_FINE_POINTS = 1e9
"""The span of the points until they are scaled, which must wait for the calibration."""


class Scorecard(Family):
    name = "scorecard"
    title = "a scorecard"
    model = CardModel
    tasks = (*Family.tasks, "survival", "counts")
    obeys_directions = True

    settings = tuple({"penalty": penalty} for penalty in (2.0, 0.5, 0.1))

    def __init__(self, scale: PointScale | None = None) -> None:
        self.scale = scale or PointScale()

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline("binned", cls()), False

    @classmethod
    def check_suits(cls, target: Target) -> None:
        if target.n_classes > 2:
            raise InputError(
                f"A scorecard has one score, so it cannot tell {target.n_classes} classes apart. "
                "Merge them into two, or use another model."
            )

    def most_columns(self, n_rows: int) -> int:
        return 20

    def own_path(self, training: Training, pieces: Units, kept: Sequence[int], most: int) -> Ints:
        return forward_path(Additive(training), pieces, kept, most)

    def fit(self, training: Training, settings: Sequence[Setting]) -> CardModel:
        additive, columns = Additive(training), np.arange(training.X.shape[1])
        outputs, cards, levels = additive.start, [], []
        for setting in settings:
            effects, outputs = additive.fit(columns, setting["penalty"], outputs)
            cards.append(_merged(additive, effects, outputs))
            levels.append(_best_level(additive, additive.parts(columns, cards[-1]).sum(axis=0)))
        unit = float(np.abs(cards).max()) / _FINE_POINTS or 1.0
        points = np.round(np.array(cards) / unit).astype(np.int64)
        return CardModel(points, np.array(levels), unit, _tallies(additive, training))

    def finished(self, model: Model, decision: Decision) -> CardModel:
        assert isinstance(model, CardModel)
        return model.rescaled(self.scale, decision)


def _merged(additive: Additive, effects: Floats, outputs: Floats) -> Floats:
    """The effects once each column's fine bins are merged into a few, where that loses least.

    If training had no missing values, they get the column's mean effect.
    """
    from fewest.models.card_kernels import best_runs, bin_sums

    curvatures = additive.derivatives(outputs)[:, 1:].copy()
    weights = bin_sums(additive.bins, curvatures, effects.shape[1])[:, :, 0] + 1e-12
    centre = np.average(outputs, weights=curvatures[:, 0])
    price = _WORTH_A_BIN * float(curvatures[:, 0] @ (outputs - centre) ** 2)
    merged, least = np.zeros_like(effects), least_rows(len(outputs))
    for column, (own, rows) in enumerate(zip(effects, additive.rows, strict=True)):
        width, own = additive.widths[column], own - own @ rows / rows.sum()
        order = np.arange(1, width)
        if additive.directions[column] == Direction.UNORDERED:
            order = order[np.argsort(own[order], kind="stable")]
        weight = weights[column, order]
        sums = np.column_stack([rows[order], weight, weight * own[order]])
        runs = best_runs(sums, least, _MOST_BINS, price)
        merged[column, order] = (np.bincount(runs, sums[:, 2]) / np.bincount(runs, weight))[runs]
        merged[column, width:] = merged[column, width - 1]
        merged[column, MISSING] = (
            own[MISSING] if rows[MISSING] else merged[column] @ rows / rows.sum()
        )
    return merged


def _best_level(additive: Additive, sums: Floats) -> float:
    level = additive.level
    for _ in range(1 if additive.is_number else 8):
        pull, curvature = additive.derivatives(level + sums).sum(axis=0)
        step = pull / (curvature + 1e-300)
        level += step if additive.is_number else np.clip(step, -1, 1)
        if abs(step) < 1e-4:
            break
    return float(level)


def _tallies(additive: Additive, training: Training) -> Floats:
    """A bin's rate is its share of positives, its mean, or its events over its time or exposure."""
    from fewest.models.card_kernels import bin_sums

    response = training.response
    ones: Floats = np.ones(len(response))
    weights = ones if training.rows.weights is None else training.rows.weights
    above, below = response.responses[:, 0], ones
    if isinstance(response, Survival | Counts):
        above = response.events
        below = (
            response.exposures
            if isinstance(response, Counts)
            else response.times - response.values["entry"]
        )
    channels = np.column_stack([ones, weights * above, weights * below])
    return bin_sums(additive.bins, channels, additive.rows.shape[1])
