"""Where a user wants the line between two classes drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, floor, inf
from numbers import Real
from typing import Any, Self

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError, counted
from fewest.core.rows import effective_count
from fewest.metrics import Metric

CLEARANCE = 1e-9
"""Keeps a threshold off the probability that set it, where rounding would decide the class."""
_SMALL_SHORTFALL = 0.03


@dataclass(frozen=True)
class ThresholdRule:
    """One of four ways to set the probability from which a row is called positive."""

    threshold: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    error_costs: dict[str, float] | None = None

    @classmethod
    def checked(
        cls,
        threshold: Any = None,
        sensitivity: Any = None,
        specificity: Any = None,
        error_costs: Any = None,
    ) -> Self | None:
        """The rule that a user asked for, if any."""
        shares = {"threshold": threshold, "sensitivity": sensitivity, "specificity": specificity}
        ways = shares | {"error_costs": error_costs}
        given = [name for name, value in ways.items() if value is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} would each set the threshold. Choose one.")
        if error_costs is not None:
            return cls(error_costs=_checked_costs(error_costs))
        for name in given:
            if not _is_between(value := shares[name], 0, 1):
                raise InputError(f"{name} is {value!r}. Use a number between 0 and 1, such as 0.9.")
            return cls(**{name: float(value)})  # type: ignore[arg-type]
        return None

    def check_suits(self, n_classes: int) -> None:
        if n_classes != 2:
            found = f"has {n_classes} classes" if n_classes else "has none"
            name = next(name for name, value in vars(self).items() if value is not None)
            raise InputError(
                f"{name} draws the line between two classes, but the target {found}. Leave it out."
            )

    @property
    def side(self) -> int:
        """The code of the class whose rate is wanted."""
        return int(self.sensitivity is not None)

    def level(self, n_members: float) -> float:
        """The share of so many held-out rows that must be called rightly, for new rows to reach
        the wanted rate on average: a new row is one more beside them. Above 1, none can do it."""
        return (self.sensitivity or self.specificity or 0) * (1 + 1 / n_members) - CLEARANCE

    def shortfall(self, n_members: float, whose: str) -> str | None:
        """Why so many rows of the class cannot show the wanted rate, if they cannot."""
        wanted = self.sensitivity or self.specificity
        if wanted is None or (n_members > 0 and self.level(n_members) <= 1):
            return None
        name, kind = (("specificity", "negative row"), ("sensitivity", "positive row"))[self.side]
        most = floor(1000 * n_members / (n_members + 1)) / 1000
        needed = counted(ceil(wanted / (1 - wanted) - 1e-6), kind)
        return (
            f"A {name} of {wanted:g} takes at least {needed} "
            f"to set, but {whose} count for {floor(n_members + 1e-6):,}. Ask for {most:g} or less, "
            "give more such rows, or give --threshold."
        )

    def check_shown(self, n_members: float, whose: str) -> None:
        if problem := self.shortfall(n_members, whose):
            raise InputError(problem)

    def for_rows(self, metric: Metric, target: Ints, weights: Floats) -> Metric:
        """The metric whose models call their classes by this rule, if these rows can show it."""
        n_members = effective_count(weights[target == self.side])
        self.check_shown(n_members, "this table's")
        learn = partial(self.learn, most_members=n_members)
        return replace(metric, threshold=learn, threshold_is_given=self.fixed is not None)

    @property
    def fixed(self) -> float | None:
        """The threshold, where no rows are needed to find it. Probabilities are calibrated."""
        if (costs := self.error_costs) is None:
            return self.threshold
        return costs["fp"] / (costs["fp"] + costs["fn"])

    def learn(
        self, target: Ints, chances: Floats, weights: Floats, most_members: float = inf
    ) -> Floats:
        """A threshold for each candidate, from its held-out ``chances`` of the positive class.

        A row that was held out twice is no new row, so the table's ``most_members`` cap the count.
        """
        if self.fixed is not None:
            return np.full(len(chances), self.fixed)
        members, sign = target == self.side, -1 if self.side else 1
        if not members.any():
            return np.full(len(chances), 0.5)
        level = np.clip(self.level(min(effective_count(weights[members]), most_members)), 0, 1)
        scores = sign * chances[:, members]
        edge = np.quantile(scores, level, axis=1, weights=weights[members], method="inverted_cdf")
        return np.clip(sign * (edge + CLEARANCE), 0, 1)

    def missed_rate(self, target: Ints, said: Ints, weights: Floats) -> float | None:
        """The sensitivity or specificity of these calls, if clearly under the one wanted."""
        wanted, members = self.sensitivity or self.specificity, target == self.side
        if wanted is None or not weights[members].any():
            return None
        rate = float(np.average((said == target)[members], weights=weights[members]))
        chance = 2 * np.sqrt(wanted * (1 - wanted) / members.sum())
        return rate if wanted - rate > max(chance, _SMALL_SHORTFALL) else None

    def __str__(self) -> str:
        if (costs := self.error_costs) is not None:
            return (
                f"set by a cost of {costs['fn']:g} for a missed positive "
                f"and {costs['fp']:g} for a false alarm"
            )
        if self.sensitivity is not None:
            return f"set for a sensitivity of {100 * self.sensitivity:g}%"
        if self.specificity is not None:
            return f"set for a specificity of {100 * self.specificity:g}%"
        return "as given"


def _checked_costs(costs: Any) -> dict[str, float]:
    if not (
        isinstance(costs, Mapping)
        and set(costs) == {"fn", "fp"}
        and all(_is_between(cost, 0, inf) for cost in costs.values())
    ):
        raise InputError(
            f"error_costs is {costs!r}. Give a cost above zero for both 'fn', a missed positive, "
            "and 'fp', a false alarm, as in fn=5,fp=1."
        )
    return {name: float(costs[name]) for name in ("fn", "fp")}


def _is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low < float(value) < high
