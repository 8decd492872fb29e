"""What a ranker is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fewest.core.arrays import Floats, Ints

DEFAULT_STEPS = 200
"""How many columns a greedy ranker picks one by one when it is given no limit."""

_ROUNDING_BITS = 12


def _no_columns() -> Ints:
    return np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class RankRequest:
    """How far an order is needed, the seed, and the columns that are chosen already."""

    limit: int | None = None
    seed: int = 0
    given: Ints = field(default_factory=_no_columns)

    @property
    def steps(self) -> int:
        return DEFAULT_STEPS if self.limit is None else self.limit


@dataclass(frozen=True)
class Ranking:
    """A score for every column, larger being better, and the order that follows.

    Examples
    --------
    >>> Ranking(np.array([0.2, 0.9, 0.2])).order
    array([1, 0, 2])
    """

    scores: Floats
    test: Callable[[], Floats] | None = field(default=None, repr=False)
    """Computes the p-values, for a statistic that has them."""
    picks: Ints = field(default_factory=_no_columns)
    """A greedy ranker's choices, which lead the order. Each is scored as it was when picked."""

    @cached_property
    def order(self) -> Ints:
        """Every column, best first. Of equal scores, the lower index comes first."""
        return self.top(len(self.scores))

    @cached_property
    def p_values(self) -> Floats | None:
        """For each column, the chance that an unrelated one would score as well."""
        return None if self.test is None else self.test()

    def top(self, count: int) -> Ints:
        """The first ``count`` columns of the order, without sorting the others."""
        if count <= len(self.picks):
            return self.picks[:count]
        keys = -rounded(self.scores)
        last = np.partition(keys, count - 1)[count - 1] if count < len(keys) else np.inf
        contenders = keys <= last
        contenders[self.picks] = False
        rest = np.flatnonzero(contenders)
        return np.concatenate([self.picks, rest[np.argsort(keys[rest], kind="stable")]])[:count]


def rounded(scores: Floats) -> Floats:
    """Scores to about twelve digits, so that rounding noise does not decide between twins."""
    bits = np.ascontiguousarray(scores, dtype=np.float64).view(np.int64)
    half = 1 << (_ROUNDING_BITS - 1)
    return ((bits + half) >> _ROUNDING_BITS << _ROUNDING_BITS).view(np.float64)


def best_of(scores: Floats) -> int:
    """The position of the highest score, or of the first that ties with it."""
    highest = scores.max()
    return int(np.argmax(scores >= highest - 1e-12 * abs(highest)))
