"""The data, clocks and tables that the parts of the speed benchmark share."""

import tracemalloc
from statistics import median
from time import perf_counter

import numpy as np
from sklearn.model_selection import KFold

from fewest import WrapperSelector

PATIENCE = 1.0
"""A call is repeated until this many seconds have passed."""


def make_data(n_rows, n_columns, kind="numbers"):
    """Normal columns, of which 15 scattered ones carry a signal of falling strength.

    ``kind`` is "numbers", "classes", or "binary" or "counts" for classes from such columns.
    """
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, n_columns))
    useful = random.permutation(n_columns)[:15]
    y = X[:, useful] @ np.linspace(1, 0.3, len(useful)) + random.standard_normal(n_rows)
    if kind == "binary":
        X = (X > 0).astype(float)
    elif kind == "counts":
        X = np.floor(np.exp(X * random.choice([-1, 1], n_columns)))
    return X, y if kind == "numbers" else (y > 0).astype(int)


def make_folds(X):
    return list(KFold(5, shuffle=True, random_state=0).split(X))


def fewest_search(model, X, y, keep=10, **options):
    """A call that runs the whole public ``fit`` and returns the chosen columns."""
    folds = make_folds(X)

    def search():
        selector = WrapperSelector(model, n_features=keep, cv=folds, **options).fit(X, y)
        return np.flatnonzero(selector.support_).tolist()

    return search


def timed(call):
    """The median seconds of ``call``, and its answer. A slow call is made only once."""
    seconds = []
    while sum(seconds) < PATIENCE:
        start = perf_counter()
        answer = call()
        seconds.append(perf_counter() - start)
    return median(seconds), answer


def warm(make_search, model, X, y, keep=10, **options):
    """Time a search, after a small one has loaded its code."""
    make_search(model, X[:200, :6], y[:200], 3, **options)()
    return timed(make_search(model, X, y, keep, **options))


def peak_bytes(call):
    """The most memory that ``call`` has allocated at once."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x"


def print_table(title, header, rows):
    """Print each row as soon as it is measured. Returns whether no subset differs."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    is_clean = True
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
        is_clean &= "DIFFERENT" not in row
    return is_clean
