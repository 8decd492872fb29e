"""This process and a few others, all taking tasks from one queue.

A worker needs seconds to import its libraries. So this process works from the first moment, the
others are started only once the work has lasted a while, and each takes tasks only when it is
ready. A short job therefore never waits for a worker. loky starts the processes, but its queue
can do none of this, nor abandon one task and keep the other workers.
"""

import threading
import time
import warnings
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from fewest.core.errors import FewestWarning
from fewest.execution.job import Call, Job, Results
from fewest.execution.payload import Payload
from fewest.execution.process import CAN_SHARE_FILES, Reply, WorkerDiedError, WorkerProcess

_PATIENCE = 0.1
"""Seconds of work before other processes are started."""

_MOST_DEATHS = 3
"""How many processes in a row may die in one slot before it stays empty."""

_POLL = 0.05


class _Queue:
    """The tasks of one job that nobody has taken, and the replies that nobody has read."""

    def __init__(self, job: Job, payload: Payload) -> None:
        self.job = job
        self.payload = payload
        self.waiting = deque(range(len(job.tasks)))
        self.replies: SimpleQueue[tuple[int, Reply]] = SimpleQueue()
        self.is_closed = False

    def take(self) -> int | None:
        with suppress(IndexError):
            return None if self.is_closed or self.job.is_late else self.waiting.popleft()
        return None

    def deliver(self, index: int, reply: Reply) -> None:
        try:
            if reply.error is None and not self.is_closed:
                self.job.on_result(index, reply.value)
        except Exception as error:
            reply.error = error
        self.replies.put((index, reply))


class _Slot(threading.Thread):
    """A thread that keeps one worker process fed, and replaces it if it dies."""

    def __init__(self, start_at: float) -> None:
        super().__init__(name="fewest-worker", daemon=True)
        self.queues: SimpleQueue[_Queue | None] = SimpleQueue()
        self.trouble: Exception | None = None
        self._start_at = start_at
        self._dismissed = threading.Event()
        self._lock = threading.Lock()
        self._process: WorkerProcess | None = None
        self._is_in_task = False
        self._deaths = 0

    def run(self) -> None:
        self._dismissed.wait(self._start_at - time.monotonic())
        while (queue := self.queues.get()) is not None:
            self._serve(queue)
        self._discard_process()

    def abandon_task(self) -> None:
        with self._lock:
            if self._is_in_task and self._process is not None:
                self._process.kill()

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed.set()
            if self._process is not None:
                self._process.kill()
        self.queues.put(None)

    def _serve(self, queue: _Queue) -> None:
        while not queue.is_closed and self._deaths < _MOST_DEATHS:
            try:
                return self._work_through(queue)
            except WorkerDiedError as error:
                self._discard_process()
                self._deaths += not queue.is_closed
                if self._deaths == _MOST_DEATHS:
                    self.trouble = error
            except Exception as error:
                self.trouble = error
                break
        return None

    def _work_through(self, queue: _Queue) -> None:
        with self._lock:
            if self._dismissed.is_set():
                return
            process = self._process = self._process or WorkerProcess()
        process.prepare(queue.payload, queue.job.call)
        while (index := self._take(queue)) is not None:
            try:
                reply = process.run(queue.job.tasks[index])
            except Exception:
                queue.waiting.appendleft(index)
                raise
            finally:
                self._is_in_task = False
            self._deaths = 0
            queue.deliver(index, reply)

    def _take(self, queue: _Queue) -> int | None:
        with self._lock:
            index = queue.take()
            self._is_in_task = index is not None
        return index

    def _discard_process(self) -> None:
        with self._lock:
            if self._process is not None:
                self._process.close()
            self._process = None


class LocalPool:
    """Runs up to ``width`` tasks at once, one of them in the calling thread."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._slots: list[_Slot] = []
        self._payload: Payload | None = None
        self._has_warned = False
        self._warnings_shown: dict[Any, Any] = {}

    def run(self, job: Job) -> Results:
        if len(job.tasks) < 2 or (payload := self._pack(job.shared)) is None:
            yield from job.run_serially()
            return
        queue = _Queue(job, payload)
        try:
            for slot in self._slots_for(len(job.tasks)):
                slot.queues.put(queue)
            yield from self._work_and_collect(queue)
        finally:
            queue.is_closed = True
            for slot in self._slots:
                slot.abandon_task()
        for slot in self._slots:
            self._warn_of(slot.trouble)

    def warm_up(self, call: Call) -> None:
        no_tasks = _Queue(Job(call, None, [], None, lambda *_: None), Payload(None, mapped=False))
        for slot in self._slots_for(self.width):
            slot.queues.put(no_tasks)

    def close(self) -> None:
        for slot in self._slots:
            slot.dismiss()
        for slot in self._slots:
            slot.join()
        self._slots, self._payload = [], None

    def _pack(self, shared: Any) -> Payload | None:
        if self._payload is None or self._payload.content is not shared:
            try:
                self._payload = Payload(shared, mapped=CAN_SHARE_FILES)
            except Exception as error:
                self._payload = None
                self._warn_of(error)
        return self._payload

    def _slots_for(self, n_tasks: int) -> list[_Slot]:
        wanted = min(self.width, n_tasks) - 1
        while len(self._slots) < wanted:
            slot = _Slot(start_at=time.monotonic() + _PATIENCE)
            slot.start()
            self._slots.append(slot)
        return self._slots[:wanted]

    def _work_and_collect(self, queue: _Queue) -> Results:
        left = len(queue.job.tasks)
        while left and not (queue.job.is_late and queue.replies.empty()):
            if queue.replies.empty() and (index := queue.take()) is not None:
                result = queue.job.run_here(index)
            else:
                try:
                    index, reply = queue.replies.get(timeout=_POLL)
                except Empty:
                    continue
                result = self._open(reply)
            left -= 1
            yield index, result

    def _open(self, reply: Reply) -> Any:
        """Return, warn and raise as if the task had run here."""
        for warning in reply.warned:
            warnings.warn_explicit(*warning, registry=self._warnings_shown)
        if reply.error is not None:
            raise reply.error
        return reply.value

    def _warn_of(self, trouble: Exception | None) -> None:
        if trouble is not None and not self._has_warned:
            self._has_warned = True
            message = (
                f"A worker process could not be used, so fewer jobs ran at once: {trouble}. "
                "The result is the same."
            )
            warnings.warn(message, FewestWarning, stacklevel=2)
