"""The path: a panel of units for each size, nested unless breaking the nesting measurably pays."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fewest.auto.config import FEW
from fewest.auto.criterion import PathCriterion
from fewest.auto.pool import Pool
from fewest.auto.reference import ReferenceFit
from fewest.core.arrays import Ints
from fewest.core.space import Space, unit_costs

_SWAPPED_AT = (2, 3, 4, 5, 10)
"""The numbers of free units at which a panel's members may be swapped for others."""
_TRIES = ((3, 2), (10, 1), (20, 0.4), (FEW, 0))
"""Up to each number of free units, the factor on the tries. Early picks matter most."""
_WORTH_BREAKING, _STANDARD_ERRORS = 0.02, 1.5
"""A panel leaves the list for this share of the criterion, if the rows can show the gain."""
_PATIENCE = 4
"""Past the swaps, the search ends after so many steps without a gain."""
_CURVED_UNITS = 120
"""A kernel's search keeps so many of the pool's units."""

Panel = list[int]


@dataclass(frozen=True)
class PanelPath:
    order: Ints
    """Every unit that the constraints allow, best first."""
    panels: dict[int, Ints] = field(default_factory=dict)
    """The sizes whose panel is not the start of ``order``."""

    @classmethod
    def along(cls, space: Space, *orders: Ints) -> Self:
        """The units as they first appear in the ``orders``, less those that do not fit."""
        return cls(space.follow(first_seen(*orders)))

    @classmethod
    def through(cls, space: Space, panels: Sequence[Ints], rest: Ints) -> Self:
        """From panels of rising size. One that holds the one below starts with it."""
        listed, below = {}, rest[:0]
        for panel in panels:
            listed[len(panel)] = below = first_seen(
                below if np.isin(below, panel).all() else below[:0], panel
            )
        path = cls.along(space, below, rest)
        others = {size: own for size, own in listed.items() if set(own) != set(path.order[:size])}
        return replace(path, panels=others)

    def subset(self, size: int) -> Ints:
        return self.panels.get(size, self.order[:size])


def first_seen(*subsets: Ints) -> Ints:
    """Each unit once, in the order of its first appearance."""
    units = np.concatenate([np.empty(0, dtype=np.intp), *subsets])
    return units[np.sort(np.unique(units, return_index=True)[1])]


def narrowed(pool: Pool, reference: ReferenceFit, n_kept: int) -> tuple[Pool, ReferenceFit]:
    """For a kernel's search, only the units that the reference or the filter ranks highest."""
    if reference.importances is None or len(pool.units) <= _CURVED_UNITS + n_kept:
        return pool, reference
    by_turns = np.column_stack([np.argsort(-reference.importances), np.arange(len(pool.units))])
    ranked = first_seen(np.arange(n_kept), reference.pairs.ravel(), by_turns.ravel())
    positions = np.sort(ranked[: _CURVED_UNITS + n_kept])
    importances, pairs = reference.importances[positions], positions.searchsorted(reference.pairs)
    return pool.narrowed(positions), replace(reference, importances=importances, pairs=pairs)


@dataclass
class PathSearch:
    """Forward search with swaps, then a way back down that nests the panels.

    ``tries`` is how many of the most promising units are fitted at a step. With one, there are
    no swaps: among few rows and many columns, a harder search only fits more noise.
    """

    criterion: PathCriterion
    whole: Space
    tries: int
    favourites: Ints
    """The reference's most important units, which may only work together."""
    deadline: float | None = None

    def __post_init__(self) -> None:
        units, whole = self.criterion.pool.units, self.whole
        kept, costs = tuple(range(len(whole.kept))), unit_costs(whole)[units]
        self.space = Space(len(units), min(whole.max_size, len(units)), kept, costs, whole.budget)

    def path(self, rest: Ints) -> PanelPath:
        """The units beyond the search's reach follow in the order of ``rest``."""
        panels = self._nested(self._forward(by_cost=False))
        if self.space.budget is not None:
            # The best unit can use up the money, and the best value can fritter it away.
            panels = self._best_so_far(panels + self._forward(by_cost=True))
        units = self.criterion.pool.units
        return PanelPath.through(self.whole, [units[panel] for panel in panels], rest)

    def kit(self) -> Ints | None:
        """The shortest panel within the budget that is about as good as any."""
        panels = self._forward(by_cost=False) + self._forward(by_cost=True)
        if not panels:
            return None
        best = min(panels, key=self.criterion.loss)
        good = (panel for panel in panels if not self._is_clearly_better(best, panel))
        shortest = min(good, key=lambda panel: (len(panel), self.criterion.loss(panel)))
        return self.criterion.pool.units[shortest]

    def _forward(self, by_cost: bool) -> list[Panel]:
        panel = list(self.space.kept)
        panels: list[Panel] = []
        while len(panels) < FEW and (self.deadline is None or time.monotonic() < self.deadline):
            free = len(panels) + 1
            count = max(int(self.tries * next(by for upto, by in _TRIES if free <= upto)), 1)
            if not (offers := self._offers(panel, count if self.tries > 1 else 1, by_cost)):
                break
            if self._has_stalled(panels):
                break
            unit, *partner = self._best_addition(panel, offers, by_cost)
            panel = [*panel, unit]
            if self.tries > 1 and free in _SWAPPED_AT and not (by_cost or partner):
                panel = self._swapped(panel)
            panels.append(panel)
        return panels

    def _has_stalled(self, panels: list[Panel]) -> bool:
        if len(panels) < _SWAPPED_AT[-1]:
            return False
        losses = [self.criterion.loss(panel) for panel in panels]
        return min(losses[-_PATIENCE:]) > min(losses[:-_PATIENCE])

    def _offers(self, panel: Panel, count: int, by_cost: bool = False) -> list[int]:
        free = self.space.addable(tuple(panel))
        if len(free) <= count:
            return free.tolist()
        prices = np.maximum(unit_costs(self.space)[free], 1e-12) if by_cost else 1
        orders = [np.argsort(-gains[free] / prices) for gains in self.criterion.promise(panel)]
        return free[first_seen(np.column_stack(orders)[:count].ravel())[:count]].tolist()

    def _best_addition(self, panel: Panel, offers: list[int], by_cost: bool) -> Panel:
        """One of the offers, or a pair that gains more for each of its units or for its cost."""
        pairs = ([unit for unit in pair if unit not in panel] for pair in self.criterion.pairs)
        additions = [[unit] for unit in offers]
        additions += [own for own in pairs if own and self.space.allows((*panel, *own))]
        if len(additions) == 1:
            return additions[0]
        loss, prices = self.criterion.loss, np.maximum(unit_costs(self.space), 1e-12)

        def change(units: Panel) -> float:
            price = prices[units].sum() if by_cost else len(units)
            return float((loss([*panel, *units]) - loss(panel)) / price)

        return min(additions, key=change)

    def _swapped(self, panel: Panel) -> Panel:
        loss, n_kept = self.criterion.loss, len(self.space.kept)
        rival = first_seen(np.array(panel[:n_kept], dtype=np.intp), self.favourites)[: len(panel)]
        if len(rival) == len(panel) and self.space.allows(tuple(rival.tolist())):
            panel = min(panel, rival.tolist(), key=loss)
        for _ in range(1 + self.tries // 8):
            before = panel
            for rest in sorted(self._removals(panel)[:-1], key=loss)[: 1 + self.tries // 4]:
                offers = self._offers(rest, max(self.tries // 2, 2))
                panel = min([panel, *([*rest, unit] for unit in offers)], key=loss)
            if set(panel) == set(before):
                break
        return panel

    def _removals(self, panel: Panel) -> list[Panel]:
        return [panel[:at] + panel[at + 1 :] for at in range(len(self.space.kept), len(panel))]

    def _nested(self, found: list[Panel]) -> list[Panel]:
        """Each panel gives way to the best part of the one above, unless it is clearly better."""
        panels = found[-1:]
        for own in reversed(found[:-1]):
            if not set(own) <= set(panels[-1]):
                part = min(self._removals(panels[-1]), key=self.criterion.loss)
                if self._is_clearly_better(own, part):
                    panels[-1] = self._ranked(panels[-1])
                else:
                    own = part
            panels.append(own)
        return panels[::-1]

    def _ranked(self, panel: Panel) -> Panel:
        """In the reverse of the order in which its units would best leave."""
        if len(panel) <= len(self.space.kept) + 1:
            return panel
        rest = min(self._removals(panel), key=self.criterion.loss)
        return [*self._ranked(rest), *(unit for unit in panel if unit not in rest)]

    def _is_clearly_better(self, one: Panel, other: Panel) -> bool:
        theirs = self.criterion.row_losses(other)
        gains = theirs - self.criterion.row_losses(one)
        noise = _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        return bool(gains.mean() > max(_WORTH_BREAKING * theirs.mean(), noise))

    def _best_so_far(self, panels: list[Panel]) -> list[Panel]:
        """The best panel of each size, up to the best of all."""
        ranked = sorted(panels, key=self.criterion.loss)
        best = {len(panel): panel for panel in reversed(ranked)}
        return [best[size] for size in sorted(best) if size <= len(ranked[0])]
