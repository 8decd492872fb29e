"""Real processes: signals, a full disk, a closed pipe, and several jobs."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from sklearn.linear_model import LinearRegression

from fewest import load
from tests.api.samples import customers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

ROOT = Path(__file__).parents[2]
SELECT = (
    "select train.csv --target calls --effort quick --quiet --out run "
    "--models tests.cli.test_processes.Held"
)


class Held(LinearRegression):
    """Stands still once the journal has HOLD_AT lines, so that a test can stop it there."""

    def fit(self, X, y):
        while journal_lines() >= float(os.environ.get("HOLD_AT", "inf")):
            Path(f"held-{os.getpid()}").touch()
            time.sleep(0.05)
        return super().fit(X, y)


def journal_lines():
    journal = Path("run/fewest.journal")
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def start(line, hold_at="inf", **options):
    # On the full disk, Python would leave torn bytecode files behind; hence -B.
    return subprocess.Popen(
        [sys.executable, "-B", "-m", "fewest", *line.split()],
        env=os.environ | {"HOLD_AT": str(hold_at), "PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def hear_interrupts():
    """A shell starts background jobs deaf to Ctrl-C, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def stop_when_held(line, hold_at, jobs, stop):
    """The exit code and the errors of a run that ``stop`` ended with every job in mid-task."""
    process = start(f"{line} --jobs {jobs}", hold_at, preexec_fn=hear_interrupts)
    try:
        while len(held := list(Path().glob("held-*"))) < jobs:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    _, left = psutil.wait_procs(workers, timeout=0.1)
    assert len(workers) >= jobs - 1 and all(map(ends_soon, left))
    for marker in held:
        marker.unlink()
    return process.returncode, errors


def ends_soon(process):
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


@pytest.fixture
def uninterrupted(fewest):
    return fewest(f"{SELECT} --jobs 1 --json --out whole").json


def test_a_run_that_is_stopped_again_and_again_ends_as_if_it_never_was(fewest, uninterrupted):
    code, errors = stop_when_held(SELECT, 2, 1, signal.SIGINT)
    assert (code, errors) == (130, "Interrupted. Add --resume to continue.\n")
    assert stop_when_held(f"{SELECT} --resume", 4, 1, signal.SIGTERM) == (code, errors)
    assert stop_when_held(f"{SELECT} --resume", 7, 2, signal.SIGKILL)[0] == -signal.SIGKILL
    assert 7 <= journal_lines() <= 8

    journal = Path("run/fewest.journal")
    journal.write_bytes(journal.read_bytes()[:-25])
    assert fewest(f"{SELECT} --jobs 1 --resume --json").json == uninterrupted
    assert load("run", trust=True).to_dict() == uninterrupted and not journal.exists()


def test_a_full_disk_stops_the_run_and_loses_nothing(fewest, uninterrupted):
    def fill_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    process = start(f"{SELECT} --jobs 1", preexec_fn=fill_disk)
    _, errors = process.communicate()
    assert process.returncode == 2 and errors.count("\n") == 1 and "Finished work is kept" in errors
    assert journal_lines() > 1
    assert fewest(f"{SELECT} --jobs 1 --resume --json").json == uninterrupted


def test_a_reader_that_stops_early_gets_no_complaint(fewest, run):
    customers(20_000).write_csv("many.csv")
    with start(f"predict {run} many.csv") as process:
        assert process.stdout.readline().startswith("prediction,")
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode in (0, 141)
