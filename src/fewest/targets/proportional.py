"""What survival times and counts share: events, whose rate the columns multiply.

A model has one output, which is the logarithm of a row's rate.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.targets.base import Target
from fewest.targets.risk_sets import RiskSets


@dataclass(frozen=True)
class Proportional(Target):
    has_weak_signals = True

    @property
    @abstractmethod
    def events(self) -> Floats:
        """How many events each row had."""

    @abstractmethod
    def risk_sets(self, weights: Floats) -> RiskSets: ...

    def dispersion(self, weights: Floats) -> float:
        """How many times more the events vary than the likelihood says, without any column."""
        return 1.0

    @property
    def strata(self) -> Ints | None:
        has_event = self.events > 0
        is_worth_it = min(has_event.sum(), (~has_event).sum()) > 1
        return has_event.astype(np.intp) if is_worth_it else None

    @property
    def effective_share(self) -> float:
        return max(int(np.count_nonzero(self.events)), 1) / len(self)

    def check_assessable(self, groups: Ints | None) -> None:
        owners = np.flatnonzero(self.events) if groups is None else groups[self.events > 0]
        if (count := len(np.unique(owners))) < 2:
            raise InputError(
                f"{'Only one' if count else 'No'} {'row' if groups is None else 'group'} has an "
                "event, so events cannot be both learned and tested. Give more that have."
            )

    def check_learnable(self) -> None:
        if not self.events.any():
            raise InputError(
                "The training rows of a split hold no event. "
                "Give earlier rows, or more groups, that have events."
            )

    @cached_property
    def responses(self) -> Floats:
        """Martingale residuals: events less those expected without any column."""
        sets = self.risk_sets(np.ones(len(self)))
        return sets.restored(sets.at(np.zeros(len(self))).residuals)[:, None]

    def working(self, weights: Floats) -> tuple[Floats, Floats]:
        """The first Newton step from the model without columns: about a row's log rate ratio."""
        start = np.tile(self.link(weights), (len(self), 1))
        pulls, curvatures = self.derivatives(weights)(start, np.arange(len(self))).T
        curvatures = np.maximum(curvatures, 1e-12 * curvatures.max())
        return (pulls / curvatures)[:, None], curvatures / curvatures.mean()

    def fitted(self, outputs: Floats, weights: Floats) -> tuple[Floats, Floats]:
        responses, weights = self.working(weights)
        centred = outputs - (weights @ outputs)[:, None] / len(weights)
        spreads = np.maximum(weights @ np.square(centred), 1e-300)
        slopes = np.maximum(weights @ (centred * responses), 0) / spreads
        return np.ones(len(outputs)), slopes[:, None] * centred

    def constant_output(self, weights: Floats | None) -> Floats:
        return self.link(np.ones(len(self)) if weights is None or not weights.any() else weights)


def damped_newton(events: Floats, expected: Floats) -> Floats:
    """Boosting's pull and curvature. With this curvature a step is close to log(events /
    expected) where that is small, and never above two, so that a large count cannot overshoot."""
    return np.column_stack([events - expected, (events + expected) / 2])


def quantile_groups(predictions: Floats, weights: Floats, count: int) -> Ints:
    """Up to ``count`` groups of about equal weight, numbered from the lowest predictions."""
    shares = np.arange(1, count + 1) / count
    edges = np.unique(np.quantile(predictions, shares, weights=weights, method="inverted_cdf"))
    return edges[:-1].searchsorted(predictions)
