"""The subsets that a selection may return."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.units import Subset

_COST_SLACK = 1e-9


@dataclass(frozen=True)
class Space:
    """All that a strategy knows about the data. Sizes count units, the kept ones included."""

    n_units: int
    max_size: int
    kept: Subset = ()
    costs: Floats | None = None
    budget: float | None = None
    min_size: int = 0
    """The smallest size wanted. Smaller subsets are legal, but a search need not visit them."""

    def cost(self, subset: Iterable[int]) -> float:
        units = list(subset)
        return float(len(units) if self.costs is None else self.costs[units].sum())

    def allows(self, subset: Subset) -> bool:
        """Whether ``subset`` is a legal answer. A search may pass through others."""
        return (
            len(subset) <= self.max_size
            and set(self.kept) <= set(subset)
            and money_left(self, subset) >= 0
        )

    def addable(self, subset: Subset) -> Ints:
        """The units that can join ``subset`` within the size and the budget."""
        fits = np.full(self.n_units, len(subset) < self.max_size)
        fits[list(subset)] = False
        if self.costs is not None and self.budget is not None:
            fits &= self.costs <= money_left(self, subset)
        return np.flatnonzero(fits)

    def removable(self, subset: Subset) -> Ints:
        return np.array([unit for unit in subset if unit not in self.kept], dtype=np.intp)

    def follow(self, order: Ints) -> Ints:
        """The kept units, then ``order`` less what does not fit, so later prefixes are legal."""
        kept = np.array(self.kept, dtype=np.intp)
        rest = order[~np.isin(order, kept)] if self.kept else order
        if self.costs is not None and self.budget is not None:
            left, affordable = money_left(self, self.kept), []
            for unit in rest:
                if self.costs[unit] <= left:
                    left -= self.costs[unit]
                    affordable.append(unit)
            rest = np.array(affordable, dtype=np.intp)
        return (np.concatenate([kept, rest]) if self.kept else rest)[: self.max_size]


def money_left(space: Space, subset: Subset) -> float:
    """What can be spent on top of ``subset``, with room for rounding."""
    return np.inf if space.budget is None else space.budget - space.cost(subset) + _COST_SLACK


def unit_costs(space: Space) -> Floats:
    return np.ones(space.n_units) if space.costs is None else space.costs
