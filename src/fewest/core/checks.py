"""Checks of the options that recur all over: counts and seeds."""

from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.errors import InputError


def check_count(name: str, value: object, *, least: int = 1, optional: bool = False) -> None:
    """Refuse an option that should be a whole number of at least ``least``."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Use a whole number of {least} or more.")


def seed_from(random_state: Any) -> int:
    """The seed for one fit, from scikit-learn's ``random_state``."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31 - 1))
    check_count("random_state", random_state, least=0)
    return int(random_state)
