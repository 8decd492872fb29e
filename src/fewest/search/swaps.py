"""Searches for one size at a time: elimination in shares, and swaps that improve a subset."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.batches import Removals, is_better
from fewest.core.checks import check_count, check_number
from fewest.core.space import Space
from fewest.core.units import Subset
from fewest.search.counting import smallest_size
from fewest.search.moves import Mover, Visit, addable, best_few, removable, score
from fewest.search.strategy import Steps, Strategy


@dataclass(frozen=True)
class Elimination(Strategy):
    """Start with all columns, and at each step drop the share that is missed least.

    Within the sizes wanted, and from ``singly_from`` down, they leave one at a time.

    Parameters
    ----------
    share : float, default 0.3
    singly_from : int, default 20

    Examples
    --------
    >>> from fewest.search import Elimination
    >>> Elimination(share=0.3).grows
    False
    """

    share: float = 0.3
    singly_from: int = 20

    def __post_init__(self) -> None:
        check_number("share", self.share, below=1)
        check_count("singly_from", self.singly_from, least=0)

    def search(self, space: Space, seed: int) -> Steps[None]:
        point = yield from self.settle(space, (yield from Mover(space).start_full()))
        while len(point.subset) > smallest_size(space):
            if len(units := removable(space, point.subset)) == 0:
                return
            losses = yield Removals(point.subset, units)
            is_affordable = replace(space, max_size=space.n_units).allows(point.subset)
            # Where money is short, a unit is judged by what is lost for what is saved.
            priorities = Mover(space, thrifty=not is_affordable).priorities(point, units, losses)
            leaving = _weakest(units, priorities, self._n_leaving(space, len(point.subset)))
            rest = tuple(np.setdiff1d(point.subset, leaving).tolist())
            point = yield from self.settle(space, (yield from score(rest)))

    def settle(self, space: Space, point: Visit) -> Steps[Visit]:
        """What is done with each subset on the way down."""
        yield from ()
        return point

    def _n_leaving(self, space: Space, size: int) -> int:
        if space.budget is not None and space.min_size > 0:
            return 1  # Only single steps are sure to leave an affordable subset of that size.
        stop = max(self.singly_from, space.max_size if size > space.max_size else space.min_size)
        return max(1, min(int(self.share * (size - len(space.kept))), size - stop))


@dataclass(frozen=True)
class Swaps(Elimination):
    """Eliminate, and improve each legal subset by exchanging its weakest columns for others.

    Parameters
    ----------
    share, singly_from
        As for `Elimination`. Only subsets of up to ``singly_from`` columns are improved.
    tries : int, default 5
        How many of the weakest columns are offered for exchange in a pass.
    passes : int, default 2

    Examples
    --------
    >>> from fewest.search import Swaps
    >>> Swaps(tries=5).grows
    False
    """

    tries: int = 5
    passes: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("tries", self.tries)
        check_count("passes", self.passes)

    def settle(self, space: Space, point: Visit) -> Steps[Visit]:
        if len(point.subset) > self.singly_from or not space.allows(point.subset):
            return point
        return (yield from self.improve(space, point))

    def improve(self, space: Space, point: Visit) -> Steps[Visit]:
        """A subset of the same size that is no worse."""
        mover = Mover(replace(space, min_size=0))
        for _ in range(self.passes):
            before, units = point, space.removable(point.subset)
            if len(units) == 0:
                break
            losses = yield Removals(point.subset, units)
            for unit in _weakest(units, losses, self.tries).tolist():
                rest: Subset = tuple(each for each in point.subset if each != unit)
                others = addable(mover.space, rest)
                swapped = yield from mover.add(Visit(rest, np.inf), others[others != unit])
                if swapped is not None and is_better(swapped.loss, point.loss):
                    point = swapped
            if point is before:
                break
        return point


def _weakest(units: Ints, losses_without: Floats, count: int) -> Ints:
    """In a tie, the later unit leaves."""
    return units[::-1][best_few(losses_without[::-1], count)]
