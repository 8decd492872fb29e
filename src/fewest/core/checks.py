"""Checks of the options that recur all over: counts, amounts and seeds."""

from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewest.core.errors import InputError


def check_count(name: str, value: object, *, least: int = 1, optional: bool = False) -> None:
    """Refuse an option that should be a whole number of at least ``least``."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Use a whole number of {least} or more.")


def check_number(name: str, value: object, *, below: float = inf) -> None:
    """Refuse a value that should be a finite number of zero or more."""
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        limit = "" if below == inf else f", below {below:g}"
        raise InputError(f"{name} is {value!r}. Use a number of zero or more{limit}.")


def seed_from(random_state: Any) -> int:
    """The seed for one fit, from scikit-learn's ``random_state``."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31 - 1))
    check_count("random_state", random_state, least=0)
    return int(random_state)
