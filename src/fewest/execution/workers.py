"""Where tasks run: in this process, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from contextlib import nullcontext
from numbers import Integral
from typing import Any, Self, TypeVar

import joblib

from fewest.core.errors import InputError
from fewest.execution.cluster import Cluster, check_client
from fewest.execution.job import Call, Job
from fewest.execution.local import LocalPool

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """Runs independent tasks, each on one BLAS and OpenMP thread, so all places agree bit for bit.

    Processes and connections last until the ``with`` block ends. A copy of this object, such as
    one that reaches a worker inside a task, runs its tasks serially.

    Parameters
    ----------
    jobs : int, default=1
        How many tasks run at once on this machine. -1 means every core that this process may
        use, -2 all but one, and so on.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address. Tasks then run there, and ``jobs`` is ignored.

    Examples
    --------
    >>> with Workers(jobs=2) as workers:
    ...     sorted(workers.map(pow, 2, [3, 4, 5]))
    [(0, 8), (1, 16), (2, 32)]
    """

    def __init__(self, jobs: int | None = 1, client: Any = None) -> None:
        self.jobs = count_jobs(jobs)
        if client is not None:
            check_client(client)
        self.client = client
        self._place: LocalPool | Cluster | None = None
        self._depth = 0
        self._is_mapping = False

    def __enter__(self) -> Self:
        if self._depth == 0 and self.client is not None:
            self._place = Cluster(self.client)
        elif self._depth == 0 and self.jobs > 1:
            self._place = LocalPool(self.jobs)
        self._depth += 1
        return self

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        if self._depth == 0 and self._place is not None:
            place, self._place = self._place, None
            place.close()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workers, ()

    @property
    def width(self) -> int:
        """How many tasks can run at once."""
        return self.jobs if self._place is None else self._place.width

    def warm_up(self, *modules: str) -> None:
        """Let local workers start and import these while the caller prepares its work."""
        if isinstance(self._place, LocalPool):
            self._place.warm_up(Call(pow, imports=modules))  # It gets no tasks.

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        *,
        deadline: float | None = None,
        on_result: Callable[[int, Result], object] = lambda index, result: None,
    ) -> Generator[tuple[int, Result], None, None]:
        """Yield ``(index, function(shared, task))`` for each task, in the order of completion.

        ``shared`` is sent once, even over several calls, so it must not be changed. What a task
        raises is raised here. At ``deadline``, a ``time.monotonic`` reading, nothing more starts
        and tasks in other processes are abandoned; one that runs in this process ends first.
        ``on_result`` hears of each result at once, possibly in another thread, even while this
        one is busy with a task.
        """
        job = Job(Call(function), shared, list(tasks), deadline, on_result)
        with self if self._depth == 0 else nullcontext():
            if self._place is None or self._is_mapping:
                yield from job.run_serially()
                return
            self._is_mapping = True
            try:
                yield from self._place.run(job)
            finally:
                self._is_mapping = False


def count_jobs(jobs: int | None) -> int:
    """The number of processes meant by ``jobs``, within CPU affinity and container quotas."""
    if jobs is None:
        return 1
    if not isinstance(jobs, Integral) or jobs == 0:
        raise InputError(f"jobs is {jobs!r}. Use a whole number above zero, or -1 for all cores.")
    return int(jobs) if jobs > 0 else max(1, joblib.cpu_count() + 1 + int(jobs))
