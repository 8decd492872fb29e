"""Shared data on its way to local workers: one copy of the arrays, which all of them map.

The copy lives in a file without a name, so it vanishes with the last process, however that ends.
joblib's memory maps are named files, which a killed run leaves behind.
"""

import io
import mmap
import os
import pickle
import tempfile
import threading
from collections.abc import Sequence
from typing import IO, Any

import cloudpickle
import numpy as np

_LARGE = 2**16
"""Buffers of fewer bytes travel inside the pickle."""

Span = tuple[int, int]


class Payload:
    """Pickles ``content`` at once, but copies its large arrays only when a worker needs them."""

    def __init__(self, content: Any, *, mapped: bool) -> None:
        self.content = content
        self.spans: list[Span] = []
        self._buffers: list[memoryview] = []
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        stream = io.BytesIO()
        _Pickler(stream, 5, self._keeps_inline if mapped else None).dump(content)
        self.pickled = stream.getvalue()

    def descriptor(self) -> int:
        """The open file that holds the large arrays at ``spans``."""
        with self._lock:
            if self._file is None:
                self._file = self._written()
            return self._file.fileno()

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()

    def _keeps_inline(self, buffer: pickle.PickleBuffer) -> bool:
        data = buffer.raw()
        if data.nbytes < _LARGE:
            return True
        end = self.spans[-1][1] if self.spans else 0
        start = end + -end % mmap.PAGESIZE
        self.spans.append((start, start + data.nbytes))
        self._buffers.append(data)
        return False

    def _written(self) -> IO[bytes]:
        file = _nameless_file()
        for (start, _), data in zip(self.spans, self._buffers, strict=True):
            file.seek(start)
            file.write(data)
        file.flush()
        return file


def unpack(pickled: bytes, spans: Sequence[Span], descriptor: int | None) -> Any:
    """The content of a payload. A worker that writes to an array changes only its own pages."""
    if descriptor is None:
        return pickle.loads(pickled)
    memory = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY))
    os.close(descriptor)
    return pickle.loads(pickled, buffers=[memory[start:end] for start, end in spans])


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) in (np.ndarray, np.memmap) and (
            type(value) is np.memmap or not value.flags.forc
        ):
            # NumPy offers the buffer only of a plain, contiguous array.
            plain = np.asarray(value)
            return (plain if plain.flags.forc else plain.copy(order="K")).__reduce_ex__(5)
        return super().reducer_override(value)


def _nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("fewest"), "w+b")
    return tempfile.TemporaryFile()
