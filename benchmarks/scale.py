"""How `select` behaves on more cores and more rows, and what its plan and journal cost.

    python benchmarks/scale.py --data DIR
    python benchmarks/scale.py --parts large

jobs      a nested run with one job and with two, and the share of the time spent on the journal
forecast  the dry run's time against the real one, on the challenge sets
large     a million dense rows, and a million sparse columns, against a tenth of the rows
growth    ten times the rows, the columns or the classes
limits    how far a time limit is overrun, also by a slow model
demo      the first demo after installing, and the second
cluster   the gain from many workers, calculated from Madelon's tasks and Dask's overheads
"""

import argparse
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from challenges import CHALLENGES, challenge_files, print_table
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import fewest
from fewest.api.options import Options
from fewest.api.setup import set_up
from fewest.assessment.loop import Task, perform
from fewest.execution.journal import Journal
from fewest.execution.workers import Workers


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - started


def nested_run(shape, n_jobs):
    X, y = make_classification(*shape, n_informative=8, flip_y=0.05, random_state=0)
    spent = []
    for name in ("__enter__", "put"):
        method = getattr(Journal, name)

        def counted(*arguments, method=method):
            result, seconds = timed(method, *arguments)
            spent.append(seconds)
            return result

        setattr(Journal, name, counted)
    select = fewest.select
    with tempfile.TemporaryDirectory() as folder:
        result, seconds = timed(select, X, y, jobs=n_jobs, out=folder)
    return result.to_dict(), seconds, sum(spent)


def jobs(options):
    def row(shape):
        (one, slow, journal), (two, fast, _) = (
            in_fresh_process(nested_run, shape, n) for n in (1, 2)
        )
        speeds = f"{slow:.0f} s", f"{fast:.0f} s", f"{slow / fast:.2f}x"
        return [f"{shape[0]:,} x {shape[1]:,}", *speeds, str(one == two), f"{journal / slow:.2%}"]

    header = ["Table", "One job", "Two jobs", "Speed-up", "Same result", "Time in the journal"]
    print_table(header, map(row, [(1000, 50), (1400, 400)]))


def forecast_and_run(folder, name):
    data, labels = challenge_files(folder, name, "train")
    ahead = fewest.select(data, labels=labels, jobs=2, dry_run=True)
    return ahead.seconds, timed(fewest.select, data, labels=labels, jobs=2)[1]


def forecast(options):
    def row(name):
        ahead, real = in_fresh_process(forecast_and_run, options.data, name)
        return [name, f"{ahead:.0f} s", f"{real:.0f} s", f"{ahead / real:.2f}"]

    print_table(["Set", "Dry run", "Real", "Ratio"], map(row, CHALLENGES))


def dense_table(n_rows):
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, 100))
    y = X[:, :5].sum(axis=1) + X[:, 5] * X[:, 6] + random.standard_normal(n_rows) > 0
    return X, y, X.nbytes


def sparse_table(n_rows, n_columns=1_000_000):
    """100 values a row. Column frequencies fall off as words' do, and 200 common ones matter."""
    random = np.random.default_rng(0)
    columns = np.sort((n_columns ** random.random((n_rows, 100))).astype(np.int32) - 1, axis=1)
    for place in range(1, 100):
        columns[:, place] = np.maximum(columns[:, place], columns[:, place - 1] + 1)
    starts = np.arange(n_rows + 1, dtype=np.int32) * 100
    values = random.integers(1, 4, columns.size).astype(np.float64)
    X = sparse.csr_array((values, columns.ravel(), starts), shape=(n_rows, n_columns + 100))[
        :, :n_columns
    ]
    signal = X[:, 50:250] @ random.standard_normal(200)
    y = signal + random.standard_normal(n_rows) > np.median(signal)
    return X, y, X.data.nbytes + X.indices.nbytes + X.indptr.nbytes


def large_run(make, n_rows, n_jobs):
    """Memory is the peak over this process and its workers, with shared pages counted once."""
    X, y, size = make(n_rows)
    peak, finished, select = [0], threading.Event(), fewest.select

    def watch(own):
        while not finished.wait(0.1):
            with contextlib.suppress(psutil.Error):
                family = (own, *own.children(recursive=True))
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family))

    threading.Thread(target=watch, args=(psutil.Process(),)).start()
    try:
        result, seconds = timed(select, X, y, effort="quick", jobs=n_jobs)
    finally:
        finished.set()
    return seconds, peak[0] / 1e9, size / 1e9, result.estimate.value


def large(options):
    def row(name, make, n_rows):
        tenth = in_fresh_process(large_run, make, n_rows // 10, options.jobs)[0]
        seconds, peak, size, error = in_fresh_process(large_run, make, n_rows, options.jobs)
        memory = (f"{each:.2f} GB" for each in (size, peak))
        return [name, f"{seconds:.0f} s", f"{seconds / tenth:.1f}x", *memory, f"{error:.1%}"]

    shapes = (
        ("1,000,000 x 100", dense_table, 10**6),
        ("100,000 x 1,000,000, sparse", sparse_table, 10**5),
    )
    header = ["Shape", "Time", "Over a tenth of the rows", "Data", "Peak memory", "Estimate"]
    print_table(header, (row(*shape) for shape in shapes))


def grown_run(n_rows, n_columns, n_classes):
    """Processor time, and the peak of the memory that NumPy and Python ask for."""
    shape = {"n_informative": 8, "n_classes": n_classes, "n_clusters_per_class": 1}
    X, y = make_classification(n_rows, n_columns, random_state=0, **shape)
    fewest.select(X[:300, :5], y[:300] % 2, effort="quick", assess="none")  # Loads the kernels.
    started = time.process_time()
    fewest.select(X, y, assess="holdout")
    seconds = time.process_time() - started
    tracemalloc.start()
    fewest.select(X, y, assess="holdout")
    return seconds, tracemalloc.get_traced_memory()[1]


def growth(options):
    shapes = {"Rows": (10_000, 50, 3), "Columns": (1000, 500, 3), "Classes": (1000, 50, 30)}
    base = grown_run(1000, 50, 3)
    rows = (
        [name, *(f"{each:.1f}x" for each in np.divide(grown_run(*shape), base))]
        for name, shape in shapes.items()
    )
    print_table([f"Ten times the (from {base[0]:.1f} s)", "Time", "Memory"], rows)


def limits(options):
    def row(name, shape, limit, models=None):
        X, y = make_classification(*shape, n_informative=8, random_state=0)
        seconds = timed(fewest.select, X, y, models=models, time_limit=limit)[1]
        return [f"{shape[0]:,} x {shape[1]:,}", name, f"{limit} s", f"{seconds:.1f} s"]

    row("", (300, 12), 60)  # Loads the kernels.
    runs = (
        ("built in", (2000, 500), 2),
        ("built in", (2000, 500), 10),
        ("built in", (200_000, 100), 10),
        ("a forest of 300 trees", (2000, 50), 15, RandomForestClassifier(300, random_state=0)),
    )
    print_table(["Table", "Models", "Limit", "Took"], (row(*each) for each in runs))


def demo(options):
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        given = {"cwd": folder, "env": environment, "check": True, "capture_output": True}
        command = [sys.executable, "-m", "fewest", "demo"]
        seconds = [timed(subprocess.run, command, **given)[1] for _ in range(2)]
    print_table(["First demo", "Second"], [[f"{each:.1f} s" for each in seconds]])


def nothing(shared, task):
    return task


def dask_overheads():
    """The seconds for each task, and for each byte sent."""
    from distributed import Client

    matrix = np.zeros((2000, 5000))
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **local) as client, Workers(client=client) as workers:
        list(workers.map(nothing, None, range(4)))
        each = timed(list, workers.map(nothing, None, range(200)))[1] / 200
        return each, timed(list, workers.map(nothing, matrix, range(2)))[1] / matrix.nbytes


def finish(seconds, n_workers):
    """When the last task ends, if each goes to the worker that is free first."""
    ends = np.zeros(n_workers)
    for each in seconds:
        ends[ends.argmin()] += each
    return ends.max()


def cluster(options):
    data, labels = challenge_files(options.data, "madelon", "train")
    experiment = set_up(data, Options(labels=labels)).experiment
    tasks = [Task(0, fold) for fold in range(-1, len(experiment.scheme))]
    overhead, per_byte = dask_overheads()
    perform(experiment, tasks[1])  # Loads the kernels.
    seconds = np.array([timed(perform, experiment, task)[1] for task in tasks])
    print(f"Tasks {np.round(seconds, 1)}")

    def row(n_workers):
        shared = finish(seconds + overhead, n_workers) + per_byte * experiment.data.X.nbytes
        return [str(n_workers), f"{seconds.sum() / shared:.1f}x"]

    print_table(["Workers", "Gain"], map(row, (4, 8, 16, 24, 32, 64)))


PARTS = {each.__name__: each for each in (jobs, forecast, large, growth, limits, demo, cluster)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--jobs", type=int, default=2, help="for the part 'large'")
    options = parser.parse_args()
    if options.data is None and {"forecast", "cluster"} & set(options.parts):
        parser.error("the parts 'forecast' and 'cluster' need --data")
    with threadpool_limits(1):
        for part in options.parts:
            PARTS[part](options)


if __name__ == "__main__":
    main()
