"""Progress on standard error: a live line in a terminal or notebook, and plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from fewest.core.progress import Callback, Progress, duration
from fewest.core.terminal import printable

_SECONDS_BETWEEN_LINES = 10
_COMPILING = Progress("Compiling some loops for this machine. That happens once after installing.")


@contextmanager
def progress_display(verbose: bool, callback: Callback | None = None) -> Iterator[Callback | None]:
    """A callback that shows progress if ``verbose``, and passes it on to ``callback``."""
    if not verbose:
        yield callback
        return
    from fewest.core.compiled import on_first_compilation

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    with _live(console) if console.is_interactive or console.is_jupyter else _logged() as show:

        def both(progress: Progress) -> None:
            show(progress)
            if callback is not None:
                callback(progress)

        with on_first_compilation(lambda: show(_COMPILING)):
            yield both


def _remarks(progress: Progress) -> str:
    remarks = [] if progress.best is None else [f"best: {progress.best}"]
    if progress.seconds_left and progress.done != progress.total:
        remarks.insert(0, f"about {duration(progress.seconds_left)} left")
    return printable("; ".join(remarks))


@contextmanager
def _live(console: Console) -> Iterator[Callback]:
    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(bar_width=15),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.fields[remarks]}", markup=False),
    )
    with rich.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Reading", total=None, remarks="")

        def show(progress: Progress) -> None:
            if progress.total is None:
                console.print(printable(progress.stage), style="dim")
                return
            stage = f"{progress.stage} {progress.done}/{progress.total}"
            bar.update(task, description=stage, completed=progress.done, total=progress.total)
            bar.update(task, remarks=_remarks(progress))

        yield show


@contextmanager
def _logged() -> Iterator[Callback]:
    last = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal last
        if progress.total is None:
            print(printable(progress.stage), file=sys.stderr, flush=True)
        elif progress.done == progress.total or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last, line = time.monotonic(), f"{progress.stage} {progress.done}/{progress.total}"
            print("; ".join(filter(None, [line, _remarks(progress)])), file=sys.stderr, flush=True)

    yield show
