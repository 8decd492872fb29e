"""Parquet, NumPy and MATLAB files."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.io import loadmat, whosmat

from fewest.core.errors import InputError, listing, unknown
from fewest.tables.limits import check_archive, check_bytes, check_cells
from fewest.tables.readers.files import File
from fewest.tables.readers.memory import read_memory, to_series
from fewest.tables.readers.transposing import transposed
from fewest.tables.table import Table

_DATA_NAMES = ("x", "data", "features", "fea")
_LABEL_NAMES = ("y", "labels", "label", "target", "gnd")


def read_parquet(file: File) -> Table:
    scan = pl.scan_parquet(io.BytesIO(file.data))
    check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), file.source)
    frame = scan.collect()
    # pandas stores its index as the last columns. Like a frame's index, it is no candidate.
    stored = json.loads(pl.read_parquet_metadata(io.BytesIO(file.data)).get("pandas", "{}"))
    index = [name for name in stored.get("index_columns", ()) if name in frame.columns]
    metadata = (read_memory(frame.select(index), file.source),) if index else ()
    return _oriented(replace(read_memory(frame.drop(index), file.source), metadata=metadata), file)


def read_npy(file: File) -> Table:
    return as_table(np.load(io.BytesIO(file.data), allow_pickle=False), file)


def read_npz(file: File) -> Table:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_archive(archive, file.source)
    with np.load(io.BytesIO(file.data), allow_pickle=False) as arrays:
        if {"format", "shape", "data"} <= set(arrays):
            return as_table(sparse.load_npz(io.BytesIO(file.data)), file)
        return _from_arrays(dict(arrays), file)


def read_mat(file: File) -> Table:
    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.source} is in MATLAB's HDF5 format. Save it again with -v7.")
    variables = whosmat(io.BytesIO(file.data))
    n_cells = sum(math.prod(shape) for _, shape, kind in variables if kind != "sparse")
    check_bytes(8 * n_cells, file.source)
    arrays = loadmat(io.BytesIO(file.data))
    opened = (_fields(name, arrays[name]) for name, _, _ in variables)
    return _from_arrays({name: array for each in opened for name, array in each.items()}, file)


def _fields(name: str, array: Any) -> dict[str, Any]:
    """A variable, or each field of a struct under a name such as ``data.X``."""
    if not array.dtype.names:
        return {name: array}
    if array.size != 1:
        columns = [
            [np.squeeze(cell)[()] for cell in array[key].ravel()] for key in array.dtype.names
        ]
        return {
            name: np.rec.fromarrays([np.array(each) for each in columns], names=array.dtype.names)
        }
    nested = (_fields(f"{name}.{key}", array[key].item()) for key in array.dtype.names)
    return {key: value for each in nested for key, value in each.items()}


def _last_name(name: str) -> str:
    return name.rpartition(".")[2].lower()


def as_table(data: Any, file: File) -> Table:
    if sparse.issparse(data) and data.format in ("csr", "csc", "bsr"):
        data.check_format(full_check=True)
    if isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names:
        data = data[:, None]
    return _oriented(read_memory(data, file.source), file)


def _oriented(table: Table, file: File) -> Table:
    options = file.options
    return transposed(table, options, file.training) if options.features_in_rows else table


def _from_arrays(arrays: Mapping[str, Any], file: File) -> Table:
    """The matrix among several arrays, with the labels if one of the others is called so."""
    name = _choose_matrix(arrays, file)
    table = replace(as_table(arrays[name], file), reading=(f"Array {name!r}.",))
    for key, array in arrays.items():
        if (
            key != name
            and _last_name(key) in _LABEL_NAMES
            and math.prod(array.shape) == table.n_rows
        ):
            cells = (array.toarray() if sparse.issparse(array) else array).ravel()
            # MATLAB wraps each entry of a cell array in an array of its own.
            labels = [np.squeeze(cell)[()] for cell in cells] if cells.dtype == object else cells
            reading = (f"Array {name!r}, with labels in {key!r}.",)
            return replace(table, labels=to_series(labels, key), reading=reading)
    return table


def _choose_matrix(arrays: Mapping[str, Any], file: File) -> str:
    if file.options.sheet is not None:
        if str(file.options.sheet) not in arrays:
            raise unknown("array", file.options.sheet, arrays, file.source)
        return str(file.options.sheet)
    usual = [name for name in arrays if _last_name(name) in _DATA_NAMES]
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and min(array.shape) > 1]
    for candidates in (usual, matrices, list(arrays)):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{file.source} holds the arrays {listing(arrays) or '(none)'}. Choose one with --sheet."
    )
