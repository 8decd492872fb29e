"""Reproduces the published best subsets of the Hitters table, searching all 19 columns.

    python benchmarks/hitters.py --data DATA [--part subsets|sizes|unpruned]

``DATA/hitters/Hitters.csv`` is the StatLib table, as used by James, Witten, Hastie and Tibshirani.
``unpruned`` scores all 524,287 subsets to check the pruning, and runs only when asked for. The
exit code is 1 if any answer differs from the published one.
"""

import argparse
import sys
from pathlib import Path
from time import perf_counter

import polars as pl
from sklearn.linear_model import LinearRegression

from fewest import WrapperSelector
from fewest.search import Exhaustive

PUBLISHED_SUBSETS = {
    1: (0.3214501, "CRBI"),
    2: (0.4252237, "Hits CRBI"),
    3: (0.4514294, "Hits CRBI PutOuts"),
    4: (0.4754067, "Hits CRBI PutOuts Division"),
    5: (0.4908036, "AtBat Hits CRBI PutOuts Division"),
    6: (0.5087146, "AtBat Hits Walks CRBI PutOuts Division"),
    7: (0.5141227, "Hits Walks CAtBat CHits CHmRun PutOuts Division"),
    8: (0.5285569, "AtBat Hits Walks CHmRun CRuns CWalks PutOuts Division"),
}
PUBLISHED_SIZES = {"bic": 6, "cp": 10, "adjusted_r2": 11}


class Unpruned(Exhaustive):
    """Only ``Exhaustive`` itself is replaced by branch and bound."""


def read_table(data: Path) -> tuple[pl.DataFrame, pl.Series]:
    table = pl.read_csv(data / "hitters" / "Hitters.csv", null_values=["NA", ""])
    table = table.drop_nulls("Salary").select(pl.nth(range(-20, 0)))
    two_levels = pl.col("League", "Division", "NewLeague")
    return table.drop("Salary").with_columns(two_levels == two_levels.max()), table["Salary"]


def timed_search(X, y, search, criterion) -> tuple[WrapperSelector, float]:
    started = perf_counter()
    selector = WrapperSelector(LinearRegression(), search, criterion=criterion, patience=None)
    return selector.fit(X, y), perf_counter() - started


def yes_or_no(flag: bool) -> str:
    return "yes" if flag else "no"


def compare_subsets(X, y, search) -> bool:
    selector, seconds = timed_search(X, y, search, "r2")
    found, greedy = selector.subsets_, timed_search(X, y, "forward", "r2")[0].subsets_
    print("| Size | R2 | Published | Columns | As published | Forward search finds it |")
    print("| --- | --- | --- | --- | --- | --- |")
    matches = []
    for size, (published, columns) in PUBLISHED_SUBSETS.items():
        r2, names = found["selection_score"][size], found["features"][size].to_list()
        matches.append(set(names) == set(columns.split()) and abs(r2 - published) < 1e-7)
        is_greedy = greedy["features"][size].to_list() == names
        print(
            f"| {size} | {r2:.7f} | {published:.7f} | {' '.join(names)} "
            f"| {yes_or_no(matches[-1])} | {yes_or_no(is_greedy)} |"
        )
    print(
        f"\n{X.height} rows, every size of {X.width} columns: "
        f"{selector.n_evaluations_:,} subsets scored in {seconds:.2f} s.\n"
    )
    return all(matches)


def compare_sizes(X, y) -> bool:
    print("| Criterion | Size | Published | Subsets scored | Seconds |")
    print("| --- | --- | --- | --- | --- |")
    matches = []
    for criterion, published in PUBLISHED_SIZES.items():
        selector, seconds = timed_search(X, y, "exhaustive", criterion)
        size, count = selector.n_features_to_select_, selector.n_evaluations_
        matches.append(size == published)
        print(f"| {criterion} | {size} | {published} | {count:,} | {seconds:.2f} |")
    return all(matches)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=["subsets", "sizes", "unpruned"])
    arguments = parser.parse_args()
    X, y = read_table(arguments.data)
    parts = {
        "subsets": lambda: compare_subsets(X, y, "exhaustive"),
        "sizes": lambda: compare_sizes(X, y),
        "unpruned": lambda: compare_subsets(X, y, Unpruned()),
    }
    results = [
        parts[name]() for name in ([arguments.part] if arguments.part else ["subsets", "sizes"])
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
