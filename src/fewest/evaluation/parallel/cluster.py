"""Tasks on a Dask cluster."""

import sys
import uuid
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any

from fewest.core.errors import InputError
from fewest.evaluation.parallel.job import Call, Job, Results, one_thread

_CONNECT_SECONDS = 3
_FIRST_WORKER_SECONDS = 60
_MOST_RESENDS = 3
_POLL = 0.1


class _Box:
    """Hides a value from Dask, which looks inside lists and dictionaries for tasks and keys."""

    def __init__(self, content: Any) -> None:
        self.content = content


class Cluster:
    """Sends the shared data to every worker, and again only if all who held it have died."""

    def __init__(self, client: Any) -> None:
        self._owns_client = isinstance(client, str)
        self._client = _connect(client) if self._owns_client else client
        self._shared: Any = None
        self._sent: Any = None

    @property
    def width(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def run(self, job: Job) -> Results:
        left = set(range(len(job.tasks)))
        for _ in range(1 + _MOST_RESENDS):
            if left and not job.is_late:
                yield from self._attempt(job, left)
        if left and not job.is_late:
            raise InputError(
                "The Dask cluster keeps losing the data. Check its workers' memory and logs."
            )

    def close(self) -> None:
        self._shared = self._sent = None
        if self._owns_client:
            self._client.close()

    def _attempt(self, job: Job, left: set[int]) -> Results:
        """Run the tasks in ``left``, and leave in it those that the cluster dropped."""
        finished: SimpleQueue[Any] = SimpleQueue()
        try:
            running = self._submit(job, sorted(left))
        except OSError:  # A worker died while it was being sent the data.
            return
        for future in running:
            future.add_done_callback(finished.put)
        try:
            while running and not (job.is_late and finished.empty()):
                try:
                    future = finished.get(timeout=_POLL)
                except Empty:
                    self._check_connection()
                    continue
                index = running.pop(future)
                if (box := self._fetch(future)) is not None:
                    left.remove(index)
                    job.on_result(index, box.content)
                    yield index, box.content
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def _submit(self, job: Job, indices: list[int]) -> dict[Any, int]:
        self._check_connection()
        if self._sent is None or self._shared is not job.shared or self._sent.status != "finished":
            self._await_a_worker()
            self._sent = self._client.scatter(_Box(job.shared), broadcast=True, hash=False)
            self._shared = job.shared
        name, call = f"fewest-{uuid.uuid4().hex}", _Box(job.call)
        boxes = [_Box(job.tasks[index]) for index in indices]
        keys = [f"{name}-{index}" for index in indices]
        futures = self._client.map(_run, boxes, key=keys, call=call, shared=self._sent)
        return dict(zip(futures, indices, strict=True))

    def _fetch(self, future: Any) -> _Box | None:
        from distributed import CancelledError, KilledWorker

        try:
            return future.result()
        except CancelledError:
            self._sent = None
            return None
        except KilledWorker as error:
            raise InputError(
                "One task ended every Dask worker that tried it. Give the workers more memory, "
                "or check their logs."
            ) from error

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
            "A scheduler needs Dask, which is not installed. Run: pip install 'fewest[dask]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. "
            "Check the address, or start one with: dask scheduler"
        ) from error
