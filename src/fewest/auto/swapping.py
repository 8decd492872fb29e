"""The best subset of each size within one training set, by swaps around the kernel criterion."""

from collections.abc import Sequence

import numpy as np

from fewest.auto.designs import Designs
from fewest.auto.shortlist import Shortlist, first_seen
from fewest.auto.splits import choice_folds
from fewest.core.arrays import Ints
from fewest.core.batches import Subsets
from fewest.search import Swaps
from fewest.search.moves import Mover, Visit
from fewest.search.strategy import Steps
from fewest.wrapper.criteria.kernel import KernelEvaluator

POOL = 150
_FINAL, _INNER = (Swaps(tries=5, passes=2), 5), (Swaps(tries=3, passes=1), 3)
"""The search, and how many of the moves on offer at a step are fitted. An inner fold's subsets
only serve to compare models and sizes, so they are sought less hard than those that are kept."""
_MOST_SWAPPED = 30
_FEW = 5
"""Up to this size a search may also start from the size below, or from twice this, cut down."""


class SwapSearch:
    """Starts from the best prefix of the ``orders``, and swaps in the best of the ``rankings``.

    Large sizes are prefixes of the first order.
    """

    def __init__(
        self, designs: Designs, orders: Sequence[Ints], rankings: Sequence[Ints], is_final: bool
    ) -> None:
        self.strategy, trials = _FINAL if is_final else _INNER
        self.orders, data, config = orders, designs.data, designs.config
        self.most = _MOST_SWAPPED + len(config.constraints.space.kept)
        self.rankings = [each[: POOL // len(rankings)] for each in rankings]
        needed = first_seen(*self.rankings, *(order[: self.most] for order in orders))
        self.pool = first_seen(needed, rankings[0])[: max(POOL, len(needed))]
        shortlist = Shortlist.of(designs["clipped"], config.constraints.space, self.pool)
        folds = None if data.rows.are_independent else choice_folds(data, 3, config.seed)
        self.units, self.space = shortlist.units, shortlist.space
        self.evaluator = KernelEvaluator(
            shortlist.X, data, designs.weights, shortlist.pieces, folds, trials, config.seed
        )
        self._best: dict[int, Visit] = {}
        self._descent: list[Visit] = []

    def subset(self, size: int) -> Ints:
        if size > self.most:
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
            starts = yield from self._scored([order[:size] for order in self.orders])
            if 1 < size - len(self.space.kept) <= _FEW:
                grown = yield from Mover(self.space).add((yield from self._search(size - 1)))
                near = [grown, (yield from self._cut_down(size))]
                starts += [each for each in near if each and self.space.allows(each.subset)]
            self._best[size] = yield from self.strategy.improve(self.space, _lowest(starts))
        return self._best[size]

    def _cut_down(self, size: int) -> Steps[Visit]:
        """Columns that only work together survive the way down, and never enter on the way up."""
        if not self._descent:
            kept = self.units[list(self.space.kept)]
            wide = [first_seen(kept, each[: 2 * _FEW]) for each in self.rankings]
            self._descent = [_lowest((yield from self._scored(wide)))]
        while len(self._descent[-1].subset) > size:
            smaller = yield from Mover(self.space).drop(self._descent[-1])
            assert smaller is not None
            self._descent.append(smaller)
        return next(each for each in self._descent if len(each.subset) <= size)

    def _scored(self, subsets: Sequence[Ints]) -> Steps[list[Visit]]:
        local = [tuple(sorted(self.units.searchsorted(each).tolist())) for each in subsets]
        return list(map(Visit, local, (yield Subsets(local))))


def _lowest(visits: Sequence[Visit]) -> Visit:
    return min(visits, key=lambda each: each.loss)
