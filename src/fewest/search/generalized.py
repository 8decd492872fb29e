"""Generalized forward and backward selection: the best group of columns at each step."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from fewest.core.batches import Additions, Removals, is_better, tied_for_best
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.space import Space, unit_costs
from fewest.core.units import Subset
from fewest.search.counting import MOST_SUBSETS, largest_size, smallest_size
from fewest.search.moves import Mover, Visit, removable, supersets
from fewest.search.sequential import Greedy
from fewest.search.strategy import Steps


@dataclass(frozen=True, kw_only=True)
class _Grouped(Greedy):
    group_size: int = 2

    def __post_init__(self) -> None:
        check_count("group_size", self.group_size)

    def check(self, space: Space) -> None:
        first_step = next(self._step_lengths(space), 0)
        if first_step > MOST_SUBSETS:
            raise InputError(
                f"One step in groups of {self.group_size} would score {first_step:,} subsets. "
                "Use a smaller group_size, screen the columns, or use search='floating'."
            )

    def revisits(self, space: Space) -> bool:
        return space.budget is not None

    def walk_length(self, space: Space) -> int:
        return sum(self._step_lengths(space))

    def _step_lengths(self, space: Space) -> Iterator[int]:
        n_free, n_moves = space.n_units - len(space.kept), self._n_moves(space)
        for done in range(0, n_moves, self.group_size):
            yield comb(n_free - done, min(self.group_size, n_moves - done))

    def _n_moves(self, space: Space) -> int:
        return largest_size(space) - len(space.kept)


class Generalized(_Grouped):
    """Add the best group of columns at each step, which finds columns that only work together.

    Parameters
    ----------
    group_size : int, default 2
        How many columns join at once. The last group is smaller if it must be.

    Examples
    --------
    >>> from fewest.search import Generalized, Space
    >>> Generalized(group_size=2).n_evaluations(Space(n_units=10, max_size=10))
    95
    """

    grows = True

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        space = mover.space
        point: Visit | None = yield from mover.start()
        while point and len(point.subset) < space.max_size:
            largest = min(len(point.subset) + self.group_size, space.max_size)
            # Under a budget smaller groups compete too, or a dear column could find no partner.
            smallest = largest if space.budget is None else len(point.subset) + 1
            batches = supersets(space, point.subset, smallest, largest)
            point = yield from _best_of(mover, point, batches)


class GeneralizedBackward(_Grouped):
    """Start with all columns and drop the least useful group at each step.

    Parameters
    ----------
    group_size : int, default 2
        How many columns leave at once. The last group is smaller if it must be.

    Examples
    --------
    >>> from fewest.search import GeneralizedBackward, Space
    >>> GeneralizedBackward(group_size=2).n_evaluations(Space(n_units=5, max_size=5))
    14
    """

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        point: Visit | None = yield from mover.start_full()
        while point and (spare := len(point.subset) - smallest_size(mover.space)) > 0:
            batches = _reductions(mover.space, point.subset, min(self.group_size, spare))
            point = yield from _best_of(mover, point, batches)

    def walk_length(self, space: Space) -> int:
        return 1 + super().walk_length(space)

    def _n_moves(self, space: Space) -> int:
        return space.n_units - smallest_size(space)


def _reductions(space: Space, subset: Subset, count: int, after: int = -1) -> Iterator[Removals]:
    """Every way to drop ``count`` units, once each."""
    units = removable(space, subset)
    batch = Removals(subset, units[units > after])
    if count > 1:
        for position, unit in enumerate(batch.candidates):
            yield from _reductions(space, batch.subset(position), count - 1, unit)
    elif len(batch):
        yield batch


def _best_of(
    mover: Mover, origin: Visit, batches: Iterable[Additions | Removals]
) -> Steps[Visit | None]:
    space, best, best_priority = mover.space, None, np.inf
    for batch in batches:
        losses = yield batch
        moved = abs(space.cost(batch.base) - space.cost(origin.subset))
        priorities = mover.for_cost(origin, moved + unit_costs(space)[batch.candidates], losses)
        position = tied_for_best(priorities)[0 if isinstance(batch, Additions) else -1]
        rival, priority = Visit(batch.subset(position), losses[position]), priorities[position]
        if (
            best is None
            or is_better(priority, best_priority)
            or (not is_better(best_priority, priority) and rival.subset < best.subset)
        ):
            best, best_priority = rival, priority
    return best
