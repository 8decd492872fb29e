"""The questions that a strategy asks, many subsets at a time, and the rule for ties."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.units import Subset

TIE = 1e-12
"""Losses within this relative distance are equal."""


@dataclass(frozen=True)
class _Moves:
    base: Subset
    candidates: Ints

    def __len__(self) -> int:
        return len(self.candidates)

    def take(self, positions: Ints | slice) -> Self:
        return type(self)(self.base, np.asarray(self.candidates)[positions])


class Additions(_Moves):
    """``base`` with each candidate unit added in turn."""

    def subset(self, position: int) -> Subset:
        return tuple(sorted((*self.base, int(self.candidates[position]))))


class Removals(_Moves):
    """``base`` with each candidate unit removed in turn."""

    def subset(self, position: int) -> Subset:
        return tuple(unit for unit in self.base if unit != self.candidates[position])


@dataclass(frozen=True)
class Subsets:
    """Any subsets at all."""

    subsets: Sequence[Subset]

    def __len__(self) -> int:
        return len(self.subsets)

    def take(self, positions: Ints | slice) -> Self:
        return type(self)([self.subsets[index] for index in np.arange(len(self))[positions]])

    def subset(self, position: int) -> Subset:
        return self.subsets[position]


Batch = Additions | Removals | Subsets


def is_better(loss: float, other: float) -> bool:
    """Whether ``loss`` is lower than ``other`` by more than a tie."""
    return loss < other and (other == np.inf or other - loss > TIE * max(abs(loss), abs(other)))


class Scored(Protocol):
    @property
    def subset(self) -> Subset: ...

    @property
    def loss(self) -> float: ...


def outranks(one: Scored, other: Scored) -> bool:
    """A lower loss wins; in a tie the smaller subset, and then the lower units."""
    if is_better(one.loss, other.loss) or is_better(other.loss, one.loss):
        return one.loss < other.loss
    return (len(one.subset), one.subset) < (len(other.subset), other.subset)


def tied_for_best(losses: Floats) -> Ints:
    """The positions of the lowest loss and of those that tie with it."""
    lowest = float(losses[losses.argmin()])
    return (losses <= lowest + TIE * abs(lowest)).nonzero()[0]
