"""The files of Stata, SPSS, SAS and AnnData, each read by its own library."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from fewest.core.errors import InputError, Notice, listing
from fewest.tables.readers.binary import oriented
from fewest.tables.readers.files import File
from fewest.tables.readers.libraries import library
from fewest.tables.readers.memory import from_anndata, read_memory
from fewest.tables.table import Table
from fewest.tables.values.spellings import as_text

PORTABLE = rb".{40}ASCII SPSS PORT FILE|.{456,468}SPSSPORT"
"""The start of SPSS's portable files, .por."""


def read_stata(file: File) -> Table:
    return _read_labelled(file, "a Stata file", "read_dta")


def read_spss(file: File) -> Table:
    is_portable = not file.data.startswith(b"$FL")
    if is_portable and not file.data.rstrip(b"\r\n \x1a").endswith(b"Z"):
        raise InputError(f"{file.source} breaks off before its end. Copy the file again.")
    return _read_labelled(file, "an SPSS file", "read_por" if is_portable else "read_sav")


def read_sas(file: File) -> Table:
    is_transport = file.data.startswith(b"HEADER RECORD")
    return _read_labelled(file, "a SAS file", "read_xport" if is_transport else "read_sas7bdat")


def read_anndata(file: File) -> Table:
    anndata = library("anndata", file, "an HDF5 file, as AnnData writes")
    with _on_disk(file) as path:
        data = anndata.read_h5ad(path)
    return oriented(from_anndata(data, file.source, file.options.sheet, file.training), file)


def _read_labelled(file: File, title: str, function: str) -> Table:
    reader = getattr(library("pyreadstat", file, title), function)
    with _on_disk(file) as path:
        frame, facts = reader(path, output_format="polars")
    return oriented(labelled_table(frame, facts.variable_value_labels, file), file)


def labelled_table(
    frame: pl.DataFrame, value_labels: Mapping[str, Mapping[Any, str]], file: File
) -> Table:
    """A column whose every value has a label holds the labels, as a category."""
    notices = []
    for name, labels in value_labels.items():
        present = frame[name].drop_nulls().unique().sort().to_list()
        if len({labels[value] for value in present if value in labels}) == len(present):
            frame = frame.with_columns(_as_labels(frame[name], labels))
        elif labelled := [f"{value} = {labels[value]}" for value in present if value in labels]:
            message = (
                f"In {file.source}, only some values of {name!r} have a label of their own "
                f"({listing(labelled, 3)}), so the values were read as they are. Name any that "
                "mean missing with --missing."
            )
            notices.append(Notice("partly-labelled", message, (name,)))
    table = read_memory(frame, file.source)
    spelled = {
        name: dict(
            zip(as_text(pl.Series(list(labels), strict=False)), labels.values(), strict=True)
        )
        for name, labels in value_labels.items()
    }
    # A later file's columns are read by the types of training, whatever labels they have.
    notices = [] if file.training else notices
    return replace(table, notices=(*table.notices, *notices), value_labels=spelled)


def _as_labels(column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    return pl.Series(column.name, [labels.get(value) for value in column], dtype=pl.Categorical)


@contextmanager
def _on_disk(file: File) -> Iterator[str]:
    """The libraries take a path, and the bytes may have been unpacked or come from a pipe."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(file.data)
        yield str(path)
