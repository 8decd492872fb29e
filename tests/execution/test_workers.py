import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import psutil
import pytest
import sklearn
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from fewest.core.errors import FewestWarning, InputError
from fewest.execution.job import Job
from fewest.execution.payload import Payload, unpack
from fewest.execution.workers import Workers
from tests.execution.meeting import die_once, is_gone, meet, signed_in, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


@pytest.fixture(scope="module")
def two():
    with Workers(2) as workers:
        yield workers


def in_a_worker(workers, folder, function, shared=None, **options):
    """What ``function(shared)`` gives in another process."""
    parent = os.getpid()

    def task(shared, _):
        meet(folder)
        return [] if os.getpid() == parent else [function(shared)]

    return [found for _, part in workers.map(task, shared, range(2), **options) for found in part]


def test_counting_jobs():
    assert Workers(-1).width == joblib.cpu_count()
    assert Workers(None).width == Workers(-10_000).width == 1
    assert pickle.loads(pickle.dumps(Workers(4))).width == 1
    for jobs in (0, 1.5, "all"):
        with pytest.raises(InputError, match="jobs is"):
            Workers(jobs)


def test_a_worker_gives_the_same_bits_on_one_thread_with_the_same_settings(two, tmp_path):
    def work(X, _=None):
        threads = {pool["num_threads"] for pool in threadpool_info()}
        return (X.T @ X).tobytes(), threads, sklearn.get_config()["working_memory"]

    X = np.random.default_rng(0).normal(size=(3000, 40))
    with threadpool_limits(2), sklearn.config_context(working_memory=7):
        before = threadpool_info()
        [(_, serial)] = Workers().map(work, X, [0])
        assert threadpool_info() == before
        assert in_a_worker(two, tmp_path, work, X) == [serial]
    assert serial[1:] == ({1}, 7)


def test_workers_can_start_early_and_end_with_the_block():
    earlier = set(psutil.Process().children())
    with Workers(3) as workers:
        workers.warm_up("decimal")
        wait_until(lambda: len(set(psutil.Process().children()) - earlier) == 2)
        unfinished = workers.map(pow, 2, [3, 4])
        assert next(unfinished) in [(0, 8), (1, 16)]
    assert set(psutil.Process().children()) == earlier


def test_large_arrays_are_mapped_and_not_pickled():
    X = np.random.default_rng(0).normal(size=(2000, 60))
    content = [X, np.asfortranarray(X), X[::2, ::2], sparse.csc_array(X)]
    payload = Payload(content, mapped=True)
    assert len(payload.pickled) < 2000
    first, second = (
        unpack(payload.pickled, payload.spans, os.dup(payload.descriptor())) for _ in "12"
    )
    first[0][:] = 0
    assert all((sent != got).sum() == 0 for sent, got in zip(content, second, strict=True))
    assert second[1].flags.f_contiguous
    inline = Payload(content, mapped=False)
    assert np.array_equal(unpack(inline.pickled, inline.spans, None)[2], content[2])


def test_shared_data_is_sent_once_and_replaced_when_it_changes(two, tmp_path_factory):
    def count_visits(shared):
        shared["visits"] += 1
        return shared["visits"]

    one, other = {"visits": 0}, {"visits": 10}
    visits = [
        in_a_worker(two, tmp_path_factory.mktemp("meeting"), count_visits, shared)
        for shared in (one, one, other)
    ]
    assert visits == [[1], [2], [11]]


def test_errors_and_warnings_arrive_as_themselves_and_printing_is_harmless(two, tmp_path):
    def complain(_):
        print("noise", flush=True)
        warnings.warn("Careful.", FewestWarning, stacklevel=1)
        raise InputError("Row 3 is bad.")

    with pytest.warns(FewestWarning, match="Careful"), pytest.raises(InputError) as caught:
        in_a_worker(two, tmp_path, complain)
    assert str(caught.value) == "Row 3 is bad."


def test_a_result_is_announced_while_this_process_is_still_busy(two, tmp_path):
    parent, news = os.getpid(), tmp_path / "news"

    def task(_, index):
        meet(tmp_path)
        if os.getpid() == parent:
            wait_until(news.exists)
        return True

    def hear(index, result):
        news.touch()

    assert dict(two.map(task, None, range(2), on_result=hear)) == {0: True, 1: True}


def test_a_task_may_use_the_same_workers(two):
    def outer(workers, base):
        return sum(power for _, power in workers.map(pow, base, [1, 2]))

    assert dict(two.map(outer, two, [2, 3])) == {0: 6, 1: 12}


def test_data_that_cannot_travel_is_worked_on_here_with_a_warning():
    with pytest.warns(FewestWarning, match="fewer jobs"):
        results = dict(Workers(2).map(lambda lock, task: task, threading.Lock(), "ab"))
    assert results == {0: "a", 1: "b"}


def test_the_task_of_a_killed_worker_is_run_again(two, tmp_path):
    parent = os.getpid()

    def task(shared, index):
        meet(tmp_path)
        if os.getpid() != parent:
            die_once(tmp_path)
        return index**2

    assert dict(two.map(task, None, range(4))) == {0: 0, 1: 1, 2: 4, 3: 9}
    assert (tmp_path / "died").exists()


def test_a_running_task_is_abandoned_at_the_deadline(two, tmp_path, monkeypatch):
    parent, deadline = os.getpid(), time.monotonic() + 1000

    def task(_, index):
        meet(tmp_path)
        if os.getpid() != parent:
            time.sleep(1000)
        Job.is_late = True

    monkeypatch.setattr(Job, "is_late", Job.is_late)
    assert len(list(two.map(task, None, range(5), deadline=deadline))) == 1
    wait_until(lambda: all(is_gone(pid) for pid in signed_in(tmp_path) - {parent}), seconds=20)


UNGUARDED_SCRIPT = """
import os, sys, time
import numpy as np
from fewest.execution.workers import Workers

def task(X, index):
    open(f"{os.getpid()}.pid", "w").close()
    time.sleep(1000)

print("started", flush=True)
with Workers(2) as workers:
    list(workers.map(task, np.ones(10**6), range(2)))
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_parent(tmp_path, name):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    (temporary := tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            wait_until(lambda: len(signed_in(tmp_path)) == 2)
            children = psutil.Process(parent.pid).children(recursive=True)
            parent.send_signal(getattr(signal, name))
            assert parent.communicate(timeout=60)[0] == b"started\n"
        finally:
            parent.kill()
    assert parent.returncode == -getattr(signal, name) and children
    wait_until(lambda: all(is_gone(each.pid) for each in children), seconds=20)
    assert list(temporary.iterdir()) == []
