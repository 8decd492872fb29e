"""Small runs of every kind, each made once."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

import fewest
from fewest.core.errors import Notice

ODD_NAMES = [
    "<script>alert(1)</script>",
    "$x$ and $\\bad{$",
    "[red]",
    "年齢と身長の比",
    "ضغط الدم",
    "a_very_long_name_" * 9,
]


def _table(n_rows=120):
    X = np.random.default_rng(0).normal(size=(n_rows, 8))
    return X, 2 * X[:, 1] - X[:, 4] + np.random.default_rng(1).normal(size=n_rows) / 2


def _select(X, y, **options):
    return fewest.select(X, y, **{"effort": "quick", "models": "ridge"} | options)


def _odd():
    """Odd names, 26 classes, groups, weights, a bundle and a budget."""
    random, y = np.random.default_rng(0), np.arange(260) % 26
    X = random.normal(size=(260, 9))
    X[:, :8] += 1.5 * random.normal(size=(26, 8))[y]
    names = [*ODD_NAMES, "g_1", "g_2", "noise"]
    classes = np.array([*ODD_NAMES, *(f"class {code}" for code in range(6, 26))])
    table = pl.DataFrame(X, schema=names, orient="row")
    return _select(
        table.with_columns(pl.Series("<i>$y$</i>", classes[y])),
        "<i>$y$</i>",
        models="lda",
        group=np.arange(260) // 2,
        weight=random.uniform(1, 2, 260),
        bundle={"<u>gyro": "g_*"},
        costs=[1, 2, 3, 4, 5, 6, 1, 1, 30],
        budget=40,
    )


def _changed(kind, **changes):
    return fewest.Result(replace(run(kind).record, **changes))


def _wide():
    """A record as it would be had 3,000 of 100,000 long-named columns been chosen."""
    record, names = run("classes").record, [f"{'<&名>' * 60}{at}" for at in range(3000)]
    return _changed(
        "classes",
        features=tuple(names),
        data=replace(record.data, n_columns=100_000),
        evidence=replace(record.evidence, frequencies=dict.fromkeys(names, 0.5)),
        provenance=replace(record.provenance, command=f"fewest.select(data, keep={names})"),
    )


X, VALUES = _table()
KINDS = {
    "numbers": lambda: _select(X, VALUES),
    "boosted": lambda: _select(X, VALUES, models="boosting", effort="normal", assess="none"),
    "classes": lambda: _select(X, VALUES > 0),
    "auc": lambda: _select(X, VALUES > 0, metric="auc", assess="holdout", max_features=3),
    "timed": lambda: _select(X, VALUES, time=np.arange(120), metric="r2", size_rule="lean"),
    "survival": lambda: _select(X, np.exp(-VALUES), event=np.arange(120) % 4 > 0, models="cox"),
    "bbc": lambda: _select(X, VALUES > 0, assess="bbc"),
    "unassessed": lambda: _select(X, VALUES, assess="none", search="forward", tune="after"),
    "nothing": lambda: _select(X[:, [0, 2]], VALUES, size_rule="lean"),
    "everything": lambda: _select(X[:, [1, 4]], VALUES, models="ridge,ridge"),
    "leak": lambda: _select(np.c_[X, VALUES > 0], VALUES > 0, assess="holdout"),
    "withheld": lambda: _changed(
        "numbers",
        evidence=None,
        cut_short=True,
        notices=(Notice("cut-short", "Time ran out."), Notice("estimate-withheld", "No estimate.")),
    ),
    "crowded": lambda: _select(
        X, (VALUES.argsort().argsort() // 3).astype(str), task="classification", assess="holdout"
    ),
    "spectrum": lambda: _select(
        pl.DataFrame(np.c_[X, X**2], [str(900 + 2 * at) for at in range(16)]), VALUES, assess="none"
    ),
    "odd": _odd,
    "wide": _wide,
}


@cache
def run(kind):
    return KINDS[kind]()
