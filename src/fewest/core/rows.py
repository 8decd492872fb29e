"""What is known about rows besides their values: who they belong to, when, and how they count."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError


def effective_count(weights: Array) -> float:
    """How many rows of equal weight would be as informative (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


@dataclass(frozen=True)
class Rows:
    """Groups, time order and weights, given once and sliced along with the data.

    ``groups`` and ``time`` hold integer codes; a later time has a larger code.
    """

    groups: Ints | None = None
    time: Ints | None = None
    weights: Floats | None = None

    @classmethod
    def checked(
        cls,
        n_rows: int,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Validate what a user gave for a table of ``n_rows`` rows."""
        return cls(
            None if groups is None else _codes("groups", groups, n_rows),
            None if time is None else _codes("time", _dated(time), n_rows),
            None if weights is None else _weights(weights, n_rows),
        )

    @property
    def are_independent(self) -> bool:
        return self.groups is None and self.time is None

    def take(self, rows: Ints) -> Self:
        parts = (self.groups, self.time, self.weights)
        groups, time, weights = (None if part is None else part[rows] for part in parts)
        return type(self)(groups, time, weights)  # type: ignore[arg-type]


def _one_per_row(name: str, values: ArrayLike, n_rows: int) -> Array:
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise InputError(
            f"{name} has shape {array.shape}, but the data has {n_rows:,} rows. "
            "Give one value for each row."
        )
    return array


def _dated(time: ArrayLike) -> Array:
    """Text as dates, since alphabetical order would put October before September."""
    array = np.asarray(time)
    if array.dtype.kind not in "OSTU" or not all(isinstance(t, str | bytes) for t in array.flat):
        return array
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns as it converts time zones.
            return np.array(array.tolist(), dtype="datetime64")
    except ValueError:
        raise InputError(
            "time is text with no clear order. Give numbers, dates, or text such as '2024-01-31'."
        ) from None


def _codes(name: str, values: ArrayLike, n_rows: int) -> Ints:
    array = _one_per_row(name, values, n_rows)
    try:
        missing = np.flatnonzero((array != array) | (array == np.array(None)))
        if missing.size == 0:
            return np.unique(array, return_inverse=True)[1]
    except TypeError:
        raise InputError(
            f"{name} has missing values or mixes types. Give every row a value of one type."
        ) from None
    raise InputError(f"{name} is missing in row {missing[0] + 1}. Fill it in, or drop the row.")


def _weights(values: ArrayLike, n_rows: int) -> Floats:
    if np.isscalar(values):
        values = np.full(n_rows, values)
    try:
        weights = _one_per_row("sample_weight", values, n_rows).astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("The weights are not numbers. Give a number for each row.") from None
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if bad.size:
        raise InputError(
            f"The weight of row {bad[0] + 1} is {weights[bad[0]]}. Use numbers of zero or more."
        )
    if not weights.any():
        raise InputError("All sample weights are zero. Give some rows a weight above zero.")
    return weights
