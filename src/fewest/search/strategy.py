"""What a strategy is: parameters and one generator, which never sees data."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from math import log
from typing import TypeVar

from fewest.core.arrays import Floats
from fewest.core.batches import Batch
from fewest.core.space import Space

T = TypeVar("T")
Steps = Generator[Batch, Floats, T]
"""Yields batches, is sent one loss for each candidate, and returns a ``T``."""


class Strategy(ABC):
    """Decides which subsets to score. The answer is read from the archive afterwards."""

    @abstractmethod
    def search(self, space: Space, seed: int) -> Steps[None]:
        """Yield batches until done. The same losses and seed must give the same batches."""

    def log_reachable(self, space: Space) -> float:
        """The log of the number of subsets that this search could return, whatever the data."""
        return (space.n_units - len(space.kept)) * log(2)

    def n_evaluations(self, space: Space) -> int | None:
        """About how many subsets the search will score, where that can be told beforehand."""
        return None
