"""`select` on the challenge sets: fitted on each training part, and scored on its valid part.

python benchmarks/challenges.py --data DIR
python benchmarks/challenges.py --data DIR --size-rule best --assess none
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import fewest

CHALLENGES = ("dexter", "madelon", "arcene", "dorothea", "ada")
MADELON = "28 48 64 105 128 153 241 281 318 336 338 378 433 442 451 453 455 472 475 493"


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


def row(name, options):
    runs = []
    for seed in options.seeds:
        given = {key: getattr(options, key) for key in ("jobs", "size_rule", "assess")}
        # A fresh process pays for its own imports, and has a peak memory of its own.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            runs.append(
                fresh.submit(run_challenge, options.data, name, seed=seed, **given).result()
            )
    valid, estimates, features, seconds, memory = zip(*runs, strict=True)
    sizes, estimate = ", ".join(f"{len(own):,}" for own in features), ""
    if all(estimates):
        means = np.mean([(own.value, own.low, own.high) for own in estimates], axis=0)
        estimate = "{:.1%} ({:.1%} to {:.1%})".format(*means)
    if name == "madelon":
        wrong = [sum(column[1:] not in MADELON.split() for column in own) for own in features]
        sizes += f" (irrelevant: {', '.join(map(str, wrong))})"
    errors = f"{np.mean(valid):.1%} ({', '.join(f'{100 * error:.1f}' for error in valid)})"
    return [name, errors, estimate, sizes, f"{np.mean(seconds):.0f} s", f"{max(memory):.1f} GB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", default=CHALLENGES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--size-rule", default="auto")
    parser.add_argument("--assess", default="auto")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    header = ["Set", "Valid error (seeds)", "Estimate", "Columns", "Time", "Peak memory"]
    print_table(header, (row(name, options) for name in options.only))


if __name__ == "__main__":
    main()
