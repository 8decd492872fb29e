"""Array types, and slicing that treats arrays, sparse matrices and frames alike."""

from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewest.core.errors import InputError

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


def refuse_lazy_frame(X: object) -> None:
    if nw.dependencies.is_polars_lazyframe(X):
        raise InputError("X is a lazy frame. Call collect() on it first.")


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


def default_names(n_columns: int) -> list[str]:
    return [f"x{index}" for index in range(n_columns)]
