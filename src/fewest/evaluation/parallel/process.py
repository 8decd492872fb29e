"""A local worker process, as its parent sees it."""

import os
import pickle
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

import cloudpickle

from fewest.evaluation.parallel import child
from fewest.evaluation.parallel.job import Call
from fewest.evaluation.parallel.parcel import Parcel

CAN_SHARE_FILES = hasattr(socket, "send_fds") and hasattr(socket, "AF_UNIX")

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
)


class WorkerDiedError(Exception):
    """The process ended before it answered."""


class WorkerProcess:
    """A fresh interpreter. A fork would start sooner, but can deadlock in polars and OpenMP."""

    def __init__(self) -> None:
        self._files, far_end = socket.socketpair()
        inherited = [far_end.fileno()] if CAN_SHARE_FILES else []
        program = f"from {child.__name__} import main; main()"
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, *map(str, inherited)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=inherited,
                env=_environment(),
                start_new_session=True,
            )
        assert self._process.stdin and self._process.stdout
        self._outgoing, self._incoming = self._process.stdin, self._process.stdout
        self._has_greeted = False
        self._parcel: Parcel | None = None

    def prepare(self, parcel: Parcel, call: Call) -> None:
        """Return once the process has the data and has done its slow imports."""
        if parcel is not self._parcel:
            self._parcel = None
            descriptor = parcel.descriptor() if parcel.spans else None
            self._ask("load", parcel.pickled, parcel.spans, descriptor=descriptor)
            self._parcel = parcel
        self._ask("prepare", call, call.modules)

    def run(self, task: Any) -> child.Reply:
        return self._ask("run", task)

    def kill(self) -> None:
        """Safe from any thread: the one that waits for an answer gets ``WorkerDiedError``."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for stream in (self._outgoing, self._incoming, self._files):
            with suppress(OSError):
                stream.close()

    def _ask(self, *request: Any, descriptor: int | None = None) -> child.Reply:
        message = cloudpickle.dumps(request)
        try:
            self._await_greeting()
            if descriptor is not None:
                socket.send_fds(self._files, [b"f"], [descriptor])
            child.send(self._outgoing, message)
            answer = child.receive(self._incoming)
        except (OSError, EOFError) as error:
            raise WorkerDiedError("a worker process ended unexpectedly") from error
        reply = pickle.loads(answer)
        if reply.is_undelivered:
            raise reply.error
        return reply

    def _await_greeting(self) -> None:
        """Skip whatever the interpreter's start-up hooks printed."""
        while not self._has_greeted:
            if not (line := self._incoming.readline()):
                raise EOFError
            self._has_greeted = line.endswith(child.GREETING)


def _environment() -> dict[str, str]:
    search_path = os.pathsep.join(str(entry) or os.curdir for entry in sys.path)
    return {**os.environ, **dict.fromkeys(_THREAD_VARIABLES, "1"), "PYTHONPATH": search_path}
