import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import pytest

from fewest.core.arrays import Floats
from fewest.execution.journal import Journal
from fewest.execution.tasks import run_tasks
from fewest.execution.workers import Workers


@dataclass
class Fold:
    losses: Floats


def draw(ran, seed):
    ran.append(seed)
    return Fold(np.random.default_rng(seed).normal(size=2))


def run(ran, function=draw, stage="folds", **options):
    folds = run_tasks(function, ran, range(6), kind=Fold, stage=stage, workers=Workers(), **options)
    return [fold and fold.losses.tolist() for fold in folds]


def test_a_deadline_leaves_gaps_that_resuming_fills(tmp_path, monkeypatch):
    ran, updates = [], []
    monkeypatch.setattr(time, "monotonic", lambda: 10.0 * len(ran))
    with Journal(tmp_path / "journal", {}, resume=False) as journal:
        assert run(ran, journal=journal, deadline=15) == run([])[:2] + [None] * 4
        assert run(ran, journal=journal, callback=updates.append) == run([])
        assert ran == [0, 1, 1, 2, 3, 4, 5]  # What ended late may have been hurried.
        run(ran, journal=journal, stage="others")
    assert len(ran) == 13
    expected = [(1, None), (2, 40), (3, 30), (4, 20), (5, 10), (6, 0)]
    assert [(update.done, update.seconds_left) for update in updates] == expected


DYING_RUN = """
import os, signal, sys
from tests.execution.test_tasks import Journal, draw, run

path, fatal_task, number = sys.argv[1], *map(int, sys.argv[2:])
signal.signal(signal.SIGINT, signal.default_int_handler)

def draw_or_die(ran, seed):
    print(seed, flush=True)
    if seed == fatal_task:
        os.kill(os.getpid(), number)
    return draw(ran, seed)

with Journal(path, {}, resume=True) as journal:
    run([], draw_or_die, journal=journal)
"""


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
def test_a_run_killed_again_and_again_repeats_only_the_work_in_flight(tmp_path):
    path, started = tmp_path / "journal", []
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    for task, number in [(1, signal.SIGINT), (2, signal.SIGTERM), (5, signal.SIGKILL)]:
        command = [sys.executable, "-c", DYING_RUN, path, str(task), str(int(number))]
        ended = subprocess.run(command, env=environment, capture_output=True)
        assert ended.returncode == -number
        started += map(int, ended.stdout.split())
    assert started == [0, 1, 1, 2, 2, 3, 4, 5]
    path.write_bytes(path.read_bytes()[:-7])
    with Journal(path, {}, resume=True) as journal:
        assert run(ran := [], journal=journal) == run([])
    assert ran == [4, 5]
