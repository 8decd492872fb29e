"""Tasks on a Dask cluster.

The data is sent once, and the scheduler keeps a copy, so the run goes on even if every worker is
replaced. Results match a local run bit for bit where the processors and libraries match. Engines
finish a step within one task's overhead, and gain nothing here; a refit must last over 40 ms for
that overhead to stay under a tenth.
"""

import sys
import uuid
import warnings
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any

from fewest.core.errors import InputError
from fewest.execution.job import Call, Job, Results, one_thread

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 60
_POLL = 0.1


class _Box:
    """Hides a value from Dask, which looks inside lists and dictionaries for tasks and keys."""

    def __init__(self, content: Any) -> None:
        self.content = content


class Cluster:
    """Sends the shared data once, as a task of its own on which all the others depend.

    Scattering would spare the scheduler its copy, but scattered data dies with its workers.
    """

    def __init__(self, client: Any) -> None:
        self._owns_client = isinstance(client, str)
        self._client = _connect(client) if self._owns_client else client
        self._shared: Any = None
        self._sent: Any = None

    @property
    def width(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def run(self, job: Job) -> Results:
        if not job.tasks or job.is_late:
            return
        finished: SimpleQueue[Any] = SimpleQueue()
        running = self._submit(job)
        for future in running:
            future.add_done_callback(finished.put)
        try:
            while running and not (job.is_late and finished.empty()):
                try:
                    future = finished.get(timeout=_POLL)
                except Empty:
                    self._check_connection()
                    continue
                index, result = running.pop(future), _fetch(future)
                job.on_result(index, result)
                yield index, result
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def close(self) -> None:
        self._shared = self._sent = None
        if self._owns_client:
            self._client.close()

    def _submit(self, job: Job) -> dict[Any, int]:
        self._check_connection()
        name = f"fewest-{uuid.uuid4().hex}"
        if self._sent is None or self._shared is not job.shared:
            self._await_a_worker()
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message="Sending large graph")
                self._sent = self._client.submit(_hold, _Box(job.shared), key=f"data-{name}")
            self._shared = job.shared
        boxes = [_Box(task) for task in job.tasks]
        keys = [f"{name}-{index}" for index in range(len(boxes))]
        futures = self._client.map(_run, boxes, key=keys, call=_Box(job.call), shared=self._sent)
        return {future: index for index, future in enumerate(futures)}

    def _await_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"No worker joined the Dask scheduler in {_FIRST_WORKER_SECONDS} seconds. "
                f"Start one with: dask worker {self._client.scheduler.address}"
            ) from None

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise InputError(
                "The connection to the Dask scheduler is closed. Start it again, then resume."
            )


def check_client(client: object) -> None:
    distributed = sys.modules.get("distributed")
    if not isinstance(client, str) and not (distributed and isinstance(client, distributed.Client)):
        raise InputError(
            f"The scheduler is a {type(client).__name__}. "
            "Give a Dask client, or an address such as 'tcp://127.0.0.1:8786'."
        )


def _fetch(future: Any) -> Any:
    from distributed import CancelledError, KilledWorker

    try:
        return future.result().content
    except CancelledError as error:
        raise InputError(
            "The Dask scheduler stopped or dropped the work. Check its log, then resume."
        ) from error
    except KilledWorker as error:
        raise InputError(
            "One task ended every Dask worker that tried it. Give the workers more memory, "
            "or check their logs."
        ) from error


def _hold(shared: _Box) -> _Box:
    return shared


def _run(task: _Box, *, call: _Box, shared: _Box) -> _Box:
    function: Call = call.content
    for module in function.modules:
        import_module(module)
    # Never lifted: that would also lift it for the tasks in this worker's other threads.
    one_thread()
    return _Box(function(shared.content, task.content))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Install the extra fewest[dask]."
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. "
            "Check the address, or start one with: dask scheduler"
        ) from error
