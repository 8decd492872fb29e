"""A run's whole pipeline, from raw values to the prediction, for systems without Python."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from fewest.core.errors import FewestWarning, InputError, listing
from fewest.core.files import guarding_inputs, write_file
from fewest.record import Record


def export(
    record: Record,
    path: str | PathLike[str],
    table: str | None = None,
    dialect: str | None = None,
    identifier: str | None = None,
) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".sql", ".onnx"):
        raise InputError(f"Cannot tell the format of {path}. End its name in .sql or .onnx.")
    if suffix == ".onnx" and (table, dialect, identifier) != (None, None, None):
        raise InputError("A table, a dialect and an identifier are for .sql. Leave them out.")
    with _extra_needed():
        if suffix == ".sql":
            from fewest.export.sql import sql_query

            table = "data" if table is None else table
            content = sql_query(record, table, dialect, identifier).encode()
        else:
            from fewest.export.onnx import onnx_model

            content = onnx_model(record).SerializeToString()
    _warn_if_unchecked(record)
    with guarding_inputs(record.data.source):
        write_file(path, content)


def _warn_if_unchecked(record: Record) -> None:
    """Runs of the formats 1 and 2 did not record how their cells were spelled."""
    names = [
        record.schema.names[at]
        for at, learned in record.schema.types.items()
        if record.schema.recipe is None and learned.kind in ("number", "date")
    ]
    if names:
        message = (
            f"This run is too old to check the export against the spellings of {listing(names)}. "
            "Compare some rows with fewest predict, or run select again."
        )
        warnings.warn(message, FewestWarning, stacklevel=4)


@contextmanager
def _extra_needed() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"Exporting needs {error.name}. Install fewest[export].") from None
