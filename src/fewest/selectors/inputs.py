"""Checks what ``fit`` is given, and leaves column types, gaps and sparsity as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from fewest.core.arrays import (
    Array,
    Bools,
    Data,
    Floats,
    Ints,
    Matrix,
    is_frame,
    refuse_lazy_frame,
    take_columns,
)
from fewest.core.errors import InputError, Notice, listing
from fewest.core.rows import Rows
from fewest.core.targets import HasTarget, is_missing

_MOST_THIN_CLASSES = 20


@dataclass(frozen=True)
class Inputs(HasTarget):
    """A checked table. ``target`` holds numbers, or codes into ``classes``."""

    X: Data
    names: Sequence[str]
    target: Array
    classes: Array | None
    rows: Rows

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


def with_likeliest_task(inputs: Inputs, remedy: str) -> tuple[Inputs, list[Notice]]:
    """Whole numbers are classes, unless their values repeat too seldom, as prices do.

    ``remedy`` says how to overrule the guess, with ``{}`` for the other task.
    """
    classes = inputs.classes
    if classes is None or classes.dtype.kind not in "iuf" or len(classes) == 2:
        return inputs, []
    counts = np.bincount(inputs.target)
    are_classes = counts.mean() >= 3 and (len(classes) <= _MOST_THIN_CLASSES or counts.min() >= 5)
    taken, other = ("classes", "regression") if are_classes else ("numbers", "classification")
    message = (
        f"y holds {len(classes):,} whole numbers, which were taken as {taken}. "
        f"If not, {remedy.format(other)}."
    )
    if not are_classes:
        inputs = replace(inputs, target=inputs.y.astype(np.float64), classes=None)
    return inputs, [Notice("task-guessed", message)]


def checked_table(X: Any, *, keep_text: bool = False) -> Data:
    """A frame as it is, sparse data in CSC form, and anything else as an array."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return X
    refuse_lazy_frame(X)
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
    codes = [np.nan if is_missing(v) else seen.setdefault(str(v), len(seen)) for v in values]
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
