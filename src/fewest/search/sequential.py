"""Forward and backward selection, and what all greedy searches share."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from fewest.core.batches import Removals
from fewest.core.checks import check_count, check_number
from fewest.core.space import Space
from fewest.search.counting import largest_size, smallest_size
from fewest.search.moves import Mover, Visit, addable, removable, score
from fewest.search.strategy import Steps, Strategy


class Greedy(Strategy):
    """A walk of greedy steps. Under a budget it is walked twice: by loss, and by loss for cost.

    Either walk alone can be far off. The first spends everything on one dear column, and the
    second fills up on cheap ones and leaves no room for the column that matters.
    """

    @abstractmethod
    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        """Yield the batches of one walk."""

    def walk_length(self, space: Space) -> int | None:
        """About how many subsets one walk scores."""
        return None

    def search(self, space: Space, seed: int) -> Steps[None]:
        yield from self.walk(Mover(space), seed)
        if space.budget is not None:
            yield from self.walk(Mover(space, thrifty=True), seed)

    def n_evaluations(self, space: Space) -> int | None:
        length = self.walk_length(space)
        return length if length is None or space.budget is None else 2 * length


def forward_length(space: Space, sample: int | None = None) -> int:
    sizes = np.arange(len(space.kept), largest_size(space))
    return int(np.minimum(space.n_units - sizes, sample or space.n_units).sum())


@dataclass(frozen=True, kw_only=True)
class Forward(Greedy):
    """Start with no columns and add the best one at each step.

    Parameters
    ----------
    sample : int, optional
        Try only this many candidates at each step, drawn at random. For very wide tables.

    Examples
    --------
    >>> from fewest.search import Forward, Space
    >>> Forward().n_evaluations(Space(n_units=100, max_size=10))
    955
    """

    sample: int | None = None
    grows = True

    def __post_init__(self) -> None:
        check_count("sample", self.sample, optional=True)

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        random = np.random.default_rng(seed) if self.sample else None
        point: Visit | None = yield from mover.start()
        while point is not None:
            units = addable(mover.space, point.subset)
            if random and self.sample and len(units) > self.sample:
                units = np.sort(random.choice(units, self.sample, replace=False))
            point = yield from mover.add(point, units)

    def revisits(self, space: Space) -> bool:
        return space.budget is not None

    def walk_length(self, space: Space) -> int:
        return forward_length(space, self.sample)


@dataclass(frozen=True, kw_only=True)
class Backward(Greedy):
    """Start with all columns and drop the least useful one at each step.

    Parameters
    ----------
    fraction : float, default 0
        Drop this share of the remaining columns at each step, and never fewer than one. Sizes
        that ``max_features`` or a fixed size allow are still visited one at a time.

    Examples
    --------
    >>> from fewest.search import Backward, Space
    >>> Backward().n_evaluations(Space(n_units=100, max_size=100))
    5050
    """

    fraction: float = 0.0

    def __post_init__(self) -> None:
        check_number("fraction", self.fraction, below=1)

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        point: Visit | None = yield from mover.start_full()
        while point is not None and len(point.subset) > smallest_size(mover.space):
            count = self._n_dropped(mover.space, len(point.subset))
            point = yield from mover.drop(point) if count == 1 else _drop_many(mover, point, count)

    def revisits(self, space: Space) -> bool:
        return space.budget is not None

    def walk_length(self, space: Space) -> int:
        size, total = space.n_units, 1
        while size > smallest_size(space):
            count = self._n_dropped(space, size)
            total += size - len(space.kept) + (count > 1)
            size -= count
        return total

    def _n_dropped(self, space: Space, size: int) -> int:
        floor = space.max_size if space.max_size < space.n_units else smallest_size(space)
        return max(1, min(int(self.fraction * (size - len(space.kept))), size - floor))


def _drop_many(mover: Mover, point: Visit, count: int) -> Steps[Visit]:
    """Drop the ``count`` units that are missed least when each is left out alone."""
    space, subset = mover.space, point.subset
    units = removable(space, subset)
    losses = yield Removals(subset, units)
    order = units[np.lexsort((-units, mover.priorities(point, units, losses)))]
    if space.budget is None:
        return (yield from score(tuple(np.setdiff1d(subset, order[:count]).tolist())))
    for unit in order:
        if len(subset) > len(point.subset) - count and unit in removable(space, subset):
            subset = tuple(other for other in subset if other != unit)
    return (yield from score(subset))
