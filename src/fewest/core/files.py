"""Writing, moving and locking files."""

import errno
import os
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fewest.core.errors import FewestWarning, InputError

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_NO_LOCKS_HERE = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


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
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, destination: Path) -> None:
    """Rename, with a little patience: Windows moves nothing that a scanner has open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(pause)
    source.replace(destination)


@contextmanager
def exclusively(lock: Path, subject: Path, noun: str) -> Iterator[None]:
    """Hold ``lock`` for the sake of ``subject``. It is let go however this process ends."""
    held = FileLock(lock, blocking=False, fallback_to_soft=False)
    try:
        held.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {subject}. Wait for it, or choose another {noun}."
        ) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS_HERE:
            raise
        message = f"The disk of {subject} has no locks. Make sure that no other run uses it."
        warnings.warn(message, FewestWarning, stacklevel=2)
    try:
        yield
    finally:
        # While it is held, the file cannot be one that another run has just locked, and filelock
        # passes over one that has lost its name. Windows removes only what nobody has open.
        is_removed = remove(lock)
        held.release()
        if not is_removed:
            remove(lock)


def remove(path: Path) -> bool:
    """Whether the file is gone."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        return True
    return False
