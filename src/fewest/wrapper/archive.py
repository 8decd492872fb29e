"""What a search has found: the best subset of each size, the cost frontier and the counts."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.batches import (
    Additions,
    Batch,
    Removals,
    Subsets,
    is_better,
    outranks,
    tied_for_best,
)
from fewest.core.space import Space, money_left, unit_costs
from fewest.core.units import Subset


@dataclass(frozen=True)
class ScoredSubset:
    """A scored subset. ``loss`` is the mean of ``fold_losses``."""

    subset: Subset
    loss: float
    fold_losses: Floats = field(compare=False)


class _Candidates(NamedTuple):
    """Candidates of one size, still in the form of a base and its moves."""

    batch: Batch
    losses: Floats
    fold_losses: Floats

    def take(self, positions: Ints) -> "_Candidates":
        return _Candidates(
            self.batch.take(positions), self.losses[positions], self.fold_losses[positions]
        )

    def record(self, position: int) -> ScoredSubset:
        subset, loss = self.batch.subset(position), float(self.losses[position])
        return ScoredSubset(subset, loss, self.fold_losses[position].copy())

    def best(self) -> ScoredSubset:
        tied = tied_for_best(self.losses)
        if len(tied) == 1:
            return self.record(tied[0])
        if isinstance(self.batch, Subsets):
            return self.record(min(tied, key=self.batch.subset))
        units = np.asarray(self.batch.candidates)[tied]
        lowest = units.argmin() if isinstance(self.batch, Additions) else units.argmax()
        return self.record(tied[lowest])


class Archive:
    """Keeps what is worth keeping of every scored batch, in memory that does not grow with them.

    Only legal subsets with a finite loss are kept. The subset that a search starts from, the kept
    units alone, is among them but is not counted as an evaluation.

    Attributes
    ----------
    n_evaluations : int
        How many subsets were scored.
    n_failed : int
        How many of them could not be scored. ``first_failure`` is the earliest cause.
    cut_short : bool
        Whether a limit on time or evaluations ended the search.
    dead_end : int or None
        The size at which every step of a greedy search failed, which ended it.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.n_evaluations = 0
        self.n_failed = 0
        self.first_failure: Exception | None = None
        self.cut_short = False
        self.dead_end: int | None = None
        self._best: dict[int, ScoredSubset] = {}
        self._frontier: list[ScoredSubset] = []
        self._frontier_costs: Floats = np.empty(0)

    def add(self, batch: Batch, fold_losses: Floats) -> Floats:
        """Take in a scored batch, and return its mean losses: infinite where a candidate failed."""
        losses = np.add.reduce(fold_losses, axis=1) / fold_losses.shape[1]
        scored, finite = _Candidates(batch, losses, fold_losses), np.isfinite(losses)
        if np.count_nonzero(finite) < len(losses):
            losses[~finite] = np.inf
            scored = scored.take(np.flatnonzero(finite))
        if isinstance(scored.batch, Subsets):
            self._add_subsets(scored, scored.batch)
        else:
            self._add_moves(scored, scored.batch)
        return losses

    def best_by_size(self) -> dict[int, ScoredSubset]:
        """The best subset of each size that was reached, smallest first."""
        return dict(sorted(self._best.items()))

    def best(self) -> ScoredSubset | None:
        """The best subset of all."""
        winner = None
        for record in self.best_by_size().values():
            if winner is None or outranks(record, winner):
                winner = record
        return winner

    def frontier(self) -> list[ScoredSubset]:
        """The subsets that beat every cheaper one, cheapest first. Without costs, each costs 1."""
        if self.space.costs is not None:
            return list(self._frontier)
        return self._undominated(list(self._best.values()))

    def _add_subsets(self, scored: _Candidates, batch: Subsets) -> None:
        positions = defaultdict(list)
        for position, subset in enumerate(batch.subsets):
            if self.space.allows(subset):
                positions[len(subset)].append(position)
        for size, legal in positions.items():
            self._admit(size, scored if len(legal) == len(batch) else scored.take(np.array(legal)))

    def _add_moves(self, scored: _Candidates, batch: Additions | Removals) -> None:
        size = len(batch.base) + (1 if isinstance(batch, Additions) else -1)
        if size > self.space.max_size:
            return
        if self.space.kept or self.space.budget is not None:
            scored = scored.take(self._legal_moves(batch))
        if len(scored.losses):
            self._admit(size, scored)

    def _legal_moves(self, batch: Additions | Removals) -> Ints:
        space, units = self.space, np.asarray(batch.candidates)
        is_kept = np.zeros(space.n_units, dtype=np.intp)
        is_kept[list(space.kept)] = 1
        sign = 1 if isinstance(batch, Additions) else -1
        legal = is_kept[list(batch.base)].sum() + sign * is_kept[units] == len(space.kept)
        return np.flatnonzero(legal & (self._costs(batch) <= money_left(space, ())))

    def _costs(self, batch: Batch) -> Floats:
        if isinstance(batch, Subsets):
            return np.array([self.space.cost(subset) for subset in batch.subsets])
        moved = unit_costs(self.space)[batch.candidates]
        return self.space.cost(batch.base) + (moved if isinstance(batch, Additions) else -moved)

    def _admit(self, size: int, scored: _Candidates) -> None:
        record = scored.best()
        if size not in self._best or outranks(record, self._best[size]):
            self._best[size] = record
        if self.space.costs is not None:
            self._extend_frontier(scored)

    def _extend_frontier(self, scored: _Candidates) -> None:
        """Only a candidate that beats all cheaper ones, here and on the frontier, gets a record."""
        costs = self._costs(scored.batch)
        order = np.lexsort((scored.losses, costs))
        losses = scored.losses[order]
        to_beat = np.array([np.inf, *(record.loss for record in self._frontier)])
        rivals = to_beat[np.searchsorted(self._frontier_costs, costs[order], side="right")]
        contenders = order[(losses <= np.minimum.accumulate(losses)) & (losses < rivals)]
        if contenders.size:
            self._frontier = self._undominated([*self._frontier, *map(scored.record, contenders)])
            self._frontier_costs = np.array([self.space.cost(r.subset) for r in self._frontier])

    def _undominated(self, records: list[ScoredSubset]) -> list[ScoredSubset]:
        front: list[ScoredSubset] = []
        for record in sorted(records, key=lambda r: (self.space.cost(r.subset), r.loss)):
            if not front or is_better(record.loss, front[-1].loss):
                front.append(record)
        return front
