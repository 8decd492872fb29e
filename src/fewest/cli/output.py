"""Where the command line writes: results to standard output, everything else to standard error."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from fewest.core.errors import Notice, abridged
from fewest.core.terminal import printable

if TYPE_CHECKING:
    from rich.console import Console

    from fewest.record.screen import FirstScreen

_held_back: list[list[str]] = []


def console(*, stderr: bool = False) -> "Console":
    """A console that takes text literally, so that a column named ``[red]`` stays a name."""
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    stream = sys.stderr if stderr else sys.stdout
    # In a pipe or a log, a line is not folded to fit a screen that is not there.
    width = None if stream.isatty() else 10_000
    return Piped(file=stream, width=width, markup=False, emoji=False, highlight=False)


def tell(message: object) -> None:
    print(printable(message), file=sys.stderr)


def print_json(document: Mapping[str, Any]) -> None:
    text = json.dumps(document, indent=2, allow_nan=False)
    if _held_back:
        _held_back[-1].append(text)
    else:
        print(text)


@contextmanager
def libraries_aside() -> Iterator[None]:
    """Send to standard error whatever is printed meanwhile, from Python or from compiled code.

    A JSON document waits until the end, and is then alone on standard output.
    """
    import ctypes

    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    _held_back.append([])
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
        documents = _held_back.pop()
    for text in documents:
        print(text)


def show_text(result: object) -> None:
    for line in str(result).splitlines():
        console().print(printable(line))


def show_warnings(notices: Iterable[Notice], *, stderr: bool = False, whole: bool = False) -> None:
    """Each notice under its code. On a screen, the many of one kind are counted instead."""
    from rich.text import Text

    out = console(stderr=stderr)
    shown = abridged(notices) if out.is_terminal and not whole else list(notices)
    for notice in shown:
        text = Text.assemble((f"Warning [{notice.code}] ", "yellow"), printable(notice.message))
        for index, line in enumerate(text.wrap(out, max(out.width - 2, 20))):
            line.rstrip()
            out.print(Text("  " if index else "") + line)
    if shown and not stderr:
        out.print()


def show_screen(screen: "FirstScreen", note: str = "") -> None:
    from rich.text import Text

    from fewest.record.screen_text import screen_lines

    out = console()
    for line in screen_lines(screen, out.width, note):
        heading = line.heading if line.text else "", "yellow" if line.part == "Worry" else "cyan"
        out.print(Text.assemble(heading, (line.text.rstrip(), "" if line.part else "bold")))


def show_lines(lines: Mapping[str, str], strong: Collection[str] = ()) -> None:
    """Headings down the left, with their text folded beside them."""
    from rich.text import Text

    out, indent = console(), max(map(len, lines)) + 2
    for heading, text in lines.items():
        style = "bold" if heading in strong else ""
        for index, line in enumerate(Text(printable(text)).wrap(out, max(out.width - indent, 20))):
            start = ("" if index else heading).ljust(indent)
            out.print(Text.assemble((start, "cyan"), (line.plain.rstrip(), style)))
