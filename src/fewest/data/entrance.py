"""The one entrance: every dataset that comes from a user is made and checked here."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import Data, default_names, is_frame
from fewest.core.errors import InputError, Notice, listing
from fewest.core.forks import refuse_dead_threads
from fewest.core.rows import Rows
from fewest.data.dataset import Dataset, Kind
from fewest.metrics import Task
from fewest.targets import Target
from fewest.targets.checks import checked_target


def make_dataset(
    X: Data,
    y: Any,
    task: Task | None = None,
    *,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    names: Sequence[str] | None = None,
    kinds: Mapping[int, Kind] | None = None,
) -> Dataset:
    """Check a target, and what is known of the rows, against a table from `checked_table`.

    Without a task, only fractions make ``y`` a number. It may also be a `Target` already.

    >>> data = make_dataset(np.eye(3), ["b", "a", "b"], groups=["p", "p", "q"])
    >>> data.names, data.target.tolist(), data.rows.groups.tolist()
    (['x0', 'x1', 'x2'], [1, 0, 1], [0, 0, 1])
    """
    response = y if isinstance(y, Target) else checked_target(y, X.shape[0], task)
    rows = Rows.checked(X.shape[0], groups, time, weights)
    return Dataset(
        X, column_labels(X) if names is None else names, response, rows, {**(kinds or {})}
    )


def checked_table(
    X: Any, *, holds: Literal["numbers", "cells", "anything"], by: Literal["csr", "csc"] = "csr"
) -> Data:
    """A frame as it is, sparse data in the form ``by``, and anything else as an array.

    ``"cells"`` may be text, and ``"anything"`` need not have columns, as a list of documents.
    """
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return X
    if nw.dependencies.is_polars_dataframe(X):
        refuse_dead_threads()
    if nw.dependencies.is_polars_lazyframe(X):
        raise InputError("X is a lazy frame. Call collect() on it first.")
    if not is_frame(X) and holds != "anything":
        from sklearn.utils import check_array

        dtype = "numeric" if holds == "numbers" else None
        X = check_array(X, accept_sparse=by, dtype=dtype, ensure_all_finite=False, input_name="X")
        return _SPARSE_ARRAYS[by](X) if sparse.issparse(X) else X
    table = X if is_frame(X) else X.asformat(by) if sparse.issparse(X) else np.asarray(X)
    if len(table.shape) == 0 or 0 in table.shape:
        raise InputError(f"X has shape {table.shape}. Give at least one row and one column.")
    return table


_SPARSE_ARRAYS = {"csr": sparse.csr_array, "csc": sparse.csc_array}


def column_labels(X: Data) -> list[str]:
    """A frame's labels as text, or else ``x0``, ``x1``, ..."""
    if is_frame(X):
        return [str(label) for label in nw.from_native(X).columns]
    return default_names(X.shape[1]) if len(X.shape) == 2 else []


def pandas_index(value: Any) -> Any:
    is_indexed = nw.dependencies.is_pandas_dataframe(value) or nw.dependencies.is_pandas_series(
        value
    )
    return value.index if is_indexed else None


def index_notices(index: Any, **given: Any) -> list[Notice]:
    """Rows are paired by their order, so say where a pandas index would pair them otherwise."""
    others = {name: pandas_index(value) for name, value in given.items()}
    differing = [name for name, own in others.items() if own is not None and not own.equals(index)]
    if index is None or not differing:
        return []
    message = (
        f"The pandas index of {listing(differing)} differs from the data's, and the rows were "
        "paired by their order. To pair them by the index, use .reindex(data.index) first."
    )
    return [Notice("index-differs", message)]
