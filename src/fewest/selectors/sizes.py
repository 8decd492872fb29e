"""What ``n_features`` asks for: the sizes that may be searched, and the rule that picks one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.errors import InputError, unknown
from fewest.core.space import Space
from fewest.search.counting import free_units, largest_size, unit_costs
from fewest.wrapper.archive import ScoredSubset
from fewest.wrapper.sizes import lowest_loss, within_error_bar

SizeRule = Callable[[Mapping[int, ScoredSubset]], ScoredSubset]

_RULES: dict[str, SizeRule] = {"auto": within_error_bar, "best": lowest_loss}


def size_rule(n_features: Any) -> SizeRule:
    """The named rule. A count, a share or a range takes the best subset that it allows."""
    return _RULES[n_features] if isinstance(n_features, str) else lowest_loss


def sized(space: Space, n_features: Any) -> Space:
    """The space of a size rule, a ``(smallest, largest)`` range, a count or a share."""
    if isinstance(n_features, str):
        if n_features not in _RULES:
            raise unknown("size rule", n_features, _RULES)
        return space
    if isinstance(n_features, tuple | list):
        smallest, largest = _range(n_features)
        _check_size(min(max(smallest, len(space.kept)), largest), space)
        return replace(space, min_size=smallest, max_size=min(largest, space.max_size))
    size = _count(n_features, space.n_units)
    _check_size(size, space)
    return replace(space, min_size=size, max_size=size)


def _range(ends: Any) -> tuple[int, int]:
    are_counts = len(ends) == 2 and all(isinstance(end, Integral) for end in ends)
    if not are_counts or not 0 <= ends[0] <= ends[1]:
        raise InputError(f"n_features is {ends!r}. A range is two counts, such as (2, 5).")
    return int(ends[0]), int(ends[1])


def _count(wanted: Any, n_units: int) -> int:
    if isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) >= 0:
        return int(wanted)
    if isinstance(wanted, float) and 0 < wanted <= 1:
        return max(1, int(wanted * n_units))
    raise InputError(f"n_features is {wanted!r}. Use a count, a share up to 1.0, 'auto' or 'best'.")


def _check_size(size: int, space: Space) -> None:
    if size > space.n_units:
        problem = f"there are only {space.n_units} feature(s) to choose from. Ask for fewer"
    elif size > space.max_size:
        problem = f"max_features is {space.max_size}. Give only one of them"
    elif size < len(space.kept):
        problem = f"{len(space.kept)} columns are kept. Ask for {len(space.kept)} or more"
    elif size > largest_size(space):
        cheapest = np.sort(unit_costs(space)[free_units(space)])[: size - len(space.kept)]
        needed = space.cost(space.kept) + cheapest.sum()
        problem = (
            f"the budget of {space.budget:g} buys at most {largest_size(space)}. "
            f"Ask for fewer, or raise the budget to {needed:g}"
        )
    else:
        return
    raise InputError(f"n_features is {size}, but {problem}.")
