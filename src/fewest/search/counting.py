"""How many subsets a space holds, and which of them can still meet a budget."""

from math import log

import numpy as np
from scipy.special import gammaln, logsumexp

from fewest.core.arrays import Ints
from fewest.core.space import Space, money_left, unit_costs

MOST_SUBSETS = 10_000_000
"""A search that must score more subsets than this is refused."""


def free_units(space: Space) -> Ints:
    """The units that are a matter of choice."""
    return np.delete(np.arange(space.n_units), list(space.kept))


def largest_size(space: Space) -> int:
    """The size of the largest legal subset."""
    if space.budget is None:
        return space.max_size
    spent = np.cumsum(np.sort(unit_costs(space)[free_units(space)]))
    affordable = int(np.count_nonzero(spent <= money_left(space, space.kept)))
    return min(space.max_size, len(space.kept) + affordable)


def smallest_size(space: Space) -> int:
    """The size of the smallest subset worth scoring."""
    return max(space.min_size, len(space.kept), 1)


def log_subsets(space: Space, smallest: int, largest: int) -> float:
    """The log of the number of subsets in this range of sizes that hold the kept units."""
    n_free = space.n_units - len(space.kept)
    added = np.arange(max(smallest - len(space.kept), 0), largest - len(space.kept) + 1)
    if len(added) == n_free + 1:
        return n_free * log(2)
    if len(added) == 0:
        return -np.inf
    return float(logsumexp(gammaln(n_free + 1) - gammaln(added + 1) - gammaln(n_free - added + 1)))


def log_legal_subsets(space: Space) -> float:
    return log_subsets(space, 0, largest_size(space))
