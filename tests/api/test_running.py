"""One answer, wherever the work runs and however often it is interrupted."""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from fewest import InputError
from tests.api.samples import customers, quickly, two_of_five


def cluster_in(folder, **shape):
    return pytest.importorskip("distributed").LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder),
        silence_logs=50,
        **shape,
    )


def interrupted(X, y, out, after, **options):
    def interrupt(progress):
        if progress.done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quickly(X, y, assess="nested", out=out, callback=interrupt, **options)


def test_a_resumed_run_starts_where_it_stopped(tmp_path):
    X, y = two_of_five()
    interrupted(X, y, tmp_path, after=4)
    with pytest.raises(InputError, match="unfinished run"):
        quickly(X, y, assess="nested", out=tmp_path)
    heard = []
    resumed = quickly(X, y, assess="nested", out=tmp_path, resume=True, callback=heard.append)
    assert heard[1].done == 4
    assert resumed.to_dict() == quickly(X, y, assess="nested").to_dict()


def test_changed_data_or_options_are_refused_by_name(tmp_path):
    X, y = two_of_five()
    interrupted(X, y, tmp_path, after=1)
    changes = {
        "the data changed": {"data": X + np.eye(40, 5)},
        "the target changed": {"target": -y},
        "--seed was 0, now 1": {"seed": 1},
        "--max-features was not set, now 2": {"max_features": 2},
        "--group changed": {"group": np.arange(40) // 2},
        "--keep changed": {"keep": ["x0"]},
    }
    for words, change in changes.items():
        with pytest.raises(InputError, match=f": {words}\\. "):
            quickly(**{"data": X, "target": y} | change, assess="nested", out=tmp_path, resume=True)


def test_two_runs_cannot_share_a_folder(tmp_path):
    def intrude(progress):
        quickly(*two_of_five(), out=tmp_path, overwrite=True)

    with pytest.raises(InputError, match="Another run is using"):
        quickly(*two_of_five(), out=tmp_path, callback=intrude)


class Fatal(LinearRegression):
    """Ends the first process, other than ``spared``, that fits it."""

    def __init__(self, spared, marker):
        super().__init__()
        self.spared, self.marker = spared, marker

    def fit(self, X, y):
        if os.getpid() != self.spared and not Path(self.marker).exists():
            Path(self.marker).touch()
            os.kill(os.getpid(), 9)
        return super().fit(X, y)


@pytest.mark.parametrize("options", [{"target": "calls"}, {"target": "left", "tune": "before"}])
def test_folds_that_start_before_the_size_is_known_give_the_same_answer(options, tmp_path):
    options = options | {"models": None, "assess": "holdout"}
    alone = quickly(customers(), **options).to_dict()
    with cluster_in(tmp_path, n_workers=1, threads_per_worker=8, processes=False) as cluster:
        shared = quickly(customers(), scheduler=cluster.scheduler_address, **options)
    assert shared.to_dict() == alone


def test_a_cluster_gives_the_same_answer_even_if_a_worker_is_killed(tmp_path):
    frame, fatal = customers(), Fatal(os.getpid(), str(tmp_path / "killed"))
    options = {"target": "calls", "models": ["ridge", fatal], "assess": "nested"}
    with cluster_in(tmp_path, n_workers=2, threads_per_worker=1) as cluster:
        remote = quickly(frame, scheduler=cluster.scheduler_address, **options)
    assert (tmp_path / "killed").exists()
    assert remote.to_dict() == quickly(frame, **options).to_dict()
