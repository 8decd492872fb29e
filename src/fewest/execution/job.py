"""One call of ``Workers.map``, and the conditions under which each task runs in any process."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

Results = Iterator[tuple[int, Any]]
"""The position and the result of each task, in the order of completion."""

_KERNEL_MODULE = re.compile(r"fewest\..*kernels")


def _scikit_learn_settings() -> dict[str, Any]:
    return sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}


@dataclass(frozen=True)
class Call:
    """A function, with the scikit-learn settings of the thread that asked for it."""

    function: Callable[[Any, Any], Any]
    settings: dict[str, Any] = field(default_factory=_scikit_learn_settings)
    imports: tuple[str, ...] = ()

    @property
    def modules(self) -> list[str]:
        """What a worker should import before it takes a task, since it would be slow inside one."""
        kernels = [name for name in list(sys.modules) if _KERNEL_MODULE.fullmatch(name)]
        return [*["sklearn"] * bool(self.settings), *self.imports, *kernels]

    def __call__(self, shared: Any, task: Any) -> Any:
        if not self.settings:
            return self.function(shared, task)
        from sklearn import config_context

        with config_context(**self.settings):
            return self.function(shared, task)


@dataclass(frozen=True)
class Job:
    call: Call
    shared: Any
    tasks: Sequence[Any]
    deadline: float | None
    on_result: Callable[[int, Any], object]

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def run_here(self, index: int) -> Any:
        with one_thread():
            result = self.call(self.shared, self.tasks[index])
        self.on_result(index, result)
        return result

    def run_serially(self) -> Results:
        for index in range(len(self.tasks)):
            if self.is_late:
                return
            yield index, self.run_here(index)


def one_thread() -> Any:
    """Limit BLAS and OpenMP to one thread, since a sum split over threads rounds differently.

    The limit holds at once. Used as a context manager, it is lifted at the end.
    """
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController()
