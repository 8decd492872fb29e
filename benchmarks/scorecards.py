"""A card of six columns beside optbinning's monotone bins with forward selection.

    python benchmarks/scorecards.py TABLE... [--splits N]    AUC on unseen rows, and processor time
    python benchmarks/scorecards.py --large                  a default run with and without a card

Each table is a Parquet file whose target is ``y``. One that is not of two classes is made so: above
the median, or the commonest class against the rest. At most 1,500 rows train and 4,000 test.
The comparison needs ``pip install optbinning``.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import fewest

COLUMNS = 6
Part = tuple[pd.DataFrame, np.ndarray]


def splits(path: Path, count: int) -> Iterator[tuple[Part, Part]]:
    X = pd.read_parquet(path)
    y = X.pop("y")
    y = (y > y.median() if y.dtype.kind == "f" else y != y.mode()[0]).to_numpy(int)
    for seed in range(count):
        order, cut = np.random.default_rng(seed).permutation(len(y)), min(1500, int(0.6 * len(y)))
        train, test = order[:cut], order[cut : cut + 4000]
        yield (X.iloc[train].reset_index(drop=True), y[train]), (X.iloc[test], y[test])


def own(train: Part, test: pd.DataFrame) -> np.ndarray:
    result = fewest.select(
        *train,
        models="scorecard",
        metric="auc",
        sizes=[COLUMNS],
        max_features=COLUMNS,
        assess="none",
    )
    return result.at(COLUMNS).predict_proba(test)[:, 1]


def rival(train: Part, test: pd.DataFrame) -> np.ndarray:
    from optbinning import BinningProcess

    X, y = train
    text = {name: object for name in X if X[name].dtype.kind not in "fiub"}
    trends = {name: {"monotonic_trend": "auto_asc_desc"} for name in X if name not in text}
    bins = BinningProcess(list(X), categorical_variables=list(text), binning_fit_params=trends)
    bins.fit(X.astype(text), y)
    known, new = (
        bins.transform(rows.astype(text), metric_missing="empirical") for rows in (X, test)
    )
    forward = SequentialFeatureSelector(
        LogisticRegression(), n_features_to_select=COLUMNS, scoring="roc_auc", cv=3
    )
    model = make_pipeline(forward, LogisticRegression()).fit(known.to_numpy(), y)
    return model.predict_proba(new.to_numpy())[:, 1]


def compare(paths: list[Path], count: int) -> None:
    (X, y), _ = next(splits(paths[0], 1))
    for method in (own, rival):  # Imports and compiled code are not part of the work.
        method((X.iloc[:, : COLUMNS + 1], y), X.iloc[:, : COLUMNS + 1])
    print("| Table | AUC | optbinning | Seconds | optbinning |\n| --- | --- | --- | --- | --- |")
    lines = []
    for path in paths:
        found = []
        for train, (X, y) in splits(path, count):
            for method in (own, rival):
                started = process_time()
                found.append([roc_auc_score(y, method(train, X)), process_time() - started])
        lines.append(np.reshape(found, (count, 2, 2)).mean(axis=0).T.ravel())
        print(_line(path.stem, lines[-1]), flush=True)
    print(_line("Mean", np.mean(lines, axis=0)))


def _line(name: str, figures: np.ndarray) -> str:
    return "| {} | {:.3f} | {:.3f} | {:.1f} | {:.1f} |".format(name, *figures)


def large(n_rows: int = 160_000) -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(size=(n_rows, 20))).add_prefix("x")
    X["grade"], X["region"] = (random.choice(list("ABCDEFG"), n_rows) for _ in range(2))
    logits = np.log(X.iloc[:, :8]) @ 0.7 ** np.arange(8) + (X["grade"] > "D") - 3
    y = (logits > random.logistic(size=n_rows)).to_numpy(int)
    print("| Models | Columns | Balanced error | Seconds |\n| --- | --- | --- | --- |")
    for models in ("scorecard", None):
        fewest.select(X[:300], y[:300], models=models, assess="none", effort="quick")
        started = process_time()
        result = fewest.select(X, y, models=models)
        figures = f"{result.estimate.value:.1%} | {process_time() - started:.1f}"
        print(f"| {models or 'default'} | {len(result.features)} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        large() if arguments.large else compare(arguments.tables, arguments.splits)
