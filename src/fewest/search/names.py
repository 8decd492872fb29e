"""The strategies that can be asked for by name."""

from collections.abc import Mapping

from fewest.core.errors import InputError, unknown
from fewest.search.annealing import Annealing
from fewest.search.beam import Beam
from fewest.search.exhaustive import Exhaustive
from fewest.search.floating import Floating, FloatingBackward, PlusMinus
from fewest.search.generalized import Generalized, GeneralizedBackward
from fewest.search.genetic import Genetic
from fewest.search.sequential import Backward, Forward
from fewest.search.strategy import Strategy
from fewest.search.swaps import Elimination, Swaps

STRATEGIES: Mapping[str, Strategy] = {
    "exhaustive": Exhaustive(),
    "forward": Forward(),
    "backward": Backward(),
    "beam": Beam(),
    "generalized": Generalized(),
    "generalized_backward": GeneralizedBackward(),
    "plus_minus": PlusMinus(),
    "floating": Floating(),
    "floating_backward": FloatingBackward(),
    "annealing": Annealing(),
    "genetic": Genetic(),
    "elimination": Elimination(),
    "swaps": Swaps(),
}


def get_strategy(search: str | Strategy) -> Strategy:
    """The strategy with this name and its default settings. A strategy is returned as it is.

    Examples
    --------
    >>> get_strategy("forward")
    Forward(sample=None)
    """
    if isinstance(search, Strategy):
        return search
    if not isinstance(search, str):
        raise InputError(
            f"search is {search!r}. Give a name such as 'forward', or an instance of a Strategy."
        )
    if search not in STRATEGIES:
        raise unknown("search", search, STRATEGIES)
    return STRATEGIES[search]
