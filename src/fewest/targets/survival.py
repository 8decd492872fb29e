"""A target that is the time to an event, or to the end of a follow-up without one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewest.core.arrays import Array, Bools, Floats, Ints
from fewest.core.rows import effective_count
from fewest.metrics import Metric, Needs
from fewest.metrics.censoring import FOLLOW_UP, kaplan_meier
from fewest.targets.base import Derivatives, HeldOut, HeldOutSummary, Target
from fewest.targets.calibration import Decision, plain_fit_share
from fewest.targets.classes import Classes
from fewest.targets.links import Hazard
from fewest.targets.numbers import Numbers
from fewest.targets.proportional import Proportional, damped_newton, quantile_groups
from fewest.targets.risk_groups import RiskGroup, risk_group
from fewest.targets.risk_sets import RiskSets

_MOST_DEVIATIONS = 3.0
"""While candidates are compared, no risk lies further out: one row's exponential would decide."""
_EVENTS_A_COLUMN, _COLUMNS_FOR_ANY = 2, 10
_SLOPE_PENALTY = 0.5
_LEAST_SLOPE = 1e-6


@dataclass(frozen=True)
class Survival(Proportional):
    """``values`` are `FOLLOW_UP`."""

    task = "survival"
    plural = "survival times"
    singular = "a time to an event, with right censoring"
    plain_needs = "risk"
    forms = ("risk", "chance")
    default_surrogate = "c_index"
    resolution = 0.002

    @classmethod
    def of(
        cls, times: Floats, events: Bools, horizon: float = np.inf, entries: Floats | float = 0.0
    ) -> Self:
        values = np.empty(len(times), FOLLOW_UP)
        values["event"], values["time"], values["horizon"] = events, times, horizon
        values["entry"] = entries
        return cls(values)

    @property
    def events(self) -> Floats:
        return self.values["event"].astype(np.float64)

    @property
    def times(self) -> Floats:
        return self.values["time"]

    @property
    def horizon(self) -> float:
        return float(self.values["horizon"][0])

    @property
    def y(self) -> Array:
        """The form that scikit-survival takes, and the entries if any is late."""
        fields = ["event", "time"] + ["entry"] * self.has_delayed_entry
        return self.values[fields].astype([(name, FOLLOW_UP[name]) for name in fields])

    @property
    def has_delayed_entry(self) -> bool:
        return bool(self.values["entry"].any())

    def beside(self, predictions: Array) -> dict[str, Array]:
        return {name: self.y[name] for name in self.y.dtype.names or ()} | {
            "prediction": predictions
        }

    def parts(self) -> list[Target]:
        status = Classes(self.events.astype(np.intp), np.array(["censored", "event"]))
        return [Numbers(self.times)] + [status] * (self.strata is not None)

    def worth(self) -> float:
        return float(self.events.sum())

    def most_columns(self) -> float:
        return max(self.worth() / _EVENTS_A_COLUMN, _COLUMNS_FOR_ANY)

    def risk_sets(self, weights: Floats) -> RiskSets:
        return RiskSets.in_time(self.values, weights)

    def link(self, weights: Floats) -> Floats:
        return np.zeros(1)

    def derivatives(self, weights: Floats) -> Derivatives:
        sets, events = self.risk_sets(weights), weights * self.events

        def at(outputs: Floats, rows: Ints) -> Floats:
            expected = sets.restored(sets.at(sets.arranged(outputs[:, 0])).expected)
            return damped_newton(events[rows], expected[rows])

        return at

    def constant(self, needs: Needs, weights: Floats | None, n_rows: int) -> Array:
        if needs != "chance":
            return np.zeros(n_rows)
        times, free = kaplan_meier(self.values, np.ones(len(self)) if weights is None else weights)
        return np.full(n_rows, 1 - np.append(1, free)[times.searchsorted(self.horizon, "right")])

    @classmethod
    def describe_surrogate(cls, metric: Metric) -> str:
        return "the partial likelihood of their calibrated risk scores"

    def surrogate_losses(self, outputs: Floats, weights: Floats, metric: Metric) -> Floats:
        """Minus the log partial likelihood, shared out so that each row bears what it causes:
        an event its own term, and every row the events that were expected of it."""
        sets = self.risk_sets(weights / weights.mean())
        scores = _standardised(sets.arranged(outputs[:, :, 0]))[0]
        scores = np.clip(scores, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        found = sets.at(scores * _slopes(sets, scores)[:, None])
        losses, own = found.hazards, np.flatnonzero(sets.events)
        losses[:, own] += np.log(found.totals) - found.scores[:, own] - 1
        return sets.restored(losses)

    def decision(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        sets = self.risk_sets(weights / weights.mean())
        outputs = sets.arranged(outputs[:, :, 0])
        scores, spreads = _standardised(outputs)
        hazard = self._breslow(sets, outputs, _slopes(sets, scores) / spreads)
        return Decision(inverse_link=hazard, n_held_out=effective_count(sets.events))

    def finished(
        self, decision: Decision, outputs: Callable[[], Floats], weights: Floats, metric: Metric
    ) -> Decision:
        """Under time order the held-out rows are the latest, whose follow-up is the shortest.

        The slope never exceeds a plain fit's. The folds' fits had fewer rows and so were shrunk
        more, and what makes up for that would carry the final fit too far.
        """
        held_out, sets = decision.inverse_link, self.risk_sets(weights / weights.mean())
        assert isinstance(held_out, Hazard)
        own, n_events = sets.arranged(outputs()[:, :, 0]), effective_count(sets.events)
        scores, spreads = _standardised(own)
        slopes, plain = held_out.slopes, _slopes(sets, scores) / spreads
        if 0 < decision.n_held_out < n_events - 1e-6:
            gain = sets.at(plain[:, None] * own).log - sets.at(slopes[:, None] * own).log
            share = plain_fit_share(gain[0] / sets.events.sum(), decision.n_held_out, n_events, 1)
            slopes = slopes + share * (plain - slopes)
        elif (slopes <= plain).all():
            times = sets.arranged(self.times)[sets.events > 0]
            if np.isin(times, held_out.times).all():
                return decision  # Every row was held out, which no overfitting can flatter.
        return replace(decision, inverse_link=self._breslow(sets, own, np.minimum(slopes, plain)))

    def _breslow(self, sets: RiskSets, outputs: Floats, slopes: Floats) -> Hazard:
        risks = slopes[:, None] * outputs
        jumps = sets.counts / sets.at(risks).totals * np.exp(-risks.max(axis=1, keepdims=True))
        times, n_tied = np.unique(sets.arranged(self.times)[sets.events > 0], return_counts=True)
        baselines = np.cumsum(np.pad(jumps[:, ::-1], [(0, 0), (1, 0)]), axis=1)
        reached = baselines[:, np.append(0, n_tied.cumsum())]
        return Hazard(slopes, times, reached, self.horizon)

    def summarise(self, held_out: HeldOut, weights: Floats | None) -> HeldOutSummary:
        assert held_out.probabilities is not None
        chances, tested = held_out.probabilities, self.values[held_out.rows]
        weights = np.ones(len(tested)) if weights is None else weights[held_out.rows]

        def split(count: int) -> tuple[RiskGroup, ...]:
            codes = quantile_groups(chances, weights, count)
            members = ((codes == code) & (weights > 0) for code in np.unique(codes))
            return tuple(risk_group(tested[own], chances[own], weights[own]) for own in members)

        n_bins = int(np.clip(tested["event"].sum() // 30, 3, 10))
        bins = [(each.predicted, *each.observed) for each in split(n_bins) if each.observed]
        return HeldOutSummary(risk_groups=split(3), chances=np.reshape(bins, (-1, 4)).T)


def _standardised(outputs: Floats) -> tuple[Floats, Floats]:
    centred = outputs - outputs.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.square(centred).mean(axis=1))
    spreads[spreads == 0] = 1
    return centred / spreads[:, None], spreads


def _slopes(sets: RiskSets, scores: Floats) -> Floats:
    """The coefficient of each candidate's ``scores`` in a Cox model of them alone."""
    slopes, moving = np.zeros(len(scores)), np.arange(len(scores))
    for _ in range(15):
        own = scores[moving]
        found = sets.at(own * slopes[moving, None])
        pulls = np.vecdot(found.residuals, own) - _SLOPE_PENALTY * slopes[moving]
        steps = np.clip(pulls / (found.own_information(own) + _SLOPE_PENALTY), -1, 1)
        slopes[moving] += steps
        if (moving := moving[np.abs(steps) > 0.03]).size == 0:
            break
    # Evidence that points the wrong way on held-out rows is noise, and is not turned around.
    return np.maximum(slopes, _LEAST_SLOPE)
