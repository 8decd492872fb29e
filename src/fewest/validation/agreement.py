"""Predicted against observed rates: in all rows, in bands of the score, and in each period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from fewest.core.arrays import Bools, Floats, Ints
from fewest.metrics.censoring import censoring_weights, happened, kaplan_meier, spared
from fewest.tables.membership import Membership
from fewest.targets import Counts, Survival
from fewest.targets.proportional import quantile_groups
from fewest.validation.tested import Tested

DOUBTFUL, CLEAR = 2.0, 3.3
"""In standard errors."""
_MATERIAL_RATIO = 1.25
"""Of odds or of rates."""
_MATERIAL_BIAS = 0.25
"""For numbers, as a share of the residuals' standard deviation."""
_ROWS_A_BAND = 10


@dataclass(frozen=True)
class Agreement:
    """The mean prediction of some rows, and what became of them."""

    name: str
    rows: int
    predicted: float
    observed: float | None
    """None where none of the rows was followed until the horizon."""
    error: float
    """The standard error of the difference."""
    is_material: bool
    """Whether the difference would matter, if it were real."""

    def differs(self, errors: float = CLEAR, inflation: float = 1.0) -> bool:
        if self.observed is None or not self.is_material or self.rows < _ROWS_A_BAND:
            return False
        bar = -special.stdtrit(self.rows - 1, special.ndtr(-errors))
        return bool(abs(self.observed - self.predicted) > bar * np.sqrt(inflation) * self.error)


@dataclass(frozen=True)
class Band:
    """A line of the gains table. The shares are of this band and of all with higher scores."""

    rows: int
    lowest: float
    highest: float
    predicted: float
    observed: float | None
    share_of_rows: float
    share_of_outcomes: float | None
    """Of all positives or events, or of the total of an amount."""
    lift: float | None
    """The band's observed rate over that of all rows."""


@dataclass(frozen=True)
class Outcomes:
    """Each tested row's prediction and outcome on one scale: a probability, rate or number."""

    tested: Tested
    predicted: Floats
    observed: Floats
    weights: Floats

    @classmethod
    def of(cls, tested: Tested, code: int = 1) -> Self:
        """Among classes, it is that of ``code``."""
        target, forms, weights = tested.target, tested.forms, tested.weights
        if isinstance(target, Survival):
            return cls(tested, forms["chance"], 1.0 * happened(target.values), weights)
        if isinstance(target, Counts):
            return cls(tested, forms["rate"], target.y, weights * target.exposures)
        if target.n_classes:
            return cls(tested, forms["proba"][:, code], 1.0 * (target.values == code), weights)
        return cls(tested, forms["value"], target.values, weights)

    def among(self, rows: Bools, name: str = "") -> Agreement:
        target, weights, count = (
            self.tested.target.take(np.flatnonzero(rows)),
            self.weights[rows],
            int(rows.sum()),
        )
        said, seen = self.predicted[rows], self.observed[rows]
        predicted = float(np.average(said, weights=weights))
        if isinstance(target, Survival):
            if not spared(target.values).any() and kaplan_meier(target.values, weights)[1][-1] > 0:
                return Agreement(name, count, predicted, None, 0.0, False)
            weights = censoring_weights(target.values, weights)
            if not weights.any():
                return Agreement(name, count, predicted, None, 0.0, False)
            if target.has_delayed_entry:  # Those who lived to enter are the hardier ones.
                predicted = float(np.average(said, weights=weights))
        shares = weights / weights.sum()
        observed, residuals = float(shares @ seen), seen - said
        residuals = residuals - shares @ residuals
        variance = self.tested.design(rows).variance(shares * residuals)
        if target.task == "regression":
            spread = np.sqrt(shares @ residuals**2) + 1e-6 * self.observed.std()
            is_material = abs(observed - predicted) > _MATERIAL_BIAS * spread
            error = float(np.sqrt(variance * count / (count - 1))) if count > 1 else np.inf
            return Agreement(name, count, predicted, observed, error, bool(is_material))
        # Rows without any event vary little, though chance could have given them some.
        sizes = [predicted, observed]
        if isinstance(target, Counts):
            variance = max(variance, shares**2 @ (said / target.exposures))
        else:
            variance = max(variance, shares**2 @ (said * (1 - said)))
            sizes = [predicted * (1 - observed), observed * (1 - predicted)]
        is_material = max(sizes) > _MATERIAL_RATIO * min(sizes)
        return Agreement(name, count, predicted, observed, float(np.sqrt(variance)), is_material)

    def whole(self, name: str = "") -> Agreement:
        return self.among(self.tested.everything, name)

    def ends(self) -> Iterator[Agreement]:
        """Predictions may be right on average, and yet too extreme or too timid."""
        thirds = self._bands(3)
        if thirds.any():
            yield self.among(thirds == thirds.max(), "highest")
            yield self.among(thirds == 0, "lowest")

    def within(self, membership: Membership) -> tuple[Agreement, ...]:
        codes = membership.codes[self.tested.positions]
        return tuple(self.among(codes == at, membership.names[at]) for at in np.unique(codes))

    def gains(self) -> tuple[Band, ...]:
        """Tenths of the rows, from the highest predictions down. Equal ones stay together."""
        bands = self._bands(int(np.clip(len(self.weights) // _ROWS_A_BAND, 2, 10)))
        members = [bands == code for code in np.unique(bands)[::-1]]
        found = [self.among(rows) for rows in members]
        sizes = np.array([self.weights[rows].sum() for rows in members]) / self.weights.sum()
        observed = np.array([band.observed for band in found], dtype=np.float64)
        total = sizes @ observed
        adds_up = total > 0 and self.observed.min() >= 0
        return tuple(
            Band(
                band.rows,
                float(self.predicted[rows].min()),
                float(self.predicted[rows].max()),
                band.predicted,
                band.observed,
                float(sizes[: at + 1].sum()),
                float(sizes[: at + 1] @ observed[: at + 1] / total) if adds_up else None,
                float(observed[at] / total) if adds_up else None,
            )
            for at, (band, rows) in enumerate(zip(found, members, strict=True))
        )

    def _bands(self, count: int) -> Ints:
        return quantile_groups(self.predicted, self.weights, count)


@dataclass(frozen=True)
class Mismatch:
    """Where predicted and observed rates differ the most clearly."""

    agreement: Agreement
    """Its name is empty for all rows, or else "highest" or "lowest" for a third of them."""
    code: int | None
    """The class whose rate it is."""
    is_clear: bool


def mismatch(tested: Tested, n_calibrating: float) -> Mismatch | None:
    """None where there is not even a doubt. Of many classes, each needs more evidence.

    Any model is a little off by the luck of the ``n_calibrating`` rows that set its level. Enough
    later rows would show that, so a mismatch is clear only beyond the luck of both.
    """
    count = tested.target.n_classes
    codes = range(count) if count > 2 else [1]
    outcomes = {code: Outcomes.of(tested, code) for code in codes}
    wholes = [(own.whole(), code) for code, own in outcomes.items()]
    ends = [(end, code) for code, own in outcomes.items() for end in own.ends()]
    both = 1 + len(tested.weights) / n_calibrating
    for errors, inflation in ((CLEAR, both), (DOUBTFUL, 1.0)):
        bar = np.sqrt(errors**2 + 2 * np.log(len(codes)))
        for candidates in (wholes, ends):
            if found := [pair for pair in candidates if pair[0].differs(bar, inflation)]:
                worst, code = max(
                    found, key=lambda pair: abs((pair[0].observed or 0) - pair[0].predicted)
                )
                return Mismatch(worst, code if count else None, errors == CLEAR)
    return None
