"""Numbers whose squares and higher powers would leave the range of a float, and so mislead."""

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset

LARGEST_VALUE = 1e100
"""A column's skewness takes third powers."""
LARGEST_TARGET = 1e60
"""The variance of a squared error takes fourth powers, so the reciprocal is a limit too."""


def check_magnitudes(dataset: Dataset, target_name: str, places: Ints) -> None:
    """``places`` gives each row's position in the user's table."""
    X = dataset.X
    if _reach(X.data if sparse.issparse(X) else X) > LARGEST_VALUE:
        row, column = (int(positions[0]) for positions in (abs(X) > LARGEST_VALUE).nonzero())
        what = f"The column {dataset.names[column]!r}"
        raise _too_large(what, X[row, column], places[row], LARGEST_VALUE)
    if dataset.n_classes:
        return
    row, what = int(np.abs(dataset.target).argmax()), f"The target {target_name!r}"
    if (reach := _reach(dataset.target)) > LARGEST_TARGET:
        raise _too_large(what, dataset.target[row], places[row], LARGEST_TARGET)
    if reach < 1 / LARGEST_TARGET:
        raise InputError(
            f"{what} is at most {reach:.3g} in size, which is too small to compute errors with. "
            "Rescale it, or take its logarithm."
        )


def _reach(values: Floats) -> float:
    """The largest size, passing over missing values, without a copy of the values."""
    highest = np.fmax.reduce(values, axis=None, initial=0)
    return float(max(highest, -np.fmin.reduce(values, axis=None, initial=0)))


def _too_large(what: str, value: float, place: int, limit: float) -> InputError:
    return InputError(
        f"{what} holds {value:.3g} in row {place + 1:,}, and the limit is {limit:g}. If that "
        f"marks a missing value, add --missing={float(value)!r}. "
        "Otherwise rescale it, or take its logarithm."
    )
