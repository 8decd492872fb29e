import os
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from fewest.execution.fingerprint import fingerprint
from fewest.metrics import METRICS


def different_things():
    X = np.arange(6.0).reshape(2, 3)
    return [
        *(None, 1, 1.0, "1", ["a", "b"], ["ab"], [["a"], "b"], {"a", "b"}, {"a": "b"}),
        *(X, X.reshape(3, 2), X + 1, X.astype(np.float32), X[:0], X.astype(object)),
        *(np.array(["a", "b"]), np.array(["2020"], dtype="datetime64[D]"), np.array(1.0)),
        *(sparse.csr_array(X), sparse.coo_array(X + 1), sparse.csr_array(X[:, ::-1])),
        *(pl.DataFrame({"a": ["x", None]}), pl.DataFrame({"b": ["x", None]})),
        *(pd.DataFrame(X), pd.DataFrame({"a": pd.Categorical(["x", "y"])}), pd.Series([1, 2])),
        *(Ridge(), Lasso(), make_pipeline(Ridge()), make_pipeline(Ridge(alpha=2))),
        *(KFold(3), KFold(4), get_scorer("r2"), get_scorer("f1"), *METRICS.values()),
        *(lambda x: x + 1, lambda x: x + 2, partial(pow, 2), partial(pow, 3), np.log, np.exp),
        *(np.random.RandomState(0), np.random.RandomState(1), np.random.default_rng(0)),
    ]


def test_different_things_differ_and_another_process_agrees():
    prints = [fingerprint(thing) for thing in different_things()]
    assert len(set(prints)) == len(prints)
    program = (
        "from tests.execution.test_fingerprint import *;"
        "print(*map(fingerprint, different_things()))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == prints


def test_an_estimator_counts_by_its_parameters_alone():
    fitted = Ridge(alpha=3).fit(np.eye(2), [0, 1])
    assert fingerprint(fitted) == fingerprint(clone(fitted))


def test_a_large_array_is_read_to_its_end_without_a_copy():
    X = np.zeros((100_000, 40), order="F")
    tracemalloc.start()
    before = fingerprint(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    X[-1, -1] = 1
    assert peak < X.nbytes / 3 and fingerprint(X) != before
