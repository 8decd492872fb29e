"""A fork copies polars' pool of threads without the threads, and work for it then waits forever."""

import multiprocessing
import os
import threading
from functools import cache

from fewest.core.errors import InputError

_PATIENCE = 5
"""Seconds to wait for a sum that takes milliseconds."""

_LOADED_IN = os.getpid()


def refuse_dead_threads() -> None:
    """In a child process, make sure that polars still answers before any work is given to it."""
    is_child = multiprocessing.parent_process() is not None or os.getpid() != _LOADED_IN
    if is_child and not _polars_answers(os.getpid()):
        raise InputError(
            "This process was forked from one that had used polars, which cannot work after a "
            "fork. Start the pool with multiprocessing.get_context('spawn'), or use jobs or n_jobs."
        )


@cache
def _polars_answers(process: int) -> bool:
    import polars as pl

    query = pl.LazyFrame({"a": [1, 2]}).select(pl.col("a").sum())
    trial = threading.Thread(target=query.collect, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return not trial.is_alive()
