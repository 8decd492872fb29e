"""Whatever goes wrong becomes one line and an exit code."""

import errno
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

from fewest.cli.output import tell
from fewest.core.errors import InputError, plain_interruptions

OUR_FAULT, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        with plain_interruptions():
            yield
        sys.stdout.flush()
    except typer.Exit:
        raise
    except InputError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except typer.TyperException as error:
        _stop(f"Error: {_usage_error(error)}", BAD_INPUT)
    except MemoryError:
        _stop("Error: Out of memory. Use fewer --jobs, fewer rows, or --effort quick.", BAD_INPUT)
    except KeyboardInterrupt as interruption:
        _stop(f"Interrupted. {interruption}".strip(), INTERRUPTED)
    except Exception as error:
        if _is_closed_pipe(error):
            # Python flushes standard output once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(PIPE_CLOSED)
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            _stop("Error: The disk is full. Make room, or write elsewhere.", BAD_INPUT)
        if os.environ.get("FEWEST_DEBUG"):
            traceback.print_exc()
        advice = "This is a fault in fewest; set FEWEST_DEBUG=1 for details to report."
        _stop(f"Error: {type(error).__name__}: {error}. {advice}", OUR_FAULT)


def _is_closed_pipe(error: Exception) -> bool:
    """Windows calls it an invalid argument, like much else. One more write tells them apart."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL:
        try:
            print(flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _usage_error(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    command = "fewest" if context is None else context.command_path
    if close := getattr(error, "possibilities", None):
        return f"{error.message}. Did you mean {close[0]}?"
    message = " ".join(error.format_message().split())
    if "unexpected extra argument" in message and _lacks_target(context):
        return f"{message.rstrip('.')}. To name the column to predict, use --target."
    return message if message.endswith("?") else f"{message.rstrip('.')}. See {command} --help."


def _lacks_target(context: Any) -> bool:
    return context is not None and context.params.get("target", "") is None


def _stop(message: str, code: int) -> NoReturn:
    tell(message)
    sys.exit(code)
