"""The likelihood of a model in which columns multiply the rate of events.

Each term asks why an event befell its own row, of all those that were at risk of it. With a term
for each event time this is Cox's partial likelihood. With one term for all events it is Poisson's,
once the intercept is at its best. So one piece of mathematics fits, tests and boosts both.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fewest.core.arrays import Array, Floats, Ints

_TINY = 1e-200
_ROUNDING = 1e-13
"""What is left of a sum, at the least, when the rows that have not entered are taken from it."""


@dataclass(frozen=True)
class RiskSets:
    """Every array here, and every argument, has its rows on the last axis and in ``order``.

    A term's risk set is the rows before its ``end`` that have entered. Those from its ``start`` on
    had their events at the same time, and count for one less their ``fraction``, as Efron proposed.
    """

    order: Ints
    sizes: Floats
    """Each row's weight, times its exposure."""
    events: Floats
    """Each row's weight, times its events."""
    starts: Ints
    ends: Ints
    fractions: Floats
    counts: Floats
    """The weight of each term."""
    entered: Ints | None = None
    """With delayed entry: for each row, how many of the terms come after its entry."""

    @classmethod
    def in_time(cls, target: Array, weights: Floats, *, efron: bool = True) -> Self:
        """A term for each event of these `FOLLOW_UP`, from the latest to the first."""
        time, event = target["time"], target["event"] & (weights > 0)
        order = np.lexsort((event, -time))
        places = np.flatnonzero(event[order])
        _, first, tie, n_tied = np.unique(
            -time[order][places], return_index=True, return_inverse=True, return_counts=True
        )
        events, starts = (weights * event)[order], places[first][tie]
        fractions = efron * (places - starts) / n_tied[tie]
        counts = (np.bincount(tie, events[places]) / n_tied)[tie]
        ends, entered = starts + n_tied[tie], None
        if (entry := target["entry"][order]).any():
            entered = np.where(
                entry > 0, np.searchsorted(-time[order][places], -entry), len(places)
            )
        return cls(order, weights[order], events, starts, ends, fractions, counts, entered)

    @classmethod
    def pooled(cls, counts: Floats, exposures: Floats, weights: Floats) -> Self:
        """One term, in which every row is at risk."""
        rows, ends, events = np.arange(len(counts)), np.array([len(counts)]), weights * counts
        return cls(rows, weights * exposures, events, ends, ends, np.zeros(1), events.sum()[None])

    def arranged(self, values: Array) -> Array:
        return values.take(self.order, axis=-1)

    def restored(self, values: Floats) -> Floats:
        return values.take(self._places, axis=-1)

    def at(self, scores: Floats) -> "Likelihood":
        """The likelihood where these are the logarithms of the rows' relative rates."""
        scores = scores - scores.max(axis=-1, keepdims=True)
        rates = np.exp(scores)
        floors = _TINY + _ROUNDING * self._unentered(rates * self.sizes)
        totals = np.maximum(self.totals(rates * self.sizes), floors)
        return Likelihood(self, scores, rates, totals, floors)

    def totals(self, values: Floats) -> Floats:
        """For each term, the sum of ``values`` over its risk set."""
        totals = self._not_left(values)
        return totals if self.entered is None else totals - self._unentered(values)

    def _unentered(self, values: Floats) -> Floats | float:
        if self.entered is None:
            return 0.0
        latest_first, n_unentered = self._entries
        sums = np.cumsum(values.take(latest_first, axis=-1), axis=-1)
        return sums.take(n_unentered - 1, axis=-1) * (n_unentered > 0)

    def _not_left(self, values: Floats) -> Floats:
        if len(self.ends) == 1:
            return values[..., : self.ends[0]].sum(axis=-1, keepdims=True)
        sums = np.cumsum(values, axis=-1)
        whole = sums.take(self.ends - 1, axis=-1)
        if not self._has_ties:
            return whole
        untied = sums.take(self.starts - 1, axis=-1) * (self.starts > 0)
        return whole * (1 - self.fractions) + untied * self.fractions

    def accrued(self, values: Floats) -> Floats:
        """For each row, the sum of positive ``values`` over the terms in which it is at risk."""
        if self.entered is None:
            return self._until_leaving(values)
        missed = _sums_from(values).take(self.entered, axis=-1)
        return np.maximum(self._until_leaving(values) - missed, 0)

    def _until_leaving(self, values: Floats) -> Floats:
        past_start, past_end = self._terms_past
        if not self._has_ties:
            return _sums_from(values).take(past_end, axis=-1)
        whole = _sums_from(values * (1 - self.fractions)).take(past_end, axis=-1)
        return whole + _sums_from(values * self.fractions).take(past_start, axis=-1)

    @cached_property
    def _places(self) -> Ints:
        return np.argsort(self.order)

    @cached_property
    def _entries(self) -> tuple[Ints, Ints]:
        """The rows from the latest entry on, and how many of them each term comes too soon for."""
        assert self.entered is not None
        order = np.argsort(self.entered, kind="stable")
        return order, self.entered[order].searchsorted(np.arange(len(self.ends)), "right")

    @cached_property
    def _has_ties(self) -> bool:
        return bool(self.fractions.any())

    @cached_property
    def _terms_past(self) -> tuple[Ints, Ints]:
        rows = np.arange(len(self.order))
        return self.starts.searchsorted(rows, "right"), self.ends.searchsorted(rows, "right")


def _sums_from(values: Floats) -> Floats:
    """The sums from each position to the last, and then a zero."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values[..., ::-1], axis=-1, out=sums[..., -2::-1] if values.size else None)
    return sums


@dataclass(frozen=True)
class Likelihood:
    """The likelihood at one set of scores, or at one for each candidate."""

    sets: RiskSets
    scores: Floats
    rates: Floats
    totals: Floats
    floors: Floats | float

    @property
    def log(self) -> Floats:
        return self.scores @ self.sets.events - np.log(self.totals) @ self.sets.counts

    @property
    def is_exact(self) -> bool:
        """False where the rates of a whole risk set are too small to hold."""
        return bool((self.totals > np.maximum(1e20 * _TINY, 1e3 * self.floors)).all())

    @cached_property
    def hazards(self) -> Floats:
        """The events that each row is expected to have had, for each unit of its size."""
        return self.rates * self.sets.accrued(self.sets.counts / self.totals)

    @cached_property
    def expected(self) -> Floats:
        return self.hazards * self.sets.sizes

    @property
    def residuals(self) -> Floats:
        """Events less those expected: the slope of the log likelihood in each row's score."""
        return self.sets.events - self.expected

    def means(self, columns: Floats) -> Floats:
        """Each column's mean in each risk set, times the root of the term's weight."""
        sums = self.sets.totals(columns * (self.rates * self.sets.sizes))
        return sums * (np.sqrt(self.sets.counts) / self.totals)

    def information(self, columns: Floats) -> Floats:
        """Minus the Hessian in the coefficients of ``columns``, which should be near centred."""
        weighted, means = columns * np.sqrt(self.expected), self.means(columns)
        return weighted @ weighted.T - means @ means.T

    def own_information(self, columns: Floats) -> Floats:
        """The diagonal of that. With candidates, each has its own one of the ``columns``."""
        means = self.means(columns)
        return np.vecdot(columns * self.expected, columns) - np.vecdot(means, means)
