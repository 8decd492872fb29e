"""Writing, moving and locking files."""

import errno
import os
import shutil
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock, Timeout

from fewest.core.errors import FewestWarning, InputError
from fewest.core.terminal import printable_lines

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_NO_LOCKS_HERE = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_INPUTS: ContextVar[dict[str, os.stat_result] | None] = ContextVar("inputs", default=None)


def expanded(path: str | os.PathLike[str]) -> Path:
    """A path with its ``~`` replaced. pathlib would refuse a name such as ``~$book.xlsx``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def guarding_inputs(*paths: str) -> Iterator[None]:
    """Until the end of the block, nothing may replace these files, or any that is read in it."""
    token = _INPUTS.set(dict(_INPUTS.get() or {}))
    try:
        for path in paths:
            note_input(path)
        yield
    finally:
        _INPUTS.reset(token)


def note_input(path: str | os.PathLike[str]) -> None:
    """Whatever reads a file says so here. ``-`` is standard input, which may be a file too."""
    if (known := _INPUTS.get()) is not None:
        with suppress(OSError, ValueError):
            known[os.fspath(path)] = os.fstat(0) if path == "-" else expanded(path).stat()


def inputs() -> list[str]:
    """The guarded files, as they were named."""
    return list(_INPUTS.get() or ())


def refuse_to_replace(path: str | os.PathLike[str]) -> None:
    """Refuse a guarded file under any of its names, be it a link or another spelling."""
    target, known = expanded(path), _INPUTS.get() or {}
    if target.is_file() and any(os.path.samestat(target.stat(), each) for each in known.values()):
        raise InputError(f"Writing {os.fspath(path)} would replace an input. Choose another name.")


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Write ``data`` whole or not at all, and make the folders above it."""
    try:
        refuse_to_replace(path)
        _write_whole(expanded(path), data)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Choose another path."
        ) from None


def _write_whole(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        with path.open("wb") as device:
            is_shown = device.isatty()
            device.write(
                printable_lines(data.decode(errors="replace")).encode() if is_shown else data
            )
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        write_like(draft, data, path)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_like(path: Path, data: bytes, old: Path) -> None:
    """Write a new file to the disk. Nobody may ever read it who may not read ``old``."""
    before = old.stat() if old.is_file() else None
    mode = 0o666 if before is None else 0o600
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if before is not None:
            _take_permissions(path, old, before)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _take_permissions(path: Path, old: Path, before: os.stat_result) -> None:
    if hasattr(os, "chown"):
        for owners in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(path, *owners)
    with suppress(OSError):  # Some disks, such as FAT, have no modes.
        shutil.copystat(old, path)  # Unlike the mode alone, this has any access control list.
        os.utime(path)
        if path.stat().st_gid != before.st_gid:
            path.chmod(before.st_mode & 0o707)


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
