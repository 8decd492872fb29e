"""Searches that find the best subset of each size for certain."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, log

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.batches import Removals
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.space import Space
from fewest.core.units import Subset
from fewest.search.counting import (
    MOST_SUBSETS,
    free_units,
    largest_size,
    log_subsets,
    smallest_size,
)
from fewest.search.moves import Mover, Visit, supersets
from fewest.search.strategy import Steps, Strategy

_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Exhaustive(Strategy):
    """Score every legal subset, in memory that does not grow with their number.

    Parameters
    ----------
    limit : int, default 10,000,000
        Refuse to start if there are more subsets than this.

    Examples
    --------
    >>> from fewest.search import Exhaustive, Space
    >>> Exhaustive().n_evaluations(Space(n_units=19, max_size=19))
    524287
    """

    limit: int = MOST_SUBSETS

    def __post_init__(self) -> None:
        check_count("limit", self.limit)

    def search(self, space: Space, seed: int) -> Steps[None]:
        for batch in supersets(space, space.kept, smallest_size(space), space.max_size):
            _ = yield batch

    def check(self, space: Space) -> None:
        count = self.n_evaluations(space)
        if count is not None and count <= self.limit:
            return
        shown = f"{count:,}" if count else f"about 10^{_log_count(space) / log(10):.0f}"
        size = self._largest_size_within_limit(space)
        cap = f"allow at most {size} columns, " if size > len(space.kept) else ""
        raise InputError(
            f"An exhaustive search of {space.n_units:,} columns would score {shown} subsets, above "
            f"the limit of {self.limit:,}. Use the 'floating' or 'beam' search, {cap}"
            "or screen the columns first."
        )

    def revisits(self, space: Space) -> bool:
        return False

    def n_evaluations(self, space: Space) -> int | None:
        if _log_count(space) > log(1e18):
            return None
        n_kept = len(space.kept)
        sizes = range(max(smallest_size(space), n_kept + 1), largest_size(space) + 1)
        return sum(comb(space.n_units - n_kept, size - n_kept) for size in sizes)

    def _largest_size_within_limit(self, space: Space) -> int:
        size = len(space.kept)
        while log_subsets(space, 1, size + 1) <= log(self.limit):
            size += 1
        return size


def _log_count(space: Space) -> float:
    return log_subsets(space, smallest_size(space), largest_size(space))


@dataclass(frozen=True, kw_only=True)
class BranchAndBound(Strategy):
    """The answer of an exhaustive search, skipping the subsets that cannot hold a record.

    It is exact only where dropping a column can never lower the loss, as with the training error
    of least squares. A cross-validated loss is not of that kind.

    Parameters
    ----------
    bound : callable, optional
        ``bound(subset, loss, sizes)`` gives the lowest loss that a part of ``subset`` could have at
        each of ``sizes``. By default that is ``loss``; a loss that charges for size needs its own.

    Examples
    --------
    >>> from fewest.search import BranchAndBound
    >>> penalised = BranchAndBound(bound=lambda subset, loss, sizes: loss - len(subset) + sizes)
    """

    bound: Callable[[Subset, float, Ints], Floats] | None = None

    def search(self, space: Space, seed: int) -> Steps[None]:
        records = np.full(space.n_units + 1, np.inf)
        sizes = np.arange(smallest_size(space), largest_size(space) + 1)
        stack = [((yield from Mover(space).start_full()), free_units(space))]
        while stack:
            point, loose = stack.pop()
            below = sizes[(sizes < len(point.subset)) & (sizes >= len(point.subset) - len(loose))]
            if not self._may_set_record(point, below, records):
                continue
            batch = Removals(point.subset, loose)
            losses = yield batch
            # The unit missed most heads the largest branch, which is then the likeliest to be cut.
            order = np.argsort(-losses, kind="stable")
            for rank, position in enumerate(order):
                child = Visit(batch.subset(position), losses[position])
                if child.loss < records[len(child.subset)] and space.allows(child.subset):
                    records[len(child.subset)] = child.loss
                stack.append((child, loose[order[rank + 1 :]]))

    def revisits(self, space: Space) -> bool:
        return False

    def _may_set_record(self, point: Visit, sizes: Ints, records: Floats) -> bool:
        if len(sizes) == 0 or point.loss == np.inf:
            return len(sizes) > 0
        lowest = point.loss if self.bound is None else self.bound(*point, sizes)
        return bool((lowest - _ROUNDING * np.abs(lowest) <= records[sizes]).any())
