"""The workers of a selection. This module loads fast, so they can start before the rest has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fewest.execution.workers import Workers

_NEEDED = ("fewest.auto.procedure", "fewest.models.tree_kernels")


@contextmanager
def started_workers(jobs: int, scheduler: Any, assess: str) -> Iterator[Workers]:
    with Workers(jobs, scheduler) as workers:
        if assess not in ("none", "bbc"):
            workers.warm_up(*_NEEDED)
        yield workers
