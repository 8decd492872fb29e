"""Tasks that make sure that another process takes part, however slowly it starts."""

import os
import signal
import time
from pathlib import Path

import psutil


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def sign_in(folder):
    (Path(folder) / f"{os.getpid()}.pid").touch()


def signed_in(folder):
    return {int(path.stem) for path in Path(folder).glob("*.pid")}


def meet(folder):
    """Return once two processes have come here."""
    sign_in(folder)
    wait_until(lambda: len(signed_in(folder)) >= 2)


def die_once(folder):
    """Kill the first process that comes here."""
    try:
        (Path(folder) / "died").touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)
