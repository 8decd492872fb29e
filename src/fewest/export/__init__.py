"""A run's whole pipeline, from raw values to the prediction, for systems without Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from fewest.core.errors import InputError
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
            from fewest.export.sql import query

            content = query(
                record, "data" if table is None else table, dialect, identifier
            ).encode()
        else:
            from fewest.export.onnx import onnx_model

            content = onnx_model(record).SerializeToString()
    with guarding_inputs(record.data.source):
        write_file(path, content)


@contextmanager
def _extra_needed() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"Exporting needs {error.name}. Install fewest[export].") from None
