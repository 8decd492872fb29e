"""Compiles the loops that BLAS cannot express.

Import a module of kernels only where it is first needed: numba takes a while to load. Keep a
kernel and its helpers in one file, since the cache does not notice edits to other files; or
else pin those by a digest, as ``logistic_kernels`` does.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a serial function that releases the GIL, cached wherever a folder is writable."""
    if function is None:
        return lambda late: kernel(late, **options)
    try:
        return numba.njit(nogil=True, cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(nogil=True, **options)(function)


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yield a clock in seconds that stands still while kernels are compiled or loaded."""
    timer = event.TimingListener()
    with event.install_listener("numba:compiler_lock", timer):
        yield lambda: time.perf_counter() - (timer.duration if timer.done else 0.0)


class _FirstCompilation(event.Listener):
    def __init__(self, tell: Callable[[], object]) -> None:
        self.waiting = [tell]

    def on_start(self, _: event.Event) -> None:
        while self.waiting:
            self.waiting.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compilation(tell: Callable[[], object]) -> AbstractContextManager[Any]:
    """Call ``tell`` if a kernel has to be compiled, and not if all come from the cache."""
    return event.install_listener("numba:compile", _FirstCompilation(tell))
