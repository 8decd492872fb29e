"""Search strategies. Each decides which subsets to score, and none sees data."""

from fewest.core.batches import Additions, Removals, Subsets
from fewest.core.space import Space
from fewest.search.annealing import Annealing
from fewest.search.beam import Beam
from fewest.search.exhaustive import BranchAndBound, Exhaustive
from fewest.search.floating import Floating, FloatingBackward, PlusMinus
from fewest.search.generalized import Generalized, GeneralizedBackward
from fewest.search.genetic import Genetic
from fewest.search.names import STRATEGIES, get_strategy
from fewest.search.sequential import Backward, Forward
from fewest.search.strategy import Strategy

__all__ = [
    "STRATEGIES",
    "Additions",
    "Annealing",
    "Backward",
    "Beam",
    "BranchAndBound",
    "Exhaustive",
    "Floating",
    "FloatingBackward",
    "Forward",
    "Generalized",
    "GeneralizedBackward",
    "Genetic",
    "PlusMinus",
    "Removals",
    "Space",
    "Strategy",
    "Subsets",
    "get_strategy",
]
