import os
import socket
import sys
import time

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import fewest
from fewest.core.batches import Additions
from fewest.core.errors import InputError
from fewest.core.folds import draw_folds
from fewest.core.units import Units
from fewest.execution import cluster
from fewest.execution.workers import Workers
from fewest.metrics import METRICS
from fewest.wrapper.refit import RefitEvaluator
from tests.builders import problem_of
from tests.execution.meeting import die_once, meet

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A real scheduler and two worker processes, on loopback."""
    quick_timeouts = dask.config.set({"distributed.comm.timeouts.connect": "10s"})
    with (
        quick_timeouts,
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
            silence_logs=50,
        ) as running,
    ):
        yield running.scheduler_address


def test_refitting_on_a_cluster_gives_the_serial_result(address):
    X = np.random.default_rng(0).normal(size=(80, 12))
    problem = problem_of(
        X, X[:, 5], None, None, draw_folds(80, 3), METRICS["mse"], Units.single(12)
    )
    model, batch = DecisionTreeRegressor(random_state=0), Additions((0,), np.arange(1, 12))
    with Workers(client=address) as workers:
        assert workers.width == 2
        losses = RefitEvaluator(model, problem, workers=workers).evaluate(batch)
    assert np.array_equal(losses, RefitEvaluator(model, problem).evaluate(batch))


@pytest.mark.parametrize("function", [fewest.assess, fewest.diagnose])
def test_judging_on_a_cluster_gives_the_local_result(address, function):
    X = np.random.default_rng(0).normal(size=(60, 3))
    task = DecisionTreeRegressor(max_depth=2, random_state=0), X, X[:, 0] + X[:, 1]
    assert function(*task, scheduler=address).to_frame().equals(function(*task).to_frame())


def test_each_worker_keeps_one_copy_and_a_users_client_stays_open(address, tmp_path):
    def visit(shared, task):
        meet(tmp_path)
        shared["visits"] += 1
        return os.getpid(), shared["visits"]

    with distributed.Client(address, set_as_default=False) as client:
        visits = [seen for _, seen in Workers(client=client).map(visit, {"visits": 0}, range(8))]
        assert client.status == "running"
    assert len(set(visits)) == 8 and len(dict(visits)) == 2


def test_an_input_error_arrives_as_itself(address):
    def refuse(shared, task):
        raise InputError("Row 3 is bad.")

    with pytest.raises(InputError, match="Row 3"):
        list(Workers(client=address).map(refuse, None, [0]))


def test_a_deadline_abandons_running_tasks(address, tmp_path):
    def linger(shared, task):
        while not (tmp_path / "over").exists():
            time.sleep(0.01)

    with Workers(client=address) as workers:
        results = list(workers.map(linger, None, range(4), deadline=time.monotonic() + 0.3))
    (tmp_path / "over").touch()
    assert results == []


def test_the_work_survives_the_death_of_one_worker_and_then_of_the_other(address, tmp_path):
    def power(base, task):
        if task in (2, 4):
            (folder := tmp_path / str(task)).mkdir(exist_ok=True)
            die_once(folder)
        return base**task

    assert dict(Workers(client=address).map(power, 2, range(6))) == {n: 2**n for n in range(6)}
    assert len(list(tmp_path.glob("*/died"))) == 2


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        workers = Workers(client=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match="No Dask scheduler answers"), workers:
            pytest.fail("connected")


def test_a_missing_extra_and_a_client_of_the_wrong_type(monkeypatch):
    with pytest.raises(InputError, match="Give a Dask client"):
        Workers(client=8786)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"fewest\[dask\]"), Workers(client="tcp://127.0.0.1:1"):
        pytest.fail("connected")
