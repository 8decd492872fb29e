"""A target that counts events, in an exposure that may differ from row to row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from fewest.core.arrays import Array, Floats, Ints
from fewest.metrics import Metric, Needs
from fewest.metrics.counts import EXPOSED_COUNT, deviances
from fewest.targets.base import Derivatives, HeldOut, HeldOutSummary, Target
from fewest.targets.calibration import Decision
from fewest.targets.classes import Classes
from fewest.targets.links import LogRate, bounded_exp
from fewest.targets.numbers import Numbers
from fewest.targets.proportional import Proportional, damped_newton, quantile_groups
from fewest.targets.risk_sets import RiskSets

_EVENT_ROW_WORTH = 5
"""A table is worth no more than so many rows for each row that has an event."""
_MOST_SLOPE = 20.0
_FEWEST_EVENTS = 1e-3
"""Rows without any event still predict a rate above zero."""


@dataclass(frozen=True)
class Counts(Proportional):
    """``values`` are `EXPOSED_COUNT`."""

    task = "counts"
    plural = "counts"
    singular = "a count"
    plain_needs = "rate"
    default_surrogate = "poisson_deviance"
    resolution = 1e-4

    @classmethod
    def of(cls, counts: Floats, exposures: Floats | float = 1.0) -> Self:
        values = np.empty(len(counts), EXPOSED_COUNT)
        values["count"], values["exposure"] = counts, exposures
        return cls(values)

    @property
    def events(self) -> Floats:
        return self.values["count"]

    @property
    def exposures(self) -> Floats:
        return self.values["exposure"]

    @property
    def y(self) -> Floats:
        """What an estimator predicts: the count in one unit of exposure."""
        return self.events / self.exposures

    def estimator_weights(self, weights: Floats | None) -> Floats | None:
        if (self.exposures == 1).all():
            return weights
        return self.exposures * (1 if weights is None else weights)

    def beside(self, predictions: Array) -> dict[str, Array]:
        found = {"true": self.events, "prediction": predictions * self.exposures}
        is_exposed = (self.exposures != 1).any()
        return found | ({"exposure": self.exposures, "rate": predictions} if is_exposed else {})

    def parts(self) -> list[Target]:
        any_event = [] if self.strata is None else [Classes(self.strata, np.array(["0", "1+"]))]
        return [Numbers(self.events), *any_event]

    def worth(self) -> float:
        return min(len(self), _EVENT_ROW_WORTH * int(np.count_nonzero(self.events)))

    def risk_sets(self, weights: Floats) -> RiskSets:
        return RiskSets.pooled(self.events, self.exposures, weights)

    def dispersion(self, weights: Floats) -> float:
        expected = self.exposures * np.exp(self.link(weights))
        return float(weights @ np.square(self.events - expected) / (weights @ expected))

    def link(self, weights: Floats) -> Floats:
        events = np.maximum(weights @ self.events, _FEWEST_EVENTS * weights.mean())
        return np.log([events / (weights @ self.exposures)])

    def derivatives(self, weights: Floats) -> Derivatives:
        events, sizes = weights * self.events, weights * self.exposures

        def at(outputs: Floats, rows: Ints) -> Floats:
            return damped_newton(events[rows], sizes[rows] * bounded_exp(outputs[rows, 0]))

        return at

    def constant(self, needs: Needs, weights: Floats | None, n_rows: int) -> Array:
        return np.full(n_rows, np.exp(self.constant_output(weights)[0]))

    @classmethod
    def describe_surrogate(cls, metric: Metric) -> str:
        return "their Poisson deviance"

    def surrogate_losses(self, outputs: Floats, weights: Floats, metric: Metric) -> Floats:
        return deviances(self.values, bounded_exp(outputs[:, :, 0]))

    def decision(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        return Decision(inverse_link=LogRate())

    def recalibrated(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        sets, said, slope = self.risk_sets(weights), outputs[0, :, 0], 1.0
        if np.ptp(said) > 0:
            bounds = -_MOST_SLOPE, _MOST_SLOPE
            best = optimize.minimize_scalar(
                lambda slope: -sets.at(slope * said).log, bounds=bounds, options={"xatol": 1e-9}
            )
            slope = float(best.x)
        level = self.link(weights)[0] - special.logsumexp(
            slope * said, b=sets.sizes / sets.sizes.sum()
        )
        return Decision(inverse_link=LogRate(), line=(float(level), slope))

    def summarise(self, held_out: HeldOut, weights: Floats | None) -> HeldOutSummary:
        tested = self.take(held_out.rows)
        weights = np.ones(len(tested)) if weights is None else weights[held_out.rows]
        rates, sizes = held_out.predictions, weights * tested.exposures
        groups = quantile_groups(rates, sizes, 10 if self.worth() >= 300 else 5)
        exposures, expected, events = (
            np.bincount(groups, each) for each in (sizes, sizes * rates, weights * tested.events)
        )
        return HeldOutSummary(rates=np.array([expected, events]) / exposures)
