"""What a strategy is: parameters and one generator, which never sees data."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import ClassVar, TypeVar

from fewest.core.arrays import Floats
from fewest.core.batches import Batch
from fewest.core.space import Space
from fewest.search.counting import log_legal_subsets

T = TypeVar("T")
Steps = Generator[Batch, Floats, T]
"""Yields batches, is sent one loss for each candidate, and returns a ``T``."""


class Strategy(ABC):
    """Decides which subsets to score. The answer is read from the archive afterwards.

    Notes
    -----
    A unit is the number of a column or bundle on offer, and a subset is a sorted tuple of units. A
    lower loss is better, and infinity means that the fit failed. The selector remembers losses and
    enforces the limits. A checkpoint resumes by replaying the strategy.

    Examples
    --------
    >>> from fewest.search import Additions, Strategy
    >>> class OneAtATime(Strategy):
    ...     def search(self, space, seed):
    ...         yield Additions(space.kept, space.addable(space.kept))
    """

    grows: ClassVar[bool] = False
    """Whether sizes are visited from small to large, so that a plateau is a reason to stop."""

    @abstractmethod
    def search(self, space: Space, seed: int) -> Steps[None]:
        """Yield batches until done. The same losses and seed must give the same batches."""

    def check(self, space: Space) -> None:
        """Raise ``InputError`` if the search cannot be run. Called before anything is fitted."""
        return

    def revisits(self, space: Space) -> bool:
        """Whether a subset may be asked for twice, so that its loss is worth remembering."""
        return True

    def log_reachable(self, space: Space) -> float:
        """The log of the number of subsets that this search could return, whatever the data."""
        return log_legal_subsets(space)

    def n_evaluations(self, space: Space) -> int | None:
        """About how many subsets the search will score, where that can be told beforehand."""
        return None
