"""Checks a finished model's promises on fresh rows, and times its scoring.

    python benchmarks/using.py --data DATA [--part intervals|specificity|costs|scoring]

``DATA`` holds the public tables named below. Each draw trains on some rows and tests on the rest.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl

import fewest
from fewest.tables import read_table

NUMBERS = {
    "california/housing.csv": "median_house_value",
    "ames/train.csv": "SalePrice",
    "concrete/Concrete_Data.xlsx": "last",
}
CLASSES = {
    "telco/Telco-Customer-Churn.csv": "Churn",
    "spambase/spambase.arff": "last",
    "credit_g/credit.g.arff": "last",
}
TRAINING_ROWS = 700
QUICK = {"effort": "quick", "sizes": [3]}


def draws(path: Path, target: str, count: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, str]]:
    table = read_table(path)
    frame = pl.DataFrame({name: table.cells.column(at) for at, name in enumerate(table.names)})
    for seed in range(count):
        shuffled = frame[np.random.default_rng(seed).permutation(len(frame))]
        yield shuffled[:TRAINING_ROWS], shuffled[TRAINING_ROWS:], table.names[table.find(target)]


def intervals(data: Path, count: int) -> None:
    print("| Table | Covered | Range over draws | Narrowest, widest fifth | Ratio of widths |")
    print("| --- | --- | --- | --- | --- |")
    for name, target in NUMBERS.items():
        found = []
        for train, test, column in draws(data / name, target, count):
            result = fewest.select(train, column, models="ridge", **QUICK)
            (low, high), y = result.predict_interval(test, 0.9).T, test[column].to_numpy()
            inside, width = (low <= y) & (y <= high), high - low
            narrow, *_, wide = np.array_split(np.argsort(width, kind="stable"), 5)
            ratio = width[wide].mean() / width[narrow].mean()
            found.append([inside.mean(), inside[narrow].mean(), inside[wide].mean(), ratio])
        (whole, narrow, wide, ratio), each = np.mean(found, axis=0), np.array(found)[:, 0]
        spread = f"{each.min():.1%} to {each.max():.1%}"
        fifths = f"{narrow:.0%}, {wide:.0%}"
        print(f"| {Path(name).parent} | {whole:.1%} | {spread} | {fifths} | {ratio:.1f} |")


def specificity(data: Path, count: int) -> None:
    print("| Table | Specificity, asked for 90% | Range over draws |\n| --- | --- | --- |")
    for name, target in CLASSES.items():
        found = []
        for train, test, column in draws(data / name, target, count):
            result = fewest.select(train, column, specificity=0.9, assess="none", **QUICK)
            found.append(result.evaluate(test).decision["specificity"].value)
        spread = f"{min(found):.1%} to {max(found):.1%}"
        print(f"| {Path(name).parent} | {np.mean(found):.1%} | {spread} |")


def costs(data: Path, count: int) -> None:
    print("| Seed | Columns | Held-out cost an applicant |\n| --- | --- | --- |")
    for seed in range(count):
        result = fewest.select(
            data / "credit_g/credit.g.arff",
            positive="bad",
            error_costs={"fn": 5, "fp": 1},
            seed=seed,
        )
        cost = result.to_dict()["decision"]["expected_cost"]
        span = f"{cost['low']:.3f} to {cost['high']:.3f}"
        print(f"| {seed} | {len(result.features)} | {cost['value']:.3f} ({span}) |")


def scoring(data: Path, count: int) -> None:
    """Processor time for a file of a million of Telco's rows, with five of its columns chosen."""
    print("| Model | Reading, s | Reading and scoring, s | Ratio |\n| --- | --- | --- | --- |")
    source = data / "telco/Telco-Customer-Churn.csv"
    with tempfile.TemporaryDirectory() as folder:
        large, frame = Path(folder) / "large.csv", pl.read_csv(source, infer_schema=False)
        frame.sample(10**6, with_replacement=True, seed=0).write_csv(large)
        start = process_time()
        read_table(large)
        reading = process_time() - start
        for model in ("logistic", "tree", "boosting", "forest", "kernel"):
            options = {"models": model, "effort": "quick", "assess": "none", "sizes": [5]}
            result = fewest.select(source, "Churn", **options).at(5)
            start = process_time()
            result.predict(large)
            spent = process_time() - start
            print(f"| {model} | {reading:.1f} | {spent:.1f} | {spent / reading:.1f} |", flush=True)


PARTS = {part.__name__: part for part in (intervals, specificity, costs, scoring)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--draws", type=int, default=8)
    asked = parser.parse_args()
    warnings.simplefilter("ignore", fewest.FewestWarning)
    for part in [PARTS[asked.part]] if asked.part else PARTS.values():
        part(asked.data, asked.draws)
