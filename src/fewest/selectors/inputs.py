"""Checks what ``fit`` is given, and leaves column types, gaps and sparsity as they are."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array
from sklearn.utils.multiclass import type_of_target

from fewest.core.arrays import Array, Bools, Data, Floats, Ints, Matrix, is_frame, take_columns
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

    @cached_property
    def coded(self) -> tuple[Matrix, Bools]:
        """``X`` as numbers with NaN for gaps, and which columns hold the codes of other values."""
        if is_frame(self.X):
            return _code_frame(self.X)
        if self.X.dtype.kind in "fiub":
            return self.X, np.zeros(self.X.shape[1], dtype=bool)
        columns, is_coded = zip(*map(_code_column, self.X.T), strict=True)
        return np.column_stack(columns), np.array(is_coded)

    def text_columns(self, columns: Ints) -> list[str]:
        """The names of those ``columns`` that are not numbers."""
        return [self.names[column] for column in columns[self.coded[1][columns]]]

    def refuse_gaps(self, needed_by: str, columns: Ints) -> None:
        gaps = _columns_with_gaps(self.coded[0])
        if gaps.size and (gaps := np.intersect1d(gaps, columns)).size:
            raise InputError(
                f"X has NaN or infinity in {listing(self.names[c] for c in gaps)}, which "
                f"{needed_by} cannot take. Fill them in, or use a pipeline that imputes."
            )

    def numbers(self, needed_by: str, columns: Ints) -> Matrix:
        """``X`` as finite floats, for a method that can take nothing else in ``columns``."""
        if text := self.text_columns(columns):
            raise InputError(
                f"{needed_by} needs numbers, unlike {listing(text)}. Encode or drop them first."
            )
        self.refuse_gaps(needed_by, columns)
        X = self.coded[0].astype(np.float64, copy=False)
        if _columns_with_gaps(X).size:
            X = X.copy()
            np.nan_to_num(X.data if sparse.issparse(X) else X, copy=False, posinf=0, neginf=0)
        return X


def checked_table(X: Any, *, keep_text: bool = False) -> Data:
    """A frame as it is, sparse data in CSC form, and anything else as an array."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return X
    if nw.dependencies.is_polars_lazyframe(X):
        raise InputError("X is a lazy frame. Call collect() on it first.")
    if is_frame(X):
        if 0 in X.shape:
            raise InputError(f"X has shape {X.shape}. Give at least one row and one column.")
        return X
    dtype = None if keep_text else "numeric"
    X = check_array(X, accept_sparse="csc", dtype=dtype, ensure_all_finite=False, input_name="X")
    return sparse.csc_array(X) if sparse.issparse(X) else X


def _code_frame(X: Data) -> tuple[Floats, Bools]:
    if _is_plainly_numeric(X):
        return np.asarray(X.to_numpy(), dtype=np.float64), np.zeros(X.shape[1], dtype=bool)
    frame = nw.from_native(X, eager_only=True)
    kinds = frame.schema.dtypes()
    is_coded = np.array([not (kind.is_numeric() or kind == nw.Boolean) for kind in kinds])
    if not is_coded.any():
        return _floats(X), is_coded
    matrix = np.empty(frame.shape, order="F")
    if not is_coded.all():
        matrix[:, ~is_coded] = _floats(take_columns(X, np.flatnonzero(~is_coded)))
    for position in np.flatnonzero(is_coded).tolist():
        matrix[:, position] = _codes(frame[:, position].to_list())
    return matrix, is_coded


def _is_plainly_numeric(frame: Data) -> bool:
    """A quick look at the distinct types, since a wide frame's schema is slow to translate."""
    if nw.dependencies.is_polars_dataframe(frame):
        return all(kind.is_float() or kind.is_integer() for kind in set(frame.dtypes))
    if nw.dependencies.is_pandas_dataframe(frame):
        return all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in set(frame.dtypes))
    return False


def _floats(frame: Data) -> Floats:
    if nw.dependencies.is_pandas_like_dataframe(frame):
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    return nw.from_native(frame).select(nw.all().cast(nw.Float64)).to_numpy()


def _code_column(values: Array) -> tuple[Floats, bool]:
    try:
        return values.astype(np.float64), False
    except ValueError:
        return _codes(values.tolist()), True


def _codes(values: list[Any]) -> Floats:
    """Numbers the values in order of first appearance."""
    seen: dict[str, int] = {}
    codes = [np.nan if _is_missing(v) else seen.setdefault(str(v), len(seen)) for v in values]
    return np.array(codes, dtype=np.float64)


def _columns_with_gaps(X: Matrix) -> Ints:
    if sparse.issparse(X):
        bad = np.flatnonzero(~np.isfinite(X.data))
        return np.unique(np.searchsorted(X.indptr, bad, side="right") - 1)
    if X.dtype.kind != "f":
        return np.empty(0, dtype=np.intp)
    # A column's sum is finite unless it has a gap or overflows, and needs no mask of all of X.
    with np.errstate(over="ignore", invalid="ignore"):
        suspects = np.flatnonzero(~np.isfinite(np.ones(len(X), dtype=X.dtype) @ X))
    return suspects[~np.isfinite(X[:, suspects]).all(axis=0)] if suspects.size else suspects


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
