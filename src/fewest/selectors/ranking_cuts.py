"""The ways in which a ``RankingSelector`` turns an order into a legal subset."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.constraints import Constraints
from fewest.core.space import Space, money_left
from fewest.core.units import Subset
from fewest.ranking.order import Ranking
from fewest.ranking.rankers import Ranker
from fewest.ranking.sample import Sample
from fewest.ranking.stability import Resampling
from fewest.ranking.units import UnitRanker
from fewest.search.counting import largest_size


@dataclass(frozen=True)
class UnitOrders:
    """Orders of the units that are a matter of choice, from all rows or from some of them."""

    ranker: UnitRanker
    sample: Sample
    """Only the ranker's columns."""
    is_open: Bools
    """For each unit, whether it is neither kept nor a copy of another."""
    largest: int
    """The size of the largest legal subset without copies."""
    seed: int

    @classmethod
    def of(
        cls,
        ranker: Ranker,
        sample: Sample,
        constraints: Constraints,
        distinct: Constraints,
        seed: int,
    ) -> Self:
        """``distinct`` is ``constraints`` without the columns that are copies of others."""
        units, space = constraints.units, constraints.space
        is_open = np.isin(units.members[units.starts[:-1]], distinct.units.members)
        is_open[list(space.kept)] = False
        is_capped = space.max_size < space.n_units or space.min_size > 0
        unit_ranker = UnitRanker(ranker, constraints, space.max_size if is_capped else None)
        largest = largest_size(distinct.space)
        return cls(unit_ranker, unit_ranker.narrow(sample), is_open, largest, seed)

    @property
    def space(self) -> Space:
        return self.ranker.constraints.space

    @cached_property
    def ranking(self) -> Ranking:
        return self.ranker.rank(self.sample, self.seed)

    @cached_property
    def overall(self) -> Ints:
        return self._open_units(self.ranking.order)

    def from_rows(self, rows: Ints) -> Ints:
        return self._open_units(self.ranker.rank(self.sample.take_rows(rows), self.seed).order)

    def first(self, order: Ints, size: int) -> Subset:
        """The kept units and the leaders of ``order``, passing over what the budget cannot bear."""
        count = size - len(self.space.kept)
        leaders = order[:count] if self.space.budget is None else self._affordable(order, count)
        return tuple(sorted((*self.space.kept, *leaders.tolist())))

    def passing(self, order: Ints, passes: Bools) -> Subset:
        """The kept units and those that pass, as far along ``order`` as size and budget allow."""
        return tuple(sorted(self.space.follow(order[passes[order]]).tolist()))

    def frequencies(self, resampling: Resampling, n_picks: int) -> Floats:
        """For each unit, the share of halves of the rows in which it is among the leaders."""

        ranker = replace(self.ranker, size=n_picks + len(self.space.kept))

        def pick(half: Sample, seed: int) -> Ints:
            ranking = ranker.rank(half, seed)
            order, lowest = ranking.order, ranking.scores == ranking.scores.min()
            # Columns that tie for last, as constant ones do, would lead by their position alone.
            return self._open_units(order[~lowest[order]] if lowest.sum() > 1 else order)[:n_picks]

        return resampling.frequencies(pick, self.sample, self.space.n_units, self.seed)

    def _open_units(self, columns: Ints) -> Ints:
        units = self.ranker.units_in(columns)
        return units[self.is_open[units]]

    def _affordable(self, order: Ints, count: int) -> Ints:
        """Start from the cheapest units, and trade the dearest for better while money lasts."""
        costs, taken = self.space.costs, []
        assert costs is not None
        reserve = dict.fromkeys(order[np.argsort(costs[order], kind="stable")[:count]].tolist())
        spare = money_left(self.space, (*self.space.kept, *reserve))
        for unit in order.tolist():
            if not reserve:
                break
            replaced = unit if unit in reserve else next(reversed(reserve))
            if unit == replaced or costs[unit] - costs[replaced] <= spare:
                spare -= costs[unit] - costs[replaced]
                del reserve[replaced]
                taken.append(unit)
        return np.array(taken, dtype=np.intp)
