"""What `select` achieves with default options, on rows that it never saw.

    python benchmarks/accuracy.py --data DIR
    python benchmarks/accuracy.py --data DIR --parts tables --seeds 0

challenges  fitted on each challenge set's training part, and scored on its valid part
quick       the same at quick effort
pooled      the nested estimate on all 600 Dexter rows
tables      a third of each table held out, beside four scikit-learn recipes
times       made-up tables of two common shapes, at normal and quick effort
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Memory, Parallel, delayed
from recipes import run_recipes
from scipy import sparse
from sklearn import datasets

import fewest
from fewest.tables import build_study, read_table

CHALLENGES = ("dexter", "madelon", "arcene", "dorothea", "ada")
MADELON = "28 48 64 105 128 153 241 281 318 336 338 378 433 442 451 453 455 472 475 493"
TABLES = {
    "telco": ("telco/Telco-Customer-Churn.csv", "Churn"),
    "credit": ("credit_g/credit.g.arff", None),
    "spambase": ("spambase/spambase.arff", None),
    "sonar": ("sonar/sonar.csv", "last"),
    "parkinsons": ("parkinsons/parkinsons.data", "status"),
    "cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
    "ames": ("ames/train.csv", "SalePrice"),
    "hitters": ("hitters/Hitters.csv", "Salary"),
    "student": ("student/student-mat.csv", "G3"),
    "concrete": ("concrete/Concrete_Data.xlsx", "last"),
    "california": ("california/housing.csv", "median_house_value"),
    "diabetes": datasets.load_diabetes,
}


def print_table(header, rows):
    for cells in (header, ["---"] * len(header)):
        print("| " + " | ".join(cells) + " |")
    for cells in rows:
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def challenge_files(folder, name, part):
    return [folder / name / f"{name}_{part}.{ending}" for ending in ("data", "labels")]


def run_challenge(folder, name, **options):
    data, labels = challenge_files(folder, name, "train")
    started = time.perf_counter()
    result = fewest.select(data, labels=labels, **options)
    seconds = time.perf_counter() - started
    valid = result.evaluate(*challenge_files(folder, name, "valid")).value
    peaks = [
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    ]
    return valid, result.estimate, result.features, seconds, sum(peaks) / 1e6


def challenge_rows(options, effort):
    for name in options.only or CHALLENGES:
        runs = []
        for seed in options.seeds:
            # A fresh process pays for its own imports, and has a peak memory of its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                given = {"seed": seed, "jobs": options.jobs, "effort": effort}
                given["size_rule"] = options.size_rule
                runs.append(fresh.submit(run_challenge, options.data, name, **given).result())
        valid, estimates, features, seconds, memory = zip(*runs, strict=True)
        value, low, high = np.mean(
            [(each.value, each.low, each.high) for each in estimates], axis=0
        )
        sizes = ", ".join(f"{len(each):,}" for each in features)
        if name == "madelon":
            wrong = [sum(column[1:] not in MADELON.split() for column in each) for each in features]
            sizes += f" (irrelevant: {', '.join(map(str, wrong))})"
        yield [
            name,
            f"{np.mean(valid):.1%} ({', '.join(f'{100 * each:.1f}' for each in valid)})",
            f"{value:.1%} ({low:.1%} to {high:.1%})",
            f"{100 * (np.mean(valid) - value):+.1f}",
            sizes,
            f"{np.mean(seconds):.0f} s",
            f"{max(memory):.1f} GB",
        ]


def challenges(options, effort="normal"):
    header = ["Set", "Valid error (seeds)", "Estimate", "Miss", "Columns", "Time", "Peak memory"]
    print_table(header, challenge_rows(options, effort))


def quick(options):
    challenges(options, "quick")


def pooled(options):
    files = [challenge_files(options.data, "dexter", part) for part in ("train", "valid")]
    parts = [build_study(read_table(data), labels=labels).dataset for data, labels in files]
    X, y = (
        sparse.vstack([each.X for each in parts]),
        np.concatenate([each.target for each in parts]),
    )
    given = {"jobs": options.jobs, "size_rule": options.size_rule, "sizes": []}
    values = [fewest.select(X, y, seed=seed, **given).estimate.value for seed in options.seeds]
    print(f"Dexter, 600 rows: {np.mean(values):.1%} ({', '.join(f'{v:.1%}' for v in values)})\n")


def split_table(folder, name, seed):
    if callable(source := TABLES[name]):
        X, y = source(return_X_y=True)
        data = build_study(read_table(X), target=y).dataset
    else:
        data = build_study(read_table(folder / source[0]), target=source[1]).dataset
    order = np.random.default_rng(seed).permutation(len(data.target))
    return data.take(order[len(order) // 3 :]), data.take(order[: len(order) // 3])


def as_frame(data):
    frame = pl.DataFrame(data.X, schema=list(data.names), orient="row").fill_nan(None)
    levels = [data.names[column] for column, kind in data.kinds.items() if kind == "category"]
    return frame.with_columns(pl.format("level {}", name).alias(name) for name in levels)


def ours(folder, name, seed, size_rule):
    """The estimate is left out, since it changes nothing about the model."""
    train, test = split_table(folder, name, seed)
    options = {"task": train.task, "seed": seed, "size_rule": size_rule, "assess": "none"}
    options["sizes"] = []
    result = fewest.select(as_frame(train), train.target, **options)
    return (
        result.evaluate(as_frame(test), test.target).value,
        len(result.features),
        len(train.names),
    )


def theirs(folder, name, seed):
    return run_recipes(*split_table(folder, name, seed), seed)


def over_seeds(function, name, options, *more):
    return Parallel(options.jobs)(
        delayed(function)(options.data, name, seed, *more) for seed in options.seeds
    )


def tables(options):
    ratios = []

    def rows():
        for name in options.only or TABLES:
            loss, size, width = np.mean(over_seeds(ours, name, options, options.size_rule), axis=0)
            runs = over_seeds(Memory(options.cache, verbose=0).cache(theirs), name, options)
            means = {recipe: np.mean([run[recipe] for run in runs], axis=0) for recipe in runs[0]}
            best = min(means, key=lambda recipe: means[recipe][0])
            their_loss, their_size = means[best]
            ratios.append((loss / their_loss, size / their_size, size / width))
            yield [
                name,
                f"{loss:.4g}",
                f"{best} {their_loss:.4g}",
                f"{ratios[-1][0]:.2f}",
                f"{size:.0f} / {their_size:.0f} / {width:.0f}",
            ]

    print_table(["Table", "Ours", "Best recipe", "Ratio", "Columns: ours / its / all"], rows())
    errors, of_theirs, of_all = np.transpose(ratios)
    print(f"Geometric mean of the ratios: {np.exp(np.log(errors).mean()):.3f}")
    print(f"Median columns: {np.median(of_all):.0%} of all, {np.median(of_theirs):.0%} of its\n")


def times(options):
    def seconds(shape, effort):
        X, y = datasets.make_classification(*shape, n_informative=8, flip_y=0.05, random_state=0)
        started = time.perf_counter()
        fewest.select(X, y, effort=effort, jobs=options.jobs)
        return f"{time.perf_counter() - started:.1f} s"

    seconds((120, 12), "quick")
    rows = (
        [f"{n:,} x {p:,}", seconds((n, p), "normal"), seconds((n, p), "quick")]
        for n, p in ((1000, 50), (110, 2000))
    )
    print_table(["Shape", "Normal effort", "Quick effort"], rows)


PARTS = {part.__name__: part for part in (challenges, quick, pooled, tables, times)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", nargs="+", help="some of the sets or tables of one part")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--cache", help="a folder that keeps the recipes' results")
    parser.add_argument("--size-rule", default="auto", help="for the challenges and the tables")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
