"""The one way in: any source becomes a ``Table``."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from fewest.core.errors import InputError, counted
from fewest.core.forks import refuse_dead_threads
from fewest.tables.options import ReadOptions, TrainingFormat
from fewest.tables.readers import binary
from fewest.tables.readers.arff import is_arff, read_arff
from fewest.tables.readers.delimited import read_delimited
from fewest.tables.readers.dialect import DELIMITERS, head_of
from fewest.tables.readers.excel import read_excel
from fewest.tables.readers.files import File, open_file, to_utf8
from fewest.tables.readers.memory import read_memory, transposed
from fewest.tables.readers.sparse_text import read_param, read_sparse_text, recognise_sparse
from fewest.tables.table import Table

_BINARY_READERS: dict[str, Callable[[File], Table]] = {
    "excel": read_excel,
    "parquet": binary.read_parquet,
    "npy": binary.read_npy,
    "npz": binary.read_npz,
    "mat": binary.read_mat,
}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"\x93NUMPY": "npy",
    b"MATLAB 5": "mat",
    b"MATLAB 7": "mat",
    b"\xd0\xcf\x11\xe0": "excel",
    b"PK\x03\x04": "excel",
}
_JSON = re.compile(rb'\s*\[?\s*\{\s*"[^"\n]*"\s*:')
_TITLES = {
    "excel": "a workbook",
    "parquet": "Parquet",
    "arff": "ARFF",
    "libsvm": "LIBSVM",
    "pairs": "index:value pairs",
    "indices": "the indices of ones",
    "npy": "a NumPy file",
    "npz": "a NumPy archive",
    "mat": "a MATLAB file",
    "csv": "text",
}


def read_table(source: Any, options: ReadOptions | None = None) -> Table:
    """Read a table from a file or from memory.

    Parameters
    ----------
    source : path, frame, array, sparse matrix or mapping of columns
        ``"-"`` is standard input. A file's format is told by its content.
    options : ReadOptions, optional
        Settles what the file leaves open.

    Examples
    --------
    >>> read_table([[1.5, 0], [2.5, 1]]).names
    ['x0', 'x1']
    """
    return read_after(None, source, options or ReadOptions())


def read_after(training: TrainingFormat | None, source: Any, options: ReadOptions) -> Table:
    """``read_table``, for a source that may follow a table already seen."""
    refuse_dead_threads()
    if isinstance(source, Table):
        return source
    if is_path(source):
        table = _read_file(open_file(os.fspath(source), options, training))
    else:
        table = read_memory(source)
        table = transposed(table) if options.features_in_rows else table
    if table.n_rows == 0 or not table.names:
        lacking = "rows" if table.names else "columns"
        raise InputError(f"There are no {lacking} in {table.source}. Give a table with data.")
    return replace(table, options=options, reading=(_describe(table, options), *table.reading))


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _read_file(file: File) -> Table:
    format = file.options.format or _binary_format(file)
    if format not in _BINARY_READERS:
        return _read_text(file)
    try:
        table = _BINARY_READERS[format](file)
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        # Each library has its own ways to fail on a damaged file.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"Cannot read {file.source} as {_TITLES[format]}: {cause}. "
            "Save it again, or set --format."
        ) from error
    return replace(table, found=replace(table.found, format=format))


def _binary_format(file: File) -> str | None:
    if file.data.startswith(b"PK\x03\x04") and b".npy" in file.data[:300]:
        return "npz"
    by_name = (
        "mat" if file.path and file.path.suffix == ".mat" and b"\0" in file.data[:20] else None
    )
    return next(
        (name for magic, name in _SIGNATURES.items() if file.data.startswith(magic)), by_name
    )


def _read_text(file: File) -> Table:
    data, encoding = to_utf8(file)
    if not data or data.isspace():
        raise InputError(f"{file.source} is empty. Give a table with rows.")
    file = replace(file, data=data)
    format = file.options.format or _text_format(file)
    if format == "csv":
        table = read_delimited(file)
    else:
        table = read_arff(file) if format == "arff" else read_sparse_text(file, format)
        if file.options.features_in_rows:
            table = replace(transposed(table), found=table.found)
    return replace(table, found=replace(table.found, encoding=encoding))


def _text_format(file: File) -> str:
    if file.options.delimiter:
        return "csv"
    if _JSON.match(file.data):
        raise InputError(f"{file.source} is JSON, which is not read. Save it as CSV or Parquet.")
    if (file.path and ".arff" in file.path.suffixes) or is_arff(head_of(file.data)):
        return "arff"
    return read_param(file).format or recognise_sparse(file) or "csv"


def _describe(table: Table, options: ReadOptions) -> str:
    found = table.found
    size = f"{counted(table.n_rows, 'row')} and {counted(len(table.names), 'column')}"
    if found.format is None:
        return f"The data has {size}."
    details = {
        f"separated by {DELIMITERS.get(found.delimiter or '', repr(found.delimiter))}": (
            found.delimiter and len(table.names) > 1
        ),
        f"in {found.encoding}": found.encoding not in (None, "utf-8"),
        "with decimal commas": found.decimal == ",",
        "with features in rows": options.features_in_rows,
        "with a header" if found.header else "without a header": found.header is not None,
    }
    manner = ", ".join([_TITLES[found.format], *(text for text, holds in details.items() if holds)])
    return f"Read {size} from {table.source} as {manner}."
