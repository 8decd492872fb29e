"""The command line. Nothing numeric is imported until a command runs, so that help is instant."""

import io
import os
import signal
import sys
import warnings

from fewest.cli.app import dispatch
from fewest.cli.exits import one_line_errors
from fewest.cli.output import tell
from fewest.core.errors import FewestWarning
from fewest.core.shell import without_shell_quotes


def main() -> None:
    """Set the process up for a person at a terminal, and run the command."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a redirected answer in a code page that lacks most letters.
            is_saved = stream is sys.stdout and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_saved else None, errors="backslashreplace")
    # Apple's BLAS can be held to one thread only before it loads.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", FewestWarning)
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
    sys.argv[1:] = map(without_shell_quotes, sys.argv[1:])
    with one_line_errors():
        dispatch(sys.argv[1:])
