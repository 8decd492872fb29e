"""The add and drop steps from which the sequential searches are built."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.batches import Additions, Removals, Subsets, tied_for_best
from fewest.core.space import Space, money_left, unit_costs
from fewest.core.units import Subset
from fewest.search.strategy import Steps


class Visit(NamedTuple):
    """Where a search stands."""

    subset: Subset
    loss: float


def score(subset: Subset) -> Steps[Visit]:
    losses = yield Subsets([subset])
    return Visit(subset, float(losses[0]))


def addable(space: Space, subset: Subset) -> Ints:
    """The units that can join ``subset`` and leave money to reach the smallest size wanted."""
    units = space.addable(subset)
    n_later = space.min_size - len(subset) - 1
    if space.budget is None or n_later <= 0:
        return units
    costs = unit_costs(space)[units]
    return units[costs + np.sort(costs)[:n_later].sum() <= money_left(space, subset)]


def removable(space: Space, subset: Subset) -> Ints:
    """The units that can leave ``subset`` with an affordable subset of the wanted size inside."""
    units = space.removable(subset) if space.kept else np.array(subset, dtype=np.intp)
    n_needed = space.min_size - len(space.kept)
    if space.budget is None or not 0 < n_needed < len(units):
        return units
    costs = unit_costs(space)[units]
    return units[np.sort(costs)[: n_needed + 1].sum() - costs <= money_left(space, space.kept)]


@dataclass(frozen=True)
class Mover:
    """Takes greedy steps. A thrifty mover judges a step by its change in loss for its cost."""

    space: Space
    thrifty: bool = False

    def start(self) -> Steps[Visit]:
        """The kept units. Only thrift needs to know their loss."""
        if self.thrifty:
            return (yield from score(self.space.kept))
        return Visit(self.space.kept, np.inf)

    def start_full(self) -> Steps[Visit]:
        return (yield from score(tuple(range(self.space.n_units))))

    def add(self, point: Visit, candidates: Ints | None = None) -> Steps[Visit | None]:
        """The best subset with one more unit, or None if no unit can join."""
        units = addable(self.space, point.subset) if candidates is None else candidates
        if len(units) == 0:
            return None
        batch = Additions(point.subset, units)
        losses = yield batch
        best = tied_for_best(self.priorities(point, units, losses))[0]
        return Visit(batch.subset(best), float(losses[best]))

    def drop(self, point: Visit) -> Steps[Visit | None]:
        """The best subset with one unit fewer, or None if no unit can leave."""
        units = removable(self.space, point.subset)
        if len(units) == 0:
            return None
        batch = Removals(point.subset, units)
        losses = yield batch
        best = tied_for_best(self.priorities(point, units, losses))[-1]
        return Visit(batch.subset(best), float(losses[best]))

    def priorities(self, point: Visit, units: Ints, losses: Floats) -> Floats:
        """One figure for each move from ``point``; the lowest is the best."""
        if not self.thrifty:
            return losses
        return self.for_cost(point, unit_costs(self.space)[units], losses)

    def for_cost(self, point: Visit, costs: Floats, losses: Floats) -> Floats:
        """As ``priorities``, for moves that spend or save these ``costs``."""
        if not self.thrifty or point.loss == np.inf:
            return losses
        nearly_free = 1e-9 * (unit_costs(self.space).max() or 1)
        return (losses - point.loss) / np.maximum(costs, nearly_free)

    def restore(self, point: Visit) -> Steps[Visit | None]:
        """Put the best unit back. Limits bind only once a shrinking search is inside them."""
        space, subset = self.space, point.subset
        if len(subset) < space.max_size and space.allows(subset):
            return (yield from self.add(point))
        return (yield from self.add(point, np.delete(np.arange(space.n_units), list(subset))))


def best_few(losses: Floats, count: int) -> list[int]:
    """The positions of the lowest losses, best first; in a tie, the earlier position."""
    left, chosen = np.arange(len(losses)), []
    for _ in range(min(count, len(losses))):
        best = tied_for_best(losses[left])[0]
        chosen.append(int(left[best]))
        left = np.delete(left, best)
    return chosen


def supersets(space: Space, base: Subset, smallest: int, largest: int) -> Iterator[Additions]:
    """Every legal superset of ``base`` in a range of sizes, once each.

    The order is depth first, so each batch's base is one unit away from a recent one.
    """
    stack = [(base, -1)]
    while stack:
        subset, last = stack.pop()
        units, size = addable(space, subset), len(subset) + 1
        batch = Additions(subset, units[units > last])
        if len(batch) and smallest <= size <= largest:
            yield batch
        if size < largest:
            n_parents = len(batch) - max(1, smallest - size)
            stack += [(batch.subset(i), batch.candidates[i]) for i in reversed(range(n_parents))]
