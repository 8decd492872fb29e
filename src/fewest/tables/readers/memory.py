"""Frames, arrays and sparse matrices that are already in memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from scipy import sparse

from fewest.core.arrays import NumberedNames, default_names, is_frame
from fewest.core.columns import encodable
from fewest.core.errors import InputError, listing
from fewest.tables.cells import FrameCells, MatrixCells
from fewest.tables.limits import check_cells, check_width
from fewest.tables.options import ReadOptions
from fewest.tables.readers.sheets import training_sheet
from fewest.tables.recipe import Recipe, TrainingFormat
from fewest.tables.table import Table, unique_names

_EXTENSION = getattr(pl, "BaseExtension", ())
"""Types such as pandas' periods. Older versions of polars unwrap them unasked."""


def is_anndata(data: Any) -> bool:
    return not is_frame(data) and hasattr(data, "obs") and hasattr(data, "var_names")


def read_memory(data: Any, source: str = "the data") -> Table:
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if sparse.issparse(data):
        return _from_sparse(data, source)
    if nw.dependencies.is_pandas_dataframe(data):
        declared = {i for i, dtype in enumerate(data.dtypes) if dtype.name == "category"}
        table = _from_columns(list(data.items()), source, declared)
        orders = {
            table.names[at]: [str(level) for level in dtype.categories]
            for at, dtype in enumerate(data.dtypes)
            if at in declared and dtype.ordered
        }
        metadata = _from_index(data.index, source)
        return replace(table, index=data.index, metadata=metadata, level_orders=orders)
    if is_anndata(data):
        return from_anndata(data, source, None, None)
    if is_frame(data):
        frame = nw.from_native(data, eager_only=True).to_polars()
        declared = {i for i, dtype in enumerate(frame.dtypes) if dtype in (pl.Categorical, pl.Enum)}
        table = _from_columns([(column.name, column) for column in frame], source, declared)
        orders = {
            name: dtype.categories.to_list()
            for name, dtype in zip(table.names, frame.dtypes, strict=True)
            if isinstance(dtype, pl.Enum)
        }
        return replace(table, level_orders=orders)
    if isinstance(data, Mapping):
        return _from_columns(list(data.items()), source, set())
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return read_memory({key: [row.get(key) for row in data] for key in keys}, source)
    return _from_array(data, source)


def _from_index(index: Any, source: str) -> tuple[Table, ...]:
    """The levels of a pandas index, unless it only counts the rows."""
    if index.names == [None] and np.array_equal(index, np.arange(len(index))):
        return ()
    levels = [
        (f"__index_level_{level}__" if name is None else name, index.get_level_values(level))
        for level, name in enumerate(index.names)
    ]
    return (_from_columns(levels, source, set()),)


def from_anndata(
    data: Any, source: str, layer: str | int | None, training: TrainingFormat | None
) -> Table:
    """A layer, with the variables' names. What ``obs`` says of the rows is its metadata."""
    offered = ["X"] * (data.X is not None) + [name for name in data.layers if name is not None]
    if layer is None:
        layer = training_sheet(training, offered, "layer", source) or "X"
    if layer not in offered:
        layers = listing(offered) or "(none)"
        raise InputError(f"{source} has the layers {layers}. Choose one with --sheet.")
    names, notices = unique_names(encodable(str(name)) for name in data.var_names)
    obs = read_memory(data.obs, source)
    index = [replace(part, names=["obs_names"], identifier=0) for part in obs.metadata]
    metadata = (*index, *[replace(obs, metadata=())] * bool(obs.names))
    return replace(
        read_memory(data.layers.get(layer, data.X), source),
        names=names,
        named=True,
        metadata=metadata,
        notices=notices,
        index=obs.index,
        found=ReadOptions(sheet=layer),
        recipe=Recipe(sheet_kind="layer"),
        reading=(f"Layer {layer!r}.",) * (len(offered) > 1),
    )


def to_series(values: Any, name: str) -> pl.Series:
    """One column of any library, with nulls for its missing values and its own type."""
    if nw.dependencies.is_pandas_series(values) or nw.dependencies.is_pandas_index(values):
        values = _from_pandas(values)
    if not isinstance(values, pl.Series):
        array = _as_array(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise InputError(f"{name} has shape {array.shape}. Give one value for each row.")
        values = _from_vector(array, name)
    if isinstance(values.dtype, _EXTENSION):
        values = values.ext.storage()
    if values.dtype == pl.Binary:
        return _binary_as_text(values)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        return pl.Series(
            [None if cell is None else str(cell) for cell in values.to_list()], dtype=pl.String
        )
    if values.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return values.cast(pl.String)
    return values.cast(pl.Float64) if values.dtype.is_decimal() else values


def _binary_as_text(column: pl.Series) -> pl.Series:
    """Hive, Impala and others store text without saying so. Other bytes are shown in hex."""
    try:
        return column.cast(pl.String)
    except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
        return column.bin.encode("hex")


def _from_pandas(column: Any) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    if getattr(column.dtype, "tz", None) is not None:
        return column.to_numpy(dtype="datetime64[us]")
    cells = column.astype(object).to_numpy(copy=True)
    cells[np.asarray(column.isna())] = None
    return cells


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("The rows differ in length. Give each the same columns.") from None
    # NumPy would turn the numbers in a mixed list into text.
    is_mixed = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_mixed else array


def _from_vector(array: np.ndarray, name: str) -> pl.Series:
    kind = array.dtype.kind
    if kind in "cV":
        raise InputError(f"{name} holds {array.dtype} values. Give real numbers or text.")
    if kind in "Mm":
        return pl.Series(array.astype(f"{kind}8[us]"))
    if kind == "f" and array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    if kind in "biuf":
        return pl.Series(array.astype(array.dtype.newbyteorder("="), copy=False), nan_to_null=True)
    cells = [_plain_cell(cell) for cell in array.tolist()]
    kinds = {type(cell) for cell in cells} - {type(None)}
    if kinds == {int, float}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if len(kinds) > 1:
        return pl.Series([None if cell is None else str(cell) for cell in cells])
    return pl.Series(cells, strict=False)


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, str):
        return encodable(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    is_absent = type(cell).__name__ in ("NAType", "NaTType")
    return None if is_absent or (isinstance(cell, float) and cell != cell) else cell


def _from_columns(
    columns: list[tuple[Any, Any]], source: str, categories: set[int], *, named: bool = True
) -> Table:
    names, notices = unique_names(encodable(str(name)) for name, _ in columns)
    series = {
        name: to_series(values, f"Column {name!r}")
        for name, (_, values) in zip(names, columns, strict=True)
    }
    if len({len(column) for column in series.values()}) > 1:
        raise InputError(f"The columns of {source} differ in length. Give each one value a row.")
    cells = FrameCells(pl.DataFrame(series))
    return Table(source, names, cells, named, categories=frozenset(categories), notices=notices)


def _from_array(data: Any, source: str) -> Table:
    array = _as_array(data)
    if array.dtype.names and array.ndim == 1:
        return _from_columns([(name, array[name]) for name in array.dtype.names], source, set())
    _check_matrix(array, source)
    names = default_names(array.shape[1])
    if array.dtype.kind not in "biuf":
        return _from_columns(list(zip(names, array.T, strict=True)), source, set(), named=False)
    if not array.dtype.isnative or (array.dtype.kind == "f" and array.itemsize not in (4, 8)):
        array = array.astype(np.float64)
    return Table(source, names, MatrixCells(array), named=False)


def _from_sparse(data: Any, source: str) -> Table:
    _check_matrix(data, source)
    matrix = sparse.csr_array(data)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Table(source, NumberedNames(matrix.shape[1]), MatrixCells(matrix), named=False)


def _check_matrix(matrix: Any, source: str) -> None:
    if matrix.ndim != 2:
        raise InputError(
            f"A table has rows and columns, but {source} has shape {matrix.shape}. "
            "Give a path, a frame or a two-dimensional array."
        )
    if matrix.dtype.kind == "c":
        raise InputError(f"There are complex numbers in {source}. Give real ones.")
    check_width(matrix.shape[1], source)
    check_cells(matrix.shape[0], 1, source)
