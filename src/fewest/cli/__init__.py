"""The command line. Nothing numeric is imported until a command runs, so that help is instant."""

import os
import signal
import sys
import traceback
import warnings
from typing import NoReturn

from fewest.cli.app import app
from fewest.cli.output import printable
from fewest.core.errors import FewestWarning, InputError

BAD_INPUT, INTERRUPTED, OUR_FAULT, PIPE_CLOSED = 2, 130, 1, 141


def main() -> None:
    """Run a command, and turn whatever goes wrong into one line and an exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", FewestWarning)
        warnings.showwarning = lambda text, *_: print(
            f"Warning: {printable(text)}", file=sys.stderr
        )  # type: ignore[assignment]
    try:
        app(prog_name="fewest")
    except InputError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except MemoryError:
        _stop("Error: Out of memory. Use fewer --jobs, fewer rows, or --effort quick.", BAD_INPUT)
    except KeyboardInterrupt:
        _stop("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except Exception as error:
        if os.environ.get("FEWEST_DEBUG"):
            traceback.print_exc()
        advice = "This is a fault in fewest; set FEWEST_DEBUG=1 for details to report."
        _stop(f"Error: {type(error).__name__}: {error}. {advice}", OUR_FAULT)


def _stop(message: str, code: int) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
