"""The best subset of each size within one training set, by swaps around the kernel criterion."""

from collections.abc import Sequence

import numpy as np

from fewest.auto.designs import Designs
from fewest.auto.shortlist import Shortlist, first_seen
from fewest.auto.splits import choice_folds
from fewest.core.arrays import Ints
from fewest.core.batches import Subsets
from fewest.core.units import Subset
from fewest.search import Swaps
from fewest.search.moves import Mover, Visit
from fewest.search.strategy import Steps
from fewest.wrapper.criteria.kernel import KernelEvaluator

_POOL = 150
_FINAL, _INNER = (Swaps(tries=5, passes=2), 5), (Swaps(tries=3, passes=1), 3)
"""The search, and how many of the moves on offer at a step are fitted. An inner fold's subsets
only serve to compare models and sizes, so they are sought less hard than those that are kept."""
_MOST_SWAPPED = 30
_MOST_GROWN = 5
"""Up to this size, the best subset of the size below is also tried as a start."""


class SwapSearch:
    """Starts from the best of the prefixes of ``orders``. Large sizes are prefixes of the first."""

    def __init__(self, designs: Designs, orders: Sequence[Ints], is_final: bool) -> None:
        self.strategy, trials = _FINAL if is_final else _INNER
        self.orders, data, config = orders, designs.data, designs.config
        self.pool = first_seen(*(order[: _POOL // len(orders)] for order in orders), orders[0])[
            :_POOL
        ]
        shortlist = Shortlist.of(designs["clipped"], config.constraints.space, self.pool)
        folds = None if data.rows.are_independent else choice_folds(data, 3, config.seed)
        self.units, self.space = shortlist.units, shortlist.space
        self.evaluator = KernelEvaluator(
            shortlist.X, data, designs.weights, shortlist.pieces, folds, trials, config.seed
        )
        self._best: dict[int, Visit] = {}

    def subset(self, size: int) -> Ints:
        if size > min(_MOST_SWAPPED + len(self.space.kept), _POOL // len(self.orders)):
            return self.orders[0][:size]
        steps = self._search(size)
        try:
            batch = next(steps)
            while True:
                batch = steps.send(self.evaluator.evaluate(batch)[:, 0])
        except StopIteration as end:
            found = self.units[list(end.value.subset)]
        return first_seen(self.pool[np.isin(self.pool, found)], found)

    def _search(self, size: int) -> Steps[Visit]:
        if size not in self._best:
            prefixes = [self._local(order[:size]) for order in self.orders]
            starts = list(map(Visit, prefixes, (yield Subsets(prefixes))))
            if 1 < size - len(self.space.kept) <= _MOST_GROWN:
                grown = yield from Mover(self.space).add((yield from self._search(size - 1)))
                starts += [grown] if grown else []
            start = min(starts, key=lambda each: each.loss)
            self._best[size] = yield from self.strategy.improve(self.space, start)
        return self._best[size]

    def _local(self, units: Ints) -> Subset:
        return tuple(sorted(self.units.searchsorted(units).tolist()))
