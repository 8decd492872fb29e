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
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing import Pipe, resource_tracker
from typing import Any

import cloudpickle
import psutil
from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker

from fewest.execution.job import Call, one_thread
from fewest.execution.payload import Payload, Span, unpack

CAN_SHARE_FILES = hasattr(socket, "send_fds") and hasattr(socket, "AF_UNIX")

_THREADED = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _THREADED}
_ONE_THREAD |= {"VECLIB_MAXIMUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
_PR_SET_PDEATHSIG = 1

_starting = threading.Lock()
_held: dict[str, Any] = {}
"""In a worker: its socket, the bytes last sent, the shared data and the function to call."""


class WorkerDiedError(Exception):
    """The process ended before it answered."""


@dataclass
class Reply:
    """What came of a task."""

    value: Any = None
    error: BaseException | None = None
    warned: list[tuple[str, type[Warning], str, int]] = field(default_factory=list)


class WorkerProcess:
    """One process at the end of a pipe, which can be killed without the others.

    An executor would add named semaphores, which outlast a run that is killed.
    """

    def __init__(self) -> None:
        self._pipe, far_pipe = Pipe()
        self._files: socket.socket | None
        self._files, far_files = socket.socketpair() if CAN_SHARE_FILES else (None, None)
        self._payload: Payload | None = None
        self._process = get_context("loky").Process(
            target=_serve, args=(far_pipe, far_files, os.getpid()), env=_ONE_THREAD
        )
        with far_pipe, far_files or nullcontext(), _children_deaf_to_ctrl_c():
            self._process.start()
        self._handle = psutil.Process(self._process.pid)

    def prepare(self, payload: Payload, call: Call) -> None:
        """Return once the process has the data and has done its slow imports."""
        if payload is not self._payload:
            self._payload = None
            if self._files is not None and payload.spans:
                descriptor = payload.descriptor()
                with _noticing_death():
                    socket.send_fds(self._files, [b"f"], [descriptor])
            self._ask(_load, payload.spans, then=payload.pickled)
            self._payload = payload
        self._ask(_prepare, call, call.modules)

    def run(self, task: Any) -> Reply:
        return self._ask(_run, task)

    def kill(self) -> None:
        """Safe from any thread: the one that waits for an answer gets ``WorkerDiedError``."""
        with suppress(psutil.Error):
            for process in [self._handle, *self._handle.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()
        if self._files is not None:
            self._files.close()

    def _ask(self, function: Callable[..., Any], *arguments: Any, then: bytes = b"") -> Any:
        """``then`` follows the request as it is, since pickling it would make another copy."""
        request = cloudpickle.dumps((function, arguments))
        with _noticing_death():
            self._pipe.send_bytes(request)
            self._pipe.send_bytes(then)
            answer = self._pipe.recv_bytes()
        value, error = cloudpickle.loads(answer)
        if error is not None:
            raise RuntimeError(error)
        return value


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise WorkerDiedError("a worker process ended unexpectedly") from error


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A process that is still starting would answer Ctrl-C with a traceback."""
    with _starting:
        if sys.platform == "win32":
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
            try:
                yield
            finally:
                ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        else:
            # A child inherits this thread's mask, which each tracker would lift as it starts.
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                yield
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _serve(pipe: Any, files: socket.socket | None, parent: int) -> None:
    """The life of a worker. It ends with its pipe, even if the parent died before it began."""
    if sys.platform == "linux":
        # Ends even a task that never releases the GIL, which the watching thread could not.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # A program without a console has neither.
        os.dup2(2, 1)  # Standard output is for the answer.
    _held["files"] = files
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            request, _held["bytes"] = pipe.recv_bytes(), pipe.recv_bytes()
            pipe.send_bytes(_answer(request))


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(0)


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = cloudpickle.loads(request)
        return cloudpickle.dumps((function(*arguments), None))
    except Exception as error:
        return cloudpickle.dumps((None, f"{type(error).__name__}: {error}"))


def _load(spans: Sequence[Span]) -> None:
    _held.pop("shared", None)
    descriptor = socket.recv_fds(_held["files"], 1, 1)[1][0] if spans else None
    _held["shared"] = unpack(_held.pop("bytes"), spans, descriptor)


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
