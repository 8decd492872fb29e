"""Finished work on disk, so that an interrupted run need not repeat it.

A journal is a text file that only grows. Each line is a CRC-32 and a JSON pair of a key and a
value. The first line says which run the work belongs to.
"""

import json
import os
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from numbers import Real
from pathlib import Path
from typing import Any, Self

from fewest.core.errors import InputError
from fewest.core.files import exclusively, refuse_to_replace
from fewest.execution.fingerprint import fingerprint, is_fingerprint

_HEADING = "fewest journal 1"
_SYNC_SECONDS = 5.0
"""A line survives the process at once, and a power cut once a later one forces it to the disk."""


class Journal:
    """Plain values by key, kept in a file that one run at a time may hold.

    Parameters
    ----------
    path : path
        The file. It is created if it is missing.
    identity : mapping of str to str
        All that decides the run's results, under the names that users know, such as
        ``{"the data": fingerprint(X), "--seed": "0"}``.
    resume : bool
        Whether to keep the work already in the file, which must have the same identity.
        Otherwise the journal starts empty.
    overwrite : bool, default=False
        Start empty even in a file that is too damaged to be told from one of another kind.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        identity: Mapping[str, str],
        *,
        resume: bool,
        overwrite: bool = False,
    ) -> None:
        self.path = Path(path)
        self.identity = {name: str(value) for name, value in identity.items()}
        self.resume = resume
        self.overwrite = overwrite
        self._lines: dict[str, bytes] = {}
        self._file: FileIO | None = None
        self._held = ExitStack()
        self._size = 0
        self._synced_at = time.monotonic()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        with self._explaining_errors(), ExitStack() as on_failure:
            refuse_to_replace(self.path)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = self.path.with_name(f".{self.path.name}.lock")
            on_failure.enter_context(exclusively(lock, self.path, "path"))
            self._file = on_failure.enter_context(FileIO(self.path, "a+"))
            self._start(self._file)
            self._held = on_failure.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._held.close()

    def __len__(self) -> int:
        return len(self._lines)

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def get(self, key: str) -> Any:
        """The value last put under ``key``, as JSON gives it back, or None."""
        line = self._lines.get(key)
        return None if line is None else json.loads(line[9:])[1]

    def put(self, key: str, plain: Any) -> None:
        """Record a value. It is safe from the death of this process once this returns."""
        line = _encode(key, plain)
        with self._lock, self._explaining_errors():
            self._append(line)
            self._lines[key] = line

    def _start(self, file: FileIO) -> None:
        file.seek(0)
        *lines, torn = file.readall().split(b"\n")
        heading = _decode(lines[0]) if lines else None
        is_ours = heading[0] == _HEADING if heading else not lines and _could_be_heading(torn)
        if not (is_ours or self.overwrite):
            raise InputError(
                f"{self.path} is not a journal that this version of fewest can read, or its start "
                "is damaged. Choose another path, or remove the file to start afresh."
            )
        self._lines, self._size = {}, 0
        if self.resume and is_ours and heading:
            self._check_identity(heading[1])
            # A damaged line is only work to do again.
            self._lines = {entry[0]: line for line in lines[1:] if (entry := _decode(line))}
            self._size = sum(len(line) + 1 for line in lines)
        file.truncate(self._size)
        if self._size == 0:
            self._append(_encode(_HEADING, self.identity))

    def _check_identity(self, before: Mapping[str, str]) -> None:
        changes = [
            _describe_change(name, before.get(name, "not set"), self.identity.get(name, "not set"))
            for name in {**before, **self.identity}
            if before.get(name) != self.identity.get(name)
        ]
        if changes:
            raise InputError(
                f"Cannot resume from {self.path}: {'; '.join(changes)}. "
                "Use the same data and options as before, or start afresh."
            )

    def _append(self, line: bytes) -> None:
        assert self._file is not None, "a journal is used inside a with block"
        rest = memoryview(line + b"\n")
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException:
            with suppress(OSError):
                self._file.truncate(self._size)
            raise
        self._size += len(line) + 1
        if time.monotonic() - self._synced_at > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced_at = time.monotonic()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Finished work is kept: "
                "free some space or check the path, then resume."
            ) from error


def identity_of(parts: Mapping[str, Any]) -> dict[str, str]:
    """A simple value stands as itself, so that a refusal to resume can quote it."""

    def describe(value: Any) -> str:
        if value is None:
            return "not set"
        return str(value) if isinstance(value, str | Real) else fingerprint(value)

    return {name: describe(value) for name, value in parts.items()}


def _encode(key: str, plain: Any) -> bytes:
    # The standard library's JSON keeps infinity and NaN, which losses can be.
    text = json.dumps([key, plain], separators=(",", ":")).encode()
    return b"%08x %b" % (zlib.crc32(text), text)


def _decode(line: bytes) -> list[Any] | None:
    text = line[9:]
    return json.loads(text) if text and line[:9] == b"%08x " % zlib.crc32(text) else None


def _could_be_heading(torn: bytes) -> bool:
    start = f'["{_HEADING}"'.encode()
    checksum, text = torn[:8], torn[9 : 9 + len(start)]
    return set(checksum) <= set(b"0123456789abcdef") and start.startswith(text)


def _describe_change(name: str, before: str, now: str) -> str:
    if is_fingerprint(before) or is_fingerprint(now):
        return f"{name} changed"
    return f"{name} was {before}, now {now}"
