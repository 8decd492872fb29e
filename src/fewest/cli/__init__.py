"""The command line. Nothing numeric is imported until a command runs, so that help is instant."""

import io
import signal
import sys
import warnings

from fewest.cli.app import dispatch
from fewest.cli.exits import one_line_errors
from fewest.cli.output import tell
from fewest.core.errors import FewestWarning


def main() -> None:
    """Set the process up for a person at a terminal, and run the command."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", FewestWarning)
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
    with one_line_errors():
        dispatch(sys.argv[1:])
