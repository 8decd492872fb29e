"""The program that a local worker runs: it answers requests until its parent is gone.

It never imports the user's script, so that script needs no ``__main__`` guard.
"""

import ctypes
import importlib
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import IO, Any

import cloudpickle

GREETING = b"fewest worker\n"
_PR_SET_PDEATHSIG = 1


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8, "little"))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    header = stream.read(8)
    size = int.from_bytes(header, "little")
    message = stream.read(size)
    if len(header) < 8 or len(message) < size:
        raise EOFError("the other process has ended")
    return message


@dataclass
class Reply:
    """What came of a request. ``is_undelivered`` blames the transport, and not the task."""

    value: Any = None
    error: BaseException | None = None
    warned: list[tuple[str, type[Warning], str, int]] = field(default_factory=list)
    is_undelivered: bool = False


class _Service:
    """The requests that a parent can make, one method each."""

    def __init__(self, files: socket.socket | None) -> None:
        self.files = files
        self.shared: Any = None
        self.call: Any = None

    def load(self, pickled: bytes, spans: Sequence[tuple[int, int]]) -> Reply:
        from fewest.evaluation.parallel.parcel import unpack

        self.shared = None
        descriptor = socket.recv_fds(self.files, 1, 1)[1][0] if spans and self.files else None
        self.shared = unpack(pickled, spans, descriptor)
        return Reply()

    def prepare(self, call: Any, modules: Sequence[str]) -> Reply:
        self.call = call
        for module in modules:
            importlib.import_module(module)
        return Reply()

    def run(self, task: Any) -> Reply:
        from fewest.evaluation.parallel.job import one_thread

        reply = Reply()
        with warnings.catch_warnings(record=True) as caught, one_thread():
            warnings.simplefilter("default")
            try:
                reply.value = self.call(self.shared, task)
            except BaseException as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                reply.error = error
        reply.warned = [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
        return reply

    def answer(self, request: bytes) -> bytes:
        try:
            method, *arguments = pickle.loads(request)
            return cloudpickle.dumps(getattr(self, method)(*arguments))
        except Exception as error:
            return pickle.dumps(Reply(error=RuntimeError(repr(error)), is_undelivered=True))


def main() -> None:
    if sys.platform == "linux":
        # Ends even a task that never releases the GIL, which the listener could not.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, outgoing = _take_standard_streams()
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    service = _Service(socket.socket(fileno=int(sys.argv[1])) if sys.argv[1:] else None)
    outgoing.write(GREETING)
    outgoing.flush()
    while True:
        send(outgoing, service.answer(requests.get()))


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the pipes for messages. Whatever a task prints goes to standard error."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _listen(incoming: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(receive(incoming))
    finally:
        os._exit(0)
