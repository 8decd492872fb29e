"""One local worker process, run by loky: what its parent asks of it, and how it answers.

loky starts a fresh interpreter, since a fork can deadlock in polars and OpenMP. It never imports
the user's script, so that script needs no ``__main__`` guard.
"""

import ctypes
import os
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import cloudpickle
from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from fewest.execution.job import Call, one_thread
from fewest.execution.payload import Payload, Span, unpack

CAN_SHARE_FILES = hasattr(socket, "send_fds") and hasattr(socket, "AF_UNIX")

_THREADED = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _THREADED}
_ONE_THREAD |= {"VECLIB_MAXIMUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
_PR_SET_PDEATHSIG = 1

_held: dict[str, Any] = {}
"""In a worker: its end of the socket, the shared data and the function to call."""


class WorkerDiedError(Exception):
    """The process ended before it answered."""


@dataclass
class Reply:
    """What came of a task."""

    value: Any = None
    error: BaseException | None = None
    warned: list[tuple[str, type[Warning], str, int]] = field(default_factory=list)


class WorkerProcess:
    """An executor of one process, so that the process can be killed without the others."""

    def __init__(self) -> None:
        self._files, self._far_end = socket.socketpair()
        self._executor = ProcessPoolExecutor(
            1, initializer=_start, initargs=(self._far_end,), env=_ONE_THREAD
        )
        self._payload: Payload | None = None
        if hasattr(signal, "pthread_sigmask"):
            # The process inherits this thread's mask, so that Ctrl-C cannot upset it as it starts.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})

    def prepare(self, payload: Payload, call: Call) -> None:
        """Return once the process has the data and has done its slow imports."""
        if payload is not self._payload:
            self._payload = None
            if payload.spans:
                socket.send_fds(self._files, [b"f"], [payload.descriptor()])
            self._ask(_load, payload.pickled, payload.spans)
            self._payload = payload
        self._ask(_prepare, call, call.modules)

    def run(self, task: Any) -> Reply:
        return self._ask(_run, task)

    def kill(self) -> None:
        """Safe from any thread: the one that waits for an answer gets ``WorkerDiedError``."""
        self._executor.shutdown(kill_workers=True)

    def close(self) -> None:
        self.kill()
        self._files.close()
        self._far_end.close()

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            answer = self._executor.submit(
                _answer, cloudpickle.dumps((function, arguments))
            ).result()
        except (BrokenProcessPool, ShutdownExecutorError) as error:
            raise WorkerDiedError("a worker process ended unexpectedly") from error
        return cloudpickle.loads(answer)


def _start(files: socket.socket) -> None:
    if sys.platform == "linux":
        # Ends even a task that never releases the GIL, which the watching thread could not.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # Standard output is for the answer.
    _held["files"] = files
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    psutil.Process(parent).wait()
    os._exit(0)


def _answer(request: bytes) -> bytes:
    """Unpickling here makes a failure the request's own. Inside loky, it would end the process."""
    function, arguments = cloudpickle.loads(request)
    return cloudpickle.dumps(function(*arguments))


def _load(pickled: bytes, spans: Sequence[Span]) -> None:
    _held.pop("shared", None)
    descriptor = socket.recv_fds(_held["files"], 1, 1)[1][0] if spans else None
    _held["shared"] = unpack(pickled, spans, descriptor)


def _prepare(call: Call, modules: Sequence[str]) -> None:
    _held["call"] = call
    for module in modules:
        import_module(module)


def _run(task: Any) -> Reply:
    reply = Reply()
    with warnings.catch_warnings(record=True) as caught, one_thread():
        warnings.simplefilter("default")
        try:
            reply.value = _held["call"](_held["shared"], task)
        except BaseException as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            reply.error = error
    reply.warned = [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
    return reply
