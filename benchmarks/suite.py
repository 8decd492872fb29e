"""The default answer on a suite of real tables: its error beside rivals, and how steady it is.

    python benchmarks/suite.py answers --suite DIR [TABLE or FAMILY ...]
    python benchmarks/suite.py core --suite DIR

DIR holds ``tables/NAME.parquet`` with the target in ``y``; ``tables.csv``, which gives each name's
family; and ``rivals.json``, each table's error by size and rival on the same splits.

answers  A table of 900 rows or more is split once: 60%, and at most 1,500, train, and up to 4,000
         test. A smaller one gets three folds. The first split is run again with another seed and
         its rows shuffled. Errors are root mean squared errors, or balanced errors plus one point.
core     Each omics table is cut in halves. A column of one half's answer returns if the other
         half's has it, or a column that is correlated with it as closely as a group's members are.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from challenges import print_table
from joblib import Memory
from scipy.stats import gmean
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold

import fewest
from fewest.auto.substitutes import INTERCHANGEABLE


def read(folder, name):
    X = pd.read_parquet(folder / "tables" / f"{name}.parquet")
    y = X.pop("y")
    return X, y.to_numpy(float if y.dtype.kind == "f" else str)


def folds(y, count):
    splitter = KFold if y.dtype == float else StratifiedKFold
    return list(splitter(count, shuffle=True, random_state=0).split(y, y))


def choose(X, y, rows, **options):
    task = "regression" if y.dtype == float else "classification"
    return fewest.select(X.iloc[rows].reset_index(drop=True), y[rows], task=task, **options)


def runs_of(folder, name):
    """For each split and then the rerun: the columns and the error, by size."""
    X, y = read(folder, name)
    order, cut = np.random.default_rng(0).permutation(len(y)), min(int(0.6 * len(y)), 1500)
    splits = [(order[:cut], order[cut:][:4000])] if len(y) >= 900 else folds(y, 3)

    def judged(result, test):
        said = result.predict(X.iloc[test])
        if y.dtype == float:
            return set(result.features), root_mean_squared_error(y[test], said)
        return set(result.features), 1.01 - balanced_accuracy_score(y[test], said)

    def run(train, test, seed=0):
        result = choose(X, y, train, assess="none", seed=seed)
        by_size = {str(size): judged(result.at(size), test) for size in result.sizes}
        return by_size | {"default": judged(result, test)}

    train, test = splits[0]
    shuffled = train[np.random.default_rng(1).permutation(len(train))]
    return [*(run(*split) for split in splits), run(shuffled, test, seed=1)]


def figures(runs, rivals):
    *splits, again = runs
    errors = {
        key: np.mean([run[key][1] for run in splits]) for key in {*rivals, "default"} - {"all"}
    }
    sizes, counts = errors.keys() - {"default"}, [len(run["default"][0]) or 1 for run in runs]

    def overlap(key):
        one, other = splits[0][key][0], again[key][0]
        return len(one & other) / max(len(one), len(other)) if one | other else 1.0

    return {
        "at_k": gmean([errors[size] / min(rivals[size].values()) for size in sizes]),
        "default": errors["default"] / min(min(row.values()) for row in rivals.values()),
        "columns": gmean(counts[:-1]),
        "swings": max(counts) > 3 * min(counts),
        "same_default": overlap("default"),
        "same_at_k": np.mean([overlap(size) for size in sizes]),
        **{rival: gmean([errors[k] / rivals[k][rival] for k in sizes]) for rival in rivals["3"]},
    }


def answers(options, families):
    rivals, run = json.loads((options.suite / "rivals.json").read_text()), options.keep(runs_of)
    found = pd.DataFrame(
        [figures(run(options.suite, name), rivals[name]) for name in families.index], families.index
    )
    ratios, shares = ["at_k", "default", "columns"], ["swings", "same_default", "same_at_k"]

    def row(name, part):
        values = [*gmean(part[ratios]), part["default"].max(), *part[shares].mean()]
        return [f"{name} ({len(part)})", *(f"{value:.2f}" for value in values)]

    rows = [row(*group) for group in [*found.groupby(families), ("All", found)]]
    print_table(["Tables", *ratios, "worst", *shares], rows)
    alone = found.drop(columns=ratios + shares)
    print_table(["Rival", "at_k"], ([rival, f"{gmean(alone[rival]):.2f}"] for rival in alone))


def halves_of(folder, name):
    """For each column of each half's answer: whether it is in the core, and whether it returns."""
    X, y = read(folder, name)
    results, found = [choose(X, y, half, sizes=[]) for half, _ in folds(y, 2)], []
    for one, other in (results, results[::-1]):
        for column in one.features[:30]:
            closest = X[other.features].corrwith(X[column], method="spearman").abs().max()
            found.append((column in one.core, closest >= INTERCHANGEABLE))
    return found


def core(options, families):
    names, run = families.index[families == "omics"], options.keep(halves_of)
    is_core, returns = np.transpose([own for name in names for own in run(options.suite, name)])
    kinds = {"In the core": is_core, "Chosen, but not in it": ~is_core}
    rows = ([kind, f"{own.sum()}", f"{returns[own].mean():.0%}"] for kind, own in kinds.items())
    print_table(["Columns", "Count", "Their group returned"], rows)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (answers, core)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--suite", type=Path, required=True)
    parser.add_argument("--cache", help="A folder that keeps the runs. Empty it after a change.")
    arguments = parser.parse_intermixed_args()
    arguments.keep = Memory(arguments.cache, verbose=0).cache
    listed = pd.read_csv(arguments.suite / "tables.csv", index_col="name")["family"]
    asked = arguments.names or listed.index
    warnings.simplefilter("ignore")
    jobs[arguments.job](arguments, listed[listed.isin(asked) | listed.index.isin(asked)])
