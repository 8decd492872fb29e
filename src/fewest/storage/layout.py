"""The names inside a run's folder, and the document that lists them."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

FORMAT = "fewest run"
VERSION = 3

DOCUMENT = "run.json"
ARRAYS = "arrays.npz"
ESTIMATOR = "estimator.skops"
REPORT = "report.html"
JOURNAL = "fewest.journal"
LOCK = ".fewest-lock"
JOURNAL_LOCK = f".{JOURNAL}.lock"
DRAFT = ".fewest-draft"
"""A folder of files that are still being written. It counts for nothing."""
READY = ".fewest-ready"
"""The draft once it is complete. Its files outrank those that they are about to replace."""


def locate(folder: Path, name: str) -> Path:
    ready = folder / READY / name
    return ready if ready.exists() else folder / name


def is_file_name(name: str) -> bool:
    """Whether ``name`` is one that a run may list: visible, and directly inside the folder."""
    return bool(name) and not name.startswith(".") and not set(name) & set("/\\:\0")


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def content_checksum(document: Mapping[str, Any]) -> str:
    """A checksum that does not depend on spacing or line ends, which tools like to change."""
    return checksum(json.dumps([document["files"], document["record"]]).encode())


def write_document(record: Any, files: Mapping[str, bytes]) -> bytes:
    checksums = {name: None if name == REPORT else checksum(data) for name, data in files.items()}
    content = {"files": checksums, "record": record}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": {name: version(name) for name in ("fewest", "scikit-learn", "numpy")},
        "checksum": content_checksum(content),
        **content,
    }
    text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
    return f"{text}\n".encode(errors="backslashreplace")


def listed_files(document_path: Path) -> set[str]:
    """The files that belong to a run, as far as its document can be read."""
    try:
        document = json.loads(document_path.read_bytes())
        if document["format"] == FORMAT:
            return {DOCUMENT, *filter(is_file_name, document["files"])}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    return set()
