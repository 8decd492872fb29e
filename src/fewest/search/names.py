"""The strategies that can be asked for by name."""

from collections.abc import Mapping

from fewest.core.errors import InputError, unknown
from fewest.search.sequential import Backward, Forward
from fewest.search.strategy import Strategy

STRATEGIES: Mapping[str, Strategy] = {
    "forward": Forward(),
    "backward": Backward(),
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
