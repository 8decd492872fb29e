"""Checks what ``fit`` is given, and leaves column types, gaps and sparsity as they are."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array
from sklearn.utils.multiclass import type_of_target

from fewest.core.arrays import Array, Data, Matrix, is_frame
from fewest.core.errors import InputError, listing
from fewest.core.metrics import Task
from fewest.core.rows import Rows


@dataclass(frozen=True)
class Inputs:
    """A checked table. ``target`` holds numbers, or codes into ``classes``."""

    X: Data
    names: Sequence[str]
    target: Array
    classes: Array | None
    rows: Rows

    @property
    def y(self) -> Array:
        return self.target if self.classes is None else self.classes[self.target]

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    def numbers(self, needed_by: str) -> Matrix:
        """``X`` as finite floats, dense or CSC, for a method that can take nothing else."""
        if others := non_numeric_columns(self.X):
            raise InputError(
                f"{needed_by} needs numbers, unlike {listing(others)}. Encode or drop them first."
            )
        refuse_gaps(self.X, self.names, needed_by)
        X = nw.from_native(self.X).to_numpy() if is_frame(self.X) else self.X
        return X.astype(np.float64, copy=False)


def checked_table(X: Any, *, keep_text: bool = False) -> Data:
    """A frame as it is, sparse data in CSC form, and anything else as an array."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return X
    if is_frame(X):
        if 0 in X.shape:
            raise InputError(f"X has shape {X.shape}. Give at least one row and one column.")
        return X
    dtype = None if keep_text else "numeric"
    return check_array(X, accept_sparse="csc", dtype=dtype, ensure_all_finite=False, input_name="X")


def non_numeric_columns(X: Data) -> list[str]:
    if not is_frame(X):
        return []
    schema = nw.from_native(X).schema
    return [name for name, kind in schema.items() if not (kind.is_numeric() or kind == nw.Boolean)]


def columns_with_gaps(X: Data) -> list[int]:
    """The positions of the columns that hold a missing or infinite value."""
    if is_frame(X):
        columns = nw.from_native(X).iter_columns()
        return [position for position, column in enumerate(columns) if _has_gaps(column)]
    if X.dtype.kind != "f":
        return []
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(X):
            bad = np.flatnonzero(~np.isfinite(X.data))
            return np.unique(np.searchsorted(X.indptr, bad, side="right") - 1).tolist()
        if np.isfinite(X @ np.ones(X.shape[1], dtype=X.dtype)).all():
            return []
    return np.flatnonzero(~np.isfinite(X).all(axis=0)).tolist()


def refuse_gaps(X: Data, names: Sequence[str], needed_by: str) -> None:
    if gaps := columns_with_gaps(X):
        raise InputError(
            f"X has NaN or infinity in {listing(names[c] for c in gaps)}, which {needed_by} cannot "
            "take. Fill them in, or use a pipeline that imputes."
        )


def _has_gaps(column: nw.Series[Any]) -> bool:
    return bool(column.null_count() or (column.dtype.is_float() and not column.is_finite().all()))


def checked_target(y: Any, n_rows: int, task: Task | None) -> tuple[Array, Array | None]:
    """Numbers and None, or class codes and the classes. Without a task, the values decide."""
    values = _one_column(y, n_rows)
    _refuse_missing(values)
    if task is None:
        is_whole = values.dtype.kind != "f" or (values == np.round(values)).all()
        task = "classification" if is_whole else "regression"
    if task == "regression":
        try:
            return values.astype(np.float64, copy=False), None
        except (TypeError, ValueError):
            raise InputError("y is not numbers. Use a classifier for labels.") from None
    return _class_codes(values)


def _one_column(y: Any, n_rows: int) -> Array:
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        values = values[:, 0]
    if values.shape != (n_rows,):
        raise InputError(
            f"y has shape {values.shape}, but X has {n_rows:,} rows. Give one value for each row."
        )
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give y as real numbers or labels.")
    return values


def _refuse_missing(values: Array) -> None:
    if values.dtype.kind == "f":
        missing = ~np.isfinite(values)
    elif values.dtype.kind == "O":
        missing = np.array([_is_missing(value) for value in values])
    else:
        return
    if missing.any():
        raise InputError(
            f"y is NaN, missing or infinity in row {missing.argmax() + 1}. "
            "Fill it in, or drop the row."
        )


def _is_missing(value: object) -> bool:
    # NaN differs from itself, and pandas' NA answers the comparison with neither true nor false.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _class_codes(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind == "O" and not all(isinstance(value, str) for value in values):
        if any(isinstance(value, str) for value in values):
            raise InputError("y mixes text and numbers. Give labels of one type.")
        values = np.array(values.tolist())
    if values.dtype.kind == "f" and type_of_target(values) == "continuous":
        raise InputError("Unknown label type: y is continuous. Use a regressor, or give labels.")
    classes, codes = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has one class, {listing(classes)}. Give rows of at least two.")
    return codes, classes
