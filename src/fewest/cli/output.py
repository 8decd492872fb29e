"""Where the command line writes: results to standard output, everything else to standard error."""

import json
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    """A console that takes text literally, so that a column named ``[red]`` stays a name."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    # In a pipe or a log, a line is not folded to fit a screen that is not there.
    width = None if stream.isatty() else 10_000 if stderr else 100
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def printable(text: object) -> str:
    """Users' text with control characters spelled out, so that it cannot steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def print_json(plain: Any) -> None:
    json.dump(plain, sys.stdout, indent=2, allow_nan=False)
    sys.stdout.write("\n")
