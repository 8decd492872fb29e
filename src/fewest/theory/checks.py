"""Refusals shared by the bounds, worded for the person who typed the number."""

from math import inf
from numbers import Real
from typing import Any

from fewest.core.errors import InputError


def check_share(name: str, value: Any, *, closed: bool = False) -> None:
    """Require a number between 0 and 1, which ``closed`` allows to be either end."""
    if not isinstance(value, Real) or not (
        0 <= float(value) <= 1 and (closed or value not in (0, 1))
    ):
        ends = "from 0 to 1" if closed else "above 0 and below 1"
        raise InputError(f"{name} is {value!r}. Use a number {ends}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Require a whole number. In a formula it may be written as a float, such as ``1e6``."""
    check_at_least(name, value, least)
    if value != int(value):
        raise InputError(f"{name} is {value!r}. Use a whole number of {least} or more.")


def check_at_least(name: str, value: Any, least: float) -> None:
    if not isinstance(value, Real) or value != value or value < least or value == inf:
        raise InputError(f"{name} is {value!r}. Use a finite number of {least} or more.")


def check_errors(errors: float, n_rows: int) -> None:
    check_count("n_rows", n_rows)
    check_at_least("errors", errors, 0)
    if errors > n_rows:
        raise InputError(
            f"There are {errors:g} errors in {n_rows:,} rows. Give at most one for each row."
        )
