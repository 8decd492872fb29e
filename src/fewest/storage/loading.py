"""Reading a saved run, and saying plainly why one cannot be read."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import msgspec

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError
from fewest.core.files import note_input
from fewest.core.plain import from_plain
from fewest.storage import encoding, layout
from fewest.storage.estimators import Trust, load_estimator
from fewest.storage.migrations import MIGRATIONS, migrate_estimator

Record = TypeVar("Record")


_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    RecursionError,
    EOFError,
    BadZipFile,
    msgspec.ValidationError,
)


def load_run(
    path: str | PathLike[str], kind: type[Record], *, trust: Trust = ()
) -> tuple[Record, Estimator | None]:
    """The record saved in the folder ``path``, and the user's own estimator if there is one.

    Nothing is unpickled. ``trust`` names the types, beyond those that skops knows to be safe,
    which the estimator may import; True allows them all.
    """
    folder = _find_folder(Path(path).expanduser())
    document = _read_document(folder)
    files = {
        name: _read_file(folder, name, expected)
        for name, expected in document["files"].items()
        if expected is not None
    }
    try:
        plain = encoding.join(document["record"], files.get(layout.ARRAYS))
        for version in range(document["version"], layout.VERSION):
            plain = MIGRATIONS[version](plain)
        record = from_plain(kind, plain)
    except _MALFORMED as error:
        raise _damaged(folder, f"its record is not as expected ({error})") from error
    if layout.ESTIMATOR not in files:
        return record, None
    return record, load_estimator(
        migrate_estimator(files[layout.ESTIMATOR], document["version"]), trust, folder
    )


def _find_folder(path: Path) -> Path:
    folder = path.parent if path.name == layout.DOCUMENT and path.is_file() else path
    if layout.locate(folder, layout.DOCUMENT).is_file():
        return folder
    if (folder / layout.JOURNAL).exists() or (folder / layout.LOCK).exists():
        raise InputError(
            f"The run in {folder} is not finished. Wait for it, or continue it with --resume."
        )
    found = f"{path} is a file" if path.is_file() else f"There is no folder {path}"
    if folder.is_dir():
        found = f"{folder} has no {layout.DOCUMENT}"
    raise InputError(f"{found}. Give the folder of a run saved with --out or save().")


def _read_document(folder: Path) -> dict[str, Any]:
    data = _read_bytes(folder, layout.DOCUMENT)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{layout.DOCUMENT} is not valid JSON") from error
    if not isinstance(document, dict) or document.get("format") != layout.FORMAT:
        raise _damaged(folder, f"{layout.DOCUMENT} was not written by fewest")
    _check_version(folder, document.get("version"))
    files = document.get("files")
    is_whole = isinstance(files, dict) and "record" in document
    if not is_whole or document.get("checksum") != layout.content_checksum(document):
        raise _damaged(folder, f"{layout.DOCUMENT} has changed since it was saved")
    if not all(map(layout.is_file_name, document["files"])):
        raise _damaged(folder, f"{layout.DOCUMENT} lists a file outside the folder")
    return document


def _check_version(folder: Path, version: object) -> None:
    if not isinstance(version, int) or version < 1:
        raise _damaged(folder, f"{layout.DOCUMENT} has no format version")
    if version > layout.VERSION:
        raise InputError(
            f"The run in {folder} was saved by a newer fewest, in format version {version}; "
            f"this one reads up to version {layout.VERSION}. Please upgrade fewest."
        )


def _read_file(folder: Path, name: str, expected: str) -> bytes:
    data = _read_bytes(folder, name)
    if layout.checksum(data) != expected:
        raise _damaged(folder, f"{name} has changed since it was saved")
    return data


def _read_bytes(folder: Path, name: str) -> bytes:
    path = layout.locate(folder, name)
    if not path.is_file():
        raise _damaged(folder, f"{name} is missing")
    note_input(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The run in {folder} is damaged: {cause}. Restore it from a copy, or run it again."
    )
