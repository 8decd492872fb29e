"""A user's frame or array as numbers, for the methods that cannot take it as it is."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import (
    Array,
    Bools,
    Data,
    Floats,
    Ints,
    Matrix,
    is_frame,
    is_missing,
    take_columns,
)


def as_numbers(X: Data) -> tuple[Matrix, Bools]:
    """``X`` as numbers with NaN where missing, and which columns hold codes of other values."""
    if is_frame(X):
        return _code_frame(X)
    if X.dtype.kind in "fiub":
        return X, np.zeros(X.shape[1], dtype=bool)
    columns, is_coded = zip(*map(_code_column, X.T), strict=True)
    return np.column_stack(columns), np.array(is_coded)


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


def incomplete_columns(X: Matrix) -> Ints:
    if sparse.issparse(X):
        bad = np.flatnonzero(~np.isfinite(X.data))
        return np.unique(np.searchsorted(X.indptr, bad, side="right") - 1)
    if X.dtype.kind != "f":
        return np.empty(0, dtype=np.intp)
    # A column's sum is finite unless it has NaN or overflows, and needs no mask of all of X.
    with np.errstate(over="ignore", invalid="ignore"):
        suspects = np.flatnonzero(~np.isfinite(np.ones(len(X), dtype=X.dtype) @ X))
    return suspects[~np.isfinite(X[:, suspects]).all(axis=0)] if suspects.size else suspects
