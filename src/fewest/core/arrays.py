"""Array types, and slicing that treats arrays, sparse matrices and frames alike."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

Matrix: TypeAlias = Any
"""Numbers in two dimensions: a NumPy array, or a SciPy sparse array in CSR or CSC form."""

Data: TypeAlias = Any
"""A matrix, or a pandas or polars frame whose column types must reach the estimator."""

Estimator: TypeAlias = Any
"""Anything that follows scikit-learn's estimator protocol."""


def is_frame(X: Data) -> bool:
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


def take_rows(X: Data, rows: Ints) -> Data:
    if is_frame(X):
        return X.iloc[rows] if hasattr(X, "iloc") else nw.from_native(X)[rows, :].to_native()
    return X[rows]


def take_columns(X: Data, columns: Ints) -> Data:
    if is_frame(X):
        return (
            X.iloc[:, columns] if hasattr(X, "iloc") else nw.from_native(X)[:, columns].to_native()
        )
    return X[:, columns]


def dense(X: Matrix) -> Floats:
    """``X`` as a NumPy array. Meant for a few columns of a sparse matrix, never for all of it."""
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


class NumberedNames(Sequence[str]):
    """``default_names`` that take no memory, for the millions of columns of a sparse table.

    >>> names = NumberedNames(10**7)
    >>> names[-1], names.position("x12"), "x012" in names
    ('x9999999', 12, False)
    """

    def __init__(self, n_columns: int) -> None:
        self._numbers = range(n_columns)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [f"x{number}" for number in self._numbers[at]]
        return f"x{self._numbers[at]}"

    def __contains__(self, name: object) -> bool:
        return self.position(str(name)) is not None

    def position(self, name: str) -> int | None:
        is_numbered = re.fullmatch(r"x(0|[1-9][0-9]{0,17})", name)
        return int(name[1:]) if is_numbered and int(name[1:]) in self._numbers else None


def default_names(n_columns: int) -> list[str]:
    return [f"x{index}" for index in range(n_columns)]


def is_missing(value: object) -> bool:
    # NaN differs from itself, and pandas' NA answers the comparison with neither true nor false.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def missing_values(values: Array) -> Bools:
    """Which of ``values`` are None, NaN, NaT or NA."""
    return np.vectorize(is_missing, [bool])(values) if values.dtype == object else values != values
