"""Search strategies. Each decides which subsets to score, and none sees data."""

from fewest.core.batches import Additions, Removals, Subsets
from fewest.core.space import Space
from fewest.search.names import STRATEGIES, get_strategy
from fewest.search.sequential import Backward, Forward
from fewest.search.strategy import Strategy

__all__ = [
    "STRATEGIES",
    "Additions",
    "Backward",
    "Forward",
    "Removals",
    "Space",
    "Strategy",
    "Subsets",
    "get_strategy",
]
