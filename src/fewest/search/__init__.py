"""Search strategies. Each decides which subsets to score, and none sees data.

Names outside ``__all__`` serve fewest's other packages, and may change.
"""

from fewest.core.batches import Additions, Removals, Subsets
from fewest.core.space import Space
from fewest.search.annealing import Annealing
from fewest.search.beam import Beam
from fewest.search.exhaustive import BranchAndBound, Exhaustive
from fewest.search.floating import Floating, FloatingBackward, PlusMinus
from fewest.search.generalized import Generalized, GeneralizedBackward
from fewest.search.genetic import Genetic
from fewest.search.names import STRATEGIES as STRATEGIES
from fewest.search.names import get_strategy as get_strategy
from fewest.search.sequential import Backward, Forward
from fewest.search.strategy import Strategy
from fewest.search.swaps import Elimination, Swaps

__all__ = [
    "Additions",
    "Annealing",
    "Backward",
    "Beam",
    "BranchAndBound",
    "Elimination",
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
    "Swaps",
]
