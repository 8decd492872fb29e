"""Exclusive use of a file, which ends with the process however that ends."""

import errno
import os
import sys
from io import FileIO
from pathlib import Path

_TAKEN = (errno.EAGAIN, errno.EACCES, errno.EDEADLK)


def open_locked(path: Path) -> FileIO | None:
    """Open or create ``path`` for reading and appending. None means that another holds it."""
    while True:
        file = FileIO(path, "a+")
        try:
            _lock(file)
        except OSError as error:
            file.close()
            if error.errno in _TAKEN:
                return None
            raise
        if _is_still_at(file, path):
            return file
        file.close()


def _is_still_at(file: FileIO, path: Path) -> bool:
    """The last holder may have removed the file between our opening and our locking it."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _lock(file: FileIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        file.seek(0)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
