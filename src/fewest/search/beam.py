"""Beam search: forward selection that keeps several subsets of each size alive."""

from dataclasses import dataclass

import numpy as np

from fewest.core.batches import Additions
from fewest.core.checks import check_count
from fewest.core.space import Space, unit_costs
from fewest.core.units import Subset
from fewest.search.moves import Mover, Visit, addable, best_few
from fewest.search.sequential import Greedy, forward_length
from fewest.search.strategy import Steps


@dataclass(frozen=True, kw_only=True)
class Beam(Greedy):
    """Extend the best few subsets of each size, and keep the best few of the results.

    Parameters
    ----------
    width : int, default 3
        How many subsets stay alive. A width of 1 is forward selection.

    Examples
    --------
    >>> from fewest.search import Beam, Space
    >>> Beam(width=2).n_evaluations(Space(n_units=10, max_size=2))
    28
    """

    width: int = 3
    grows = True

    def __post_init__(self) -> None:
        check_count("width", self.width)

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        start = yield from mover.start()
        beam = [start.subset]
        while beam:
            children: dict[Subset, float] = {}
            for parent in beam:
                children |= yield from self._best_children(mover, start, parent)
            subsets = sorted(children)
            priorities = np.array([children[subset] for subset in subsets])
            beam = [subsets[position] for position in best_few(priorities, self.width)]

    def walk_length(self, space: Space) -> int:
        first_step = min(space.n_units - len(space.kept), forward_length(space))
        return first_step + self.width * (forward_length(space) - first_step)

    def _best_children(
        self, mover: Mover, start: Visit, parent: Subset
    ) -> Steps[dict[Subset, float]]:
        space = mover.space
        batch = Additions(parent, addable(space, parent))
        if len(batch) == 0:
            return {}
        losses = yield batch
        # Children of different parents are compared, so thrift counts all spent since the start.
        spent = space.cost(parent) - space.cost(start.subset) + unit_costs(space)[batch.candidates]
        priorities = mover.for_cost(start, spent, losses)
        return {batch.subset(i): float(priorities[i]) for i in best_few(priorities, self.width)}
