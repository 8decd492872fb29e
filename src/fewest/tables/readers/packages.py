"""The files of Stata, SPSS, SAS and AnnData, each read by its own library."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from fewest.core.errors import InputError, Notice, listing
from fewest.tables.readers.binary import as_table
from fewest.tables.readers.files import File
from fewest.tables.table import Table


def read_stata(file: File) -> Table:
    return _read_labelled(file, "a Stata file", "read_dta")


def read_spss(file: File) -> Table:
    return _read_labelled(file, "an SPSS file", "read_sav")


def read_sas(file: File) -> Table:
    is_transport = file.data.startswith(b"HEADER RECORD")
    return _read_labelled(file, "a SAS file", "read_xport" if is_transport else "read_sas7bdat")


def read_anndata(file: File) -> Table:
    anndata = _library("anndata", file, "an HDF5 file, as AnnData writes")
    with _on_disk(file) as path:
        data = anndata.read_h5ad(path)
    layer = file.options.sheet
    if layer is not None or data.X is None:
        if layer not in data.layers:
            layers = listing(data.layers) or "(none)"
            raise InputError(f"{file.source} has the layers {layers}. Choose one with --sheet.")
        data.X = data.layers[layer]
    return as_table(data, file)


def _read_labelled(file: File, title: str, function: str) -> Table:
    """A column whose every value has a label holds the labels, as a category."""
    reader = getattr(_library("pyreadstat", file, title), function)
    with _on_disk(file) as path:
        frame, facts = reader(path, output_format="polars")
    notices = []
    for name, labels in facts.variable_value_labels.items():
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
    table = as_table(frame, file)
    return replace(table, notices=(*table.notices, *notices))


def _as_labels(column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    return pl.Series(column.name, [labels.get(value) for value in column], dtype=pl.Categorical)


def _library(name: str, file: File, title: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"{file.source} is {title}, and reading it needs {name}. Install it with "
            'pip install "fewest[formats]", or save the table as CSV.'
        ) from None


@contextmanager
def _on_disk(file: File) -> Iterator[str]:
    """The libraries take a path, and the bytes may have been unpacked or come from a pipe."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(file.data)
        yield str(path)
