"""Searches that can undo a step: plus-l-take-away-r, and floating selection."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fewest.core.batches import is_better
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.space import Space
from fewest.search.counting import smallest_size
from fewest.search.moves import Mover, Visit, addable
from fewest.search.sequential import Backward, Greedy, forward_length
from fewest.search.strategy import Steps

Step = Callable[[Visit], Steps[Visit | None]]


@dataclass(frozen=True, kw_only=True)
class PlusMinus(Greedy):
    """Take ``plus`` forward steps and ``minus`` backward steps in turn.

    Parameters
    ----------
    plus, minus : int, default 2 and 1
        They must differ. The search starts empty if ``plus`` is larger, and otherwise full.

    Examples
    --------
    >>> from fewest.search import PlusMinus
    >>> PlusMinus(plus=3, minus=2).grows, PlusMinus(plus=1, minus=2).grows
    (True, False)
    """

    plus: int = 2
    minus: int = 1

    def __post_init__(self) -> None:
        check_count("plus", self.plus, least=0)
        check_count("minus", self.minus, least=0)
        if self.plus == self.minus:
            raise InputError(
                f"plus and minus are both {self.plus}, which goes nowhere. Change one."
            )

    @property
    def grows(self) -> bool:  # type: ignore[override]
        return self.plus > self.minus

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        return self._grow(mover) if self.grows else self._shrink(mover)

    def walk_length(self, space: Space) -> int:
        one_way = forward_length(space) if self.grows else Backward().walk_length(space)
        return one_way * max(self.plus, self.minus) // abs(self.plus - self.minus)

    def _grow(self, mover: Mover) -> Steps[None]:
        # The last round overshoots, so that the largest size also gets its backward steps.
        space = replace(mover.space, max_size=mover.space.max_size + self.minus)
        mover, floor = replace(mover, space=space), max(len(space.kept), 1)
        point, is_last = (yield from mover.start()), False
        while not is_last:
            point = yield from _repeat(mover.add, point, self.plus)
            is_last = len(addable(space, point.subset)) == 0
            point = yield from _repeat(
                mover.drop, point, min(self.minus, len(point.subset) - floor)
            )

    def _shrink(self, mover: Mover) -> Steps[None]:
        floor = max(smallest_size(mover.space) - self.plus, len(mover.space.kept), 1)
        point, is_last = (yield from mover.start_full()), False
        while not is_last:
            spare = len(point.subset) - floor
            point = yield from _repeat(mover.drop, point, min(self.minus, spare))
            is_last = spare <= self.minus
            point = yield from _repeat(mover.restore, point, self.plus)


def _repeat(step: Step, point: Visit, times: int) -> Steps[Visit]:
    for _ in range(times):
        point = (yield from step(point)) or point
    return point


@dataclass(frozen=True)
class Floating(Greedy):
    """Add the best column, then drop columns for as long as that beats the record of their size.

    A forward step that falls short of the record for its size continues from the record.

    Examples
    --------
    >>> from fewest.search import Floating
    >>> Floating().grows
    True
    """

    grows = True

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        records, undo = _Records(), Mover(mover.space).drop
        point = yield from mover.start()
        while larger := (yield from mover.add(point)):
            point = yield from records.float_back(larger, undo)

    def walk_length(self, space: Space) -> int:
        return forward_length(space) + (space.max_size - len(space.kept)) ** 2 // 2


@dataclass(frozen=True)
class FloatingBackward(Greedy):
    """Drop the least useful column, then add columns for as long as that beats a record.

    Examples
    --------
    >>> from fewest.search import FloatingBackward
    >>> FloatingBackward().grows
    False
    """

    def walk(self, mover: Mover, seed: int) -> Steps[None]:
        records, undo = _Records(), Mover(mover.space).restore
        point = yield from mover.start_full()
        floor = smallest_size(mover.space)
        while len(point.subset) > floor and (smaller := (yield from mover.drop(point))):
            point = yield from records.float_back(smaller, undo)

    def walk_length(self, space: Space) -> int:
        return Backward().walk_length(space) + (space.n_units - smallest_size(space)) ** 2 // 2


class _Records:
    """The best point of each size that a walk has stood on. They only improve, so it ends."""

    def __init__(self) -> None:
        self._best: dict[int, Visit] = {}

    def float_back(self, point: Visit, undo: Step) -> Steps[Visit]:
        """From the record of ``point``'s size, undo steps for as long as each sets a record."""
        self._offer(point)
        point = self._best[len(point.subset)]
        # The first step tried every subset of its size, so only later ones can be bettered.
        while self._depth(point) > 1 and (undone := (yield from undo(point))):
            if not self._offer(undone):
                break
            point = undone
        return point

    def _depth(self, point: Visit) -> int:
        return abs(len(point.subset) - next(iter(self._best)))

    def _offer(self, point: Visit) -> bool:
        record = self._best.get(len(point.subset))
        is_record = record is None or is_better(point.loss, record.loss)
        if is_record:
            self._best[len(point.subset)] = point
        return is_record
