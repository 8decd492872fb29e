"""The false discovery rate and the power of `rank`, of the marks of `select`, and of `ipss`.

    python benchmarks/discoveries.py --methods f auc chi2 mutual_information adjusted marks
    python benchmarks/discoveries.py --methods select --draws 100
    python benchmarks/discoveries.py --methods ipss-l1 ipss-gb --draws 20 --useful 8

A discovery is false if its column is independent of the target and of the useful columns.
"""

import argparse
import itertools
import zlib

import numpy as np

from fewest import select
from fewest.data import make_dataset
from fewest.ranking import Sample, rank_columns, rank_table
from fewest.ranking.marks import standing_out

LEVEL = 0.1
N_ROWS, N_COLUMNS = 200, 300
NAMES = [f"x{column}" for column in range(N_COLUMNS)]
KINDS = ("normal", "skewed", "sparse", "correlated")
TARGETS = ("numbers", "classes")


def columns(kind, random):
    X = random.normal(size=(N_ROWS, N_COLUMNS))
    if kind == "skewed":
        return np.exp(X)
    if kind == "sparse":
        return np.exp(X / 2) * (random.random(X.shape) < np.linspace(0.15, 0.01, N_COLUMNS))
    if kind == "correlated":
        blocks = random.normal(size=X.shape)[:, np.arange(10, N_COLUMNS) // 10]
        X[:, 10:] = np.sqrt(0.3) * X[:, 10:] + np.sqrt(0.7) * blocks
    return X


def draw(kind, target, n_useful, number):
    """The first columns carry 60% of the variance of a number. Its top 15% make a class."""
    random = np.random.default_rng([zlib.crc32(kind.encode()), n_useful, number])
    X, noise = columns(kind, random), random.normal(size=N_ROWS)
    if kind in ("skewed", "sparse"):
        noise = np.exp(noise)
    useful = X[:, :n_useful] / X[:, :n_useful].std(axis=0)
    y = useful.sum(axis=1) * np.sqrt(1.5 / max(n_useful, 1)) + noise / noise.std()
    return X, y if target == "numbers" else (y > np.quantile(y, 0.85)).astype(int)


def discoveries(method, X, y, seed):
    if method.startswith("ipss-"):
        from ipss import ipss

        np.random.seed(seed)  # noqa: NPY002
        varying = np.flatnonzero(X.std(axis=0))  # It fails on a constant column.
        found = ipss(X[:, varying], y, selector=method[5:], target_fdr=LEVEL)
        return [varying[column] for column in found["selected_features"]]
    if method == "select":
        result = select(X, y, effort="quick", models="ridge", assess="none", seed=seed)
        marks = result.to_dict()["standing_out"]
        return [NAMES.index(name) for name in marks["features"]] if marks else []
    if method == "marks":
        # The hardest choice to mark fairly: the columns that look best, whether useful or not.
        sample = Sample.of(make_dataset(X, y))
        chosen = rank_columns("f", sample).top(20)
        return standing_out(sample, chosen, chosen[:0], level=LEVEL, seed=seed).tolist()
    options = {"ranker": method}
    if method == "adjusted":
        # A covariate follows the target, and every column follows the covariate.
        covariate = y / y.std() + np.random.default_rng(seed).normal(size=N_ROWS)
        X = np.column_stack([X[:, :-1] + covariate[:, None], covariate])
        options = {"adjust": NAMES[-1]}
    table = rank_table(make_dataset(X, y, names=NAMES), level=LEVEL, seed=seed, **options)
    return [NAMES.index(name) for name in table.chosen]


def rates(method, kind, target, n_useful, n_draws):
    shares, found = [], []
    for number in range(n_draws):
        chosen = np.array(discoveries(method, *draw(kind, target, n_useful, number), number))
        shares.append(np.sum(chosen >= n_useful) / max(len(chosen), 1))
        found.append(np.sum(chosen < n_useful))
    error = np.std(shares, ddof=1) / np.sqrt(n_draws)
    return f"{np.mean(shares):.3f} | {error:.3f} | {np.mean(found):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="+", default=["f"])
    parser.add_argument("--columns", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--useful", nargs="+", type=int, choices=range(11), default=[0, 8])
    parser.add_argument("--draws", type=int, default=400)
    options = parser.parse_args()
    print(f"| Method | Columns | Target | Useful | FDR at {LEVEL} | Standard error | Found |")
    print("| --- " * 7 + "|")
    for case in itertools.product(
        options.methods, options.columns, options.targets, options.useful
    ):
        print(f"| {' | '.join(map(str, case))} | {rates(*case, options.draws)} |", flush=True)


if __name__ == "__main__":
    main()
