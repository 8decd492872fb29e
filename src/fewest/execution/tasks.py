"""A list of long tasks, run to the end or to a deadline, with a journal and progress."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from fewest.core.plain import from_plain, to_plain
from fewest.core.progress import Callback, Progress
from fewest.execution.journal import Journal
from fewest.execution.workers import Workers

Result = TypeVar("Result")


def run_tasks(
    function: Callable[[Any, Any], Result],
    shared: Any,
    tasks: Iterable[Any],
    *,
    kind: type[Result] | list[Any],
    stage: str,
    workers: Workers,
    journal: Journal | None = None,
    callback: Callback | None = None,
    deadline: float | None = None,
    known: Mapping[int, Result] | None = None,
    on_result: Callable[[int, Result], object] = lambda position, result: None,
    upto: int | None = None,
) -> list[Result | None]:
    """``function(shared, task)`` for each task in order, or None if the deadline came first.

    Each result is journalled under ``stage`` and its position as soon as it exists, so each call
    that shares a journal needs a ``stage`` of its own. ``kind`` is the results' type, or lists
    that of each. Tasks in the journal or in ``known`` are not run again. ``on_result`` hears of
    every result, replayed or new. With ``upto``, only so many of the first tasks are run.

    ``deadline`` is a reading of ``time.monotonic``. A result that comes after it, or says that it
    ran ``out_of_time``, is not journalled. Nor is None, with which a task gives up, as on a machine
    whose clock runs ahead.

    >>> run_tasks(pow, 2, [3, 4, 5], kind=int, stage="Powers", workers=Workers())
    [8, 16, 32]
    """
    tasks = list(tasks)
    keys = [f"{stage}/{position}" for position in range(len(tasks))]
    kinds = kind if isinstance(kind, list) else [kind] * len(tasks)
    results = {**({} if journal is None else _replay(journal, keys, kinds)), **(known or {})}
    left = [position for position in range(len(tasks))[:upto] if position not in results]

    def record(index: int, result: Result) -> None:
        is_late = deadline is not None and time.monotonic() >= deadline
        is_late |= getattr(result, "out_of_time", False)
        if journal is not None and not is_late and result is not None:
            journal.put(keys[left[index]], to_plain(result))

    report = _reporter(callback, stage, len(results), len(tasks), deadline)
    for position, result in results.items():
        on_result(position, result)
    report(len(results))
    work = [tasks[position] for position in left]
    with closing(workers.map(function, shared, work, deadline=deadline, on_result=record)) as done:
        for index, result in done:
            results[left[index]] = result
            on_result(left[index], result)
            report(len(results))
    return [results.get(position) for position in range(len(tasks))]


def _replay(journal: Journal, keys: list[str], kinds: list[Any]) -> dict[int, Any]:
    return {
        at: from_plain(kinds[at], journal.get(key)) for at, key in enumerate(keys) if key in journal
    }


def _reporter(
    callback: Callback | None, stage: str, replayed: int, total: int, deadline: float | None
) -> Callable[[int], None]:
    """Reports the number done, with the time left at the pace of the tasks that really ran."""
    started = time.monotonic()

    def seconds_left(done: int) -> float | None:
        if done == replayed:
            return None
        now = time.monotonic()
        needed = (now - started) / (done - replayed) * (total - done)
        return needed if deadline is None else min(needed, max(0.0, deadline - now))

    def report(done: int) -> None:
        if callback is not None:
            callback(Progress(stage, done, total, seconds_left=seconds_left(done)))

    return report
