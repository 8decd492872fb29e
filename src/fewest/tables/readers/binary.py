"""Parquet, NumPy and MATLAB files."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.io import loadmat, whosmat

from fewest.core.errors import InputError, listing, unknown
from fewest.tables.limits import check_archive, check_bytes, check_cells
from fewest.tables.readers.files import File
from fewest.tables.readers.libraries import library
from fewest.tables.readers.memory import read_memory, to_series
from fewest.tables.readers.sheets import training_sheet
from fewest.tables.readers.transposing import transposed
from fewest.tables.table import Table

_DATA_NAMES = ("x", "data", "features", "fea")
_LABEL_NAMES = ("y", "labels", "label", "target", "gnd")


def read_parquet(file: File) -> Table:
    scan = pl.scan_parquet(io.BytesIO(file.data))
    check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), file.source)
    try:
        frame = scan.collect()
    except (pl.exceptions.ComputeError, pl.exceptions.PanicException) as error:
        if "not yet supported" not in str(error) and "not implemented" not in str(error):
            raise
        parquet = library("pyarrow.parquet", file, "Parquet in an encoding that polars lacks")
        frame = pl.DataFrame(parquet.read_table(io.BytesIO(file.data)))
    # pandas stores its index as the last columns. Like a frame's index, it is no candidate.
    stored = json.loads(pl.read_parquet_metadata(io.BytesIO(file.data)).get("pandas", "{}"))
    index = [name for name in stored.get("index_columns", ()) if name in frame.columns]
    metadata = (read_memory(frame.select(index), file.source),) if index else ()
    table = read_memory(frame.drop(index), file.source)
    orders = {**table.level_orders, **_ordered_by_pandas(file, stored)}
    return oriented(replace(table, metadata=metadata, level_orders=orders), file)


def _ordered_by_pandas(file: File, stored: Mapping[str, Any]) -> dict[str, list[str]]:
    """The levels of its ordered categories, which polars does not keep. pyarrow does."""
    columns = stored.get("columns", ())
    names = [each["field_name"] for each in columns if (each.get("metadata") or {}).get("ordered")]
    if not names or find_spec("pyarrow") is None:
        return {}
    table = library("pyarrow.parquet", file, "Parquet").read_table(
        io.BytesIO(file.data), columns=names
    )
    arrays = {name: table[name].combine_chunks() for name in names}
    return {
        name: own.dictionary.to_pylist()
        for name, own in arrays.items()
        if hasattr(own, "dictionary")
    }


def read_npy(file: File) -> Table:
    return as_table(np.load(io.BytesIO(file.data), allow_pickle=False), file)


def read_npz(file: File) -> Table:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_archive(archive, file.source)
    with np.load(io.BytesIO(file.data), allow_pickle=False) as arrays:
        if {"format", "shape", "data"} <= set(arrays):
            return as_table(sparse.load_npz(io.BytesIO(file.data)), file)
        return from_arrays(dict(arrays), file)


def read_mat(file: File) -> Table:
    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.source} is in MATLAB's HDF5 format. Save it again with -v7.")
    variables = whosmat(io.BytesIO(file.data))
    n_cells = sum(math.prod(shape) for _, shape, kind in variables if kind != "sparse")
    check_bytes(8 * n_cells, file.source)
    arrays = loadmat(io.BytesIO(file.data))
    opened = (_fields(name, arrays[name]) for name, _, _ in variables)
    return from_arrays({name: array for each in opened for name, array in each.items()}, file)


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
    if isinstance(data, Table):
        return oriented(data, file)
    if isinstance(data, pl.Series):
        data = data.to_frame("x0")
    if sparse.issparse(data) and data.format in ("csr", "csc", "bsr"):
        data.check_format(full_check=True)
    if isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names:
        data = data[:, None]
    return oriented(read_memory(data, file.source), file)


def oriented(table: Table, file: File) -> Table:
    options = file.options
    return transposed(table, options, file.training) if options.features_in_rows else table


def from_arrays(arrays: Mapping[str, Any], file: File) -> Table:
    """The matrix among several arrays, with the labels if one of the others is called so."""
    name = _choose_matrix(arrays, file)
    table = replace(as_table(arrays[name], file), reading=(f"Array {name!r}.",) * bool(name))
    found, recipe = replace(table.found, sheet=name), replace(table.recipe, sheet_kind="array")
    table = replace(table, found=found, recipe=recipe)
    for key, array in arrays.items():
        if (
            key != name
            and _last_name(key) in _LABEL_NAMES
            and math.prod(_shape(array)) == table.n_rows
        ):
            reading = (f"Array {name!r}, with labels in {key!r}.",)
            return replace(table, labels=to_series(_flat(array), key), reading=reading)
    return table


def _shape(array: Any) -> tuple[int, ...]:
    return array.cells.shape if isinstance(array, Table) else array.shape


def _flat(array: Any) -> Any:
    if isinstance(array, Table | pl.Series):
        return array.cells.column(0) if isinstance(array, Table) else array
    cells = (array.toarray() if sparse.issparse(array) else array).ravel()
    # MATLAB wraps each entry of a cell array in an array of its own.
    return [np.squeeze(cell)[()] for cell in cells] if cells.dtype == object else cells


def _choose_matrix(arrays: Mapping[str, Any], file: File) -> str:
    if file.options.sheet is not None:
        if str(file.options.sheet) not in arrays:
            raise unknown("array", file.options.sheet, arrays, file.source)
        return str(file.options.sheet)
    if earlier := training_sheet(file.training, arrays, "array", file.source):
        return earlier
    shapes = {name: _shape(array) for name, array in arrays.items()}
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    usual = [name for name in arrays if _last_name(name) in _DATA_NAMES and len(shapes[name]) == 2]
    for candidates in (usual, matrices, list(arrays)):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{file.source} holds the arrays {listing(arrays) or '(none)'}. Choose one with --sheet."
    )
