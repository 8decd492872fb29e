"""Writing a file that a user asked for."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fewest.core.errors import InputError


def expanded(path: str | os.PathLike[str]) -> Path:
    """A path with its ``~`` replaced. pathlib would refuse a name such as ``~$book.xlsx``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Write ``data`` whole or not at all, and make the folders above it."""
    try:
        _write_whole(expanded(path), data)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Choose another path."
        ) from None


def _write_whole(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def exclusively(lock: Path, subject: Path, noun: str) -> Iterator[None]:
    """Hold ``lock`` for the sake of ``subject``. It is let go however this process ends."""
    try:
        held = FileLock(lock, blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {subject}. Wait for it, or choose another {noun}."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
