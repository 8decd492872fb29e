"""The one way in: any source becomes a ``Table``."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from fewest.core.errors import InputError, Notice, counted
from fewest.core.forks import refuse_dead_threads
from fewest.tables.options import BY_ORDER, NOT_LONG, ReadOptions
from fewest.tables.readers import binary, long, olink, packages
from fewest.tables.readers.adat import is_adat, read_adat
from fewest.tables.readers.arff import is_arff, read_arff
from fewest.tables.readers.cbioportal import is_cbioportal, read_cbioportal
from fewest.tables.readers.delimited import read_delimited
from fewest.tables.readers.dialect import DELIMITERS, head_of
from fewest.tables.readers.excel import read_excel
from fewest.tables.readers.files import File, open_file, to_utf8
from fewest.tables.readers.fixed_width import is_fixed_width, read_fixed_width
from fewest.tables.readers.geo import is_geo, read_geo
from fewest.tables.readers.memory import from_anndata, is_anndata, read_memory
from fewest.tables.readers.r_objects import read_r
from fewest.tables.readers.sparse_text import read_param, read_sparse_text, recognise_sparse
from fewest.tables.readers.transposing import transposed
from fewest.tables.recipe import TrainingFormat
from fewest.tables.table import Table
from fewest.tables.values.marks import DecimalMarks

_BINARY_READERS: dict[str, Callable[[File], Table]] = {
    "excel": read_excel,
    "parquet": binary.read_parquet,
    "npy": binary.read_npy,
    "npz": binary.read_npz,
    "mat": binary.read_mat,
    "stata": packages.read_stata,
    "spss": packages.read_spss,
    "sas": packages.read_sas,
    "anndata": packages.read_anndata,
    "r": read_r,
}
_LAYOUTS: dict[str, tuple[Callable[[bytes], bool], Callable[[File], Table]]] = {
    "geo": (is_geo, read_geo),
    "adat": (is_adat, read_adat),
    "cbioportal": (is_cbioportal, read_cbioportal),
    "olink": (olink.is_wide_text, olink.read_wide_text),
}
"""The text of vendors and portals: what tells each by its signature, and what reads it."""
_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB [57]",
    "npz": rb"PK\x03\x04.{0,292}\.npy",
    "excel": rb"\xd0\xcf\x11\xe0|PK\x03\x04",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]@|" + packages.PORTABLE,
    "sas": rb"HEADER RECORD\*{7}LIB|\x00{12}\xc2\xea\x81\x60",
    "anndata": rb"\x89HDF\r\n",
    "r": rb"RD[XAB][23]\r?\n|[XB]\n[\0\2\3]{4}|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n",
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
    "geo": "a GEO file",
    "stata": "a Stata file",
    "spss": "an SPSS file",
    "sas": "a SAS file",
    "anndata": "AnnData, the one kind of HDF5 that is read",
    "r": "a file from R",
    "fixed": "fixed-width text",
    "olink": "an Olink export",
    "adat": "a SomaScan ADAT file",
    "cbioportal": "a cBioPortal file",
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


def read_after(
    training: TrainingFormat | None, source: Any, options: ReadOptions, called: str = "the data"
) -> Table:
    """``read_table``, for a source that may follow a table already seen."""
    refuse_dead_threads()
    if isinstance(source, Table):
        return source
    file = open_file(os.fspath(source), options, training) if is_path(source) else None

    def read(options: ReadOptions) -> Table:
        if file is not None:
            table = _read_file(replace(file, options=options))
        else:
            table = _read_object(source, called, options, training)
        if table.n_rows == 0 or not table.names:
            lacking = "rows" if table.names else "columns"
            raise InputError(f"There are no {lacking} in {table.source}. Give a table with data.")
        reading = (_describe(table, options), *table.reading)
        table = replace(table, options=options, reading=reading, reader=read)
        return _with_id(_wide(table, training))

    return read(options)


def _read_object(
    source: Any, called: str, options: ReadOptions, training: TrainingFormat | None
) -> Table:
    is_layered = is_anndata(source)
    table = (
        from_anndata(source, called, options.sheet, training)
        if is_layered
        else read_memory(source, called)
    )
    if training and training.options.decimal == ",":
        table = replace(table, marks=DecimalMarks(",", is_settled=True))
    return transposed(table, options, training) if options.features_in_rows else table


def _wide(table: Table, training: TrainingFormat | None) -> Table:
    """A long table made wide: as was asked, as in training, or by Olink's signature."""
    earlier = training.options.long if training else ()
    if NOT_LONG in (table.options.long, table.options.long or earlier):
        return replace(table, found=replace(table.found, long=NOT_LONG))
    if table.options.long:
        return long.widened(table, table.options.long)
    if earlier and long.find_columns(table, earlier[1]):
        return long.widened(table, earlier)
    is_older_run = training is not None and training.recipe is None
    return olink.widened(table, training) if olink.is_long(table) and not is_older_run else table


def _with_id(table: Table) -> Table:
    """Samples that were a header have no heading of their own, so ``--id`` may give them one."""
    name = table.options.id
    if table.identifier != 0 or name is None or name == BY_ORDER or table.locate(name):
        return table
    return replace(table, names=[name, *table.names[1:]])


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _read_file(file: File) -> Table:
    format = file.options.format or _binary_format(file)
    if format not in _BINARY_READERS:
        return _read_text(file)
    return _guarded(_BINARY_READERS[format], file, format)


def _guarded(reader: Callable[[File], Table], file: File, format: str) -> Table:
    try:
        table = reader(file)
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
    by_name = (
        "mat" if file.path and file.path.suffix == ".mat" and b"\0" in file.data[:20] else None
    )
    found = (name for name, start in _SIGNATURES.items() if re.match(start, file.data, re.DOTALL))
    return next(found, by_name)


def _read_text(file: File) -> Table:
    data, encoding = to_utf8(file)
    if not data or data.isspace():
        raise InputError(f"{file.source} is empty. Give a table with rows.")
    file = replace(file, data=data)
    format = file.options.format or _text_format(file)
    if format == "csv":
        table = read_delimited(file)
    elif format == "fixed":
        table = read_fixed_width(file)
    elif format in _LAYOUTS:
        table = _guarded(_LAYOUTS[format][1], file, format)
    else:
        table = read_arff(file) if format == "arff" else read_sparse_text(file, format)
        if file.options.features_in_rows:
            table = replace(transposed(table, file.options, file.training), found=table.found)
    notices = (*_report_guessed(encoding, file), *table.notices)
    return replace(table, found=replace(table.found, encoding=encoding), notices=notices)


def _report_guessed(encoding: str, file: File) -> list[Notice]:
    """Any bytes can be read as cp1252, so only a person can tell whether the result is right."""
    earlier = file.training.options.encoding if file.training else None
    if encoding.startswith("utf") or file.options.encoding or encoding == earlier:
        return []
    first = re.search(rb"[\x80-\xff]", file.data)
    start = max(first.start() - 20, 0) if first else 0
    word = re.search(
        r"[A-Za-z]*[^\x00-\x7f][^\s,;|\"]{0,20}",
        file.data[start : start + 100].decode(errors="ignore"),
    )
    message = (
        f"{file.source} is not UTF-8, and was read as {encoding}, which gives "
        f"{word[0] if word else ''!r}. If that is garbled, use --encoding, with a name such as "
        "cp1250, cp1251, gbk or shift_jis."
    )
    return [Notice("encoding-guessed", message)]


def _text_format(file: File) -> str:
    for name, (has_signature, _) in _LAYOUTS.items():
        if file.options.skip_rows is None and has_signature(file.data):
            return name
    if file.options.delimiter:
        return "csv"
    if _JSON.match(file.data):
        raise InputError(f"{file.source} is JSON, which is not read. Save it as CSV or Parquet.")
    if (file.path and ".arff" in file.path.suffixes) or is_arff(head_of(file.data)):
        return "arff"
    sparse = read_param(file).format or recognise_sparse(file)
    return sparse or ("fixed" if is_fixed_width(file) else "csv")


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
        "with decimal commas": (found.decimal or "".join(table.marks.shown)) == ",",
        "with features in rows": options.features_in_rows,
        "with a header" if found.header else "without a header": found.header is not None,
    }
    manner = ", ".join([_TITLES[found.format], *(text for text, holds in details.items() if holds)])
    return f"Read {size} from {table.source} as {manner}."
