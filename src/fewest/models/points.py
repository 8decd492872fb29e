"""A scorecard as plain data, and the scale of its points."""

from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.errors import InputError
from fewest.targets import Decision
from fewest.targets.links import Hazard

_MOST_POINTS_OF_A_NUMBER = 250


@dataclass(frozen=True)
class PointScale:
    """At a score of ``base`` the odds against the positive class are ``odds`` to one, and
    ``double`` more points double them. For survival and counts, they double the rate."""

    base: float = 600
    odds: float = 50
    double: float = 20

    @classmethod
    def checked(cls, given: Any) -> Self:
        try:
            scale = cls(**{name: float(value) for name, value in given.items()})
            is_sound = abs(scale.base) < 1e9 and 0 < scale.odds < 1e9
        except (AttributeError, TypeError, ValueError):
            is_sound = False
        if not (is_sound and 1 <= abs(scale.double) <= 1e3):
            raise InputError(
                f"The scale of points is {given!r}. Give any of base, odds above zero, and double "
                "from 1 to 1,000 points, as in --points base=600,odds=50,double=20."
            )
        return scale


class CardModel(msgspec.Struct, frozen=True, tag="card"):
    """An output is ``level + unit * score``, and a score the sum of a row's points."""

    points: Ints
    """``(settings, columns, bins)``, for the fine bins of a `Binning`."""
    levels: Floats
    unit: float
    tallies: Floats
    """``(columns, bins, 3)``: the training rows, and the two terms of their rate."""

    def parts(self, bins: Matrix, setting: int = 0) -> Ints:
        """``(rows, columns)``: the points of each row."""
        points = self.points[setting]
        return points[np.arange(len(points)), np.minimum(bins, points.shape[1] - 1)]

    def outputs(self, X: Matrix) -> Floats:
        scores = [self.parts(X, setting).sum(axis=1) for setting in range(len(self.points))]
        return (self.levels[:, None] + self.unit * np.array(scores))[:, :, None]

    def rescaled(self, scale: PointScale, decision: Decision) -> "CardModel":
        """The first setting in the points that people read, on the scale of calibrated answers.

        The base score is shared among the columns, so that their points are all there is to add.
        """
        effects, rows = self.unit * self.points[0], self.tallies[:, :, 0]
        shares, unit = rows / rows.sum(axis=1, keepdims=True), _unit(effects, scale, decision)
        mean_output = self.levels[0] + np.vdot(shares, effects)
        exact = effects / unit
        points = np.round(exact - exact.min(axis=1, keepdims=True)).astype(np.int64)
        if (calibration := decision.frequencies) is not None:
            log_odds = calibration.slopes[0] * mean_output + calibration.intercepts[0, 0]
            mean_score = scale.base - scale.double * (log_odds + np.log(scale.odds)) / np.log(2)
            each, rest = divmod(round(mean_score - np.vdot(shares, points)), len(points))
            points += each + (np.arange(len(points)) < rest)[:, None]
        level = mean_output - unit * np.vdot(shares, points)
        return CardModel(points[None], np.array([level]), unit, self.tallies)


def _unit(effects: Floats, scale: PointScale, decision: Decision) -> float:
    """What one point adds to the output. For a number it is 1, 2 or 5 times a power of ten."""
    if decision.link == "identity":
        least = np.ptp(effects, axis=1).sum() / _MOST_POINTS_OF_A_NUMBER or 1.0
        exponent = int(np.floor(np.log10(least)))
        units = (float(f"{digits}e{exponent}") for digits in (1, 2, 5, 10))
        return next(unit for unit in units if unit >= least)
    return float(np.log(2) / scale.double / slope_of(decision)) * (
        -1 if decision.frequencies else 1
    )


def slope_of(decision: Decision) -> float:
    """What calibration multiplies an output by."""
    if decision.frequencies is not None:
        return float(decision.frequencies.slopes[0])
    if decision.line is not None:
        return decision.line[1]
    link = decision.inverse_link
    return float(link.slopes[0]) if isinstance(link, Hazard) else 1.0
