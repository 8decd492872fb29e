"""How often the default run's interval holds its model's true error, and how optimistic it is.

    python benchmarks/default_coverage.py --data DIR --suite DIR --cache DIR

Each draw is a small sample of a real table, given to `select` with its defaults. The truth is the
delivered model's error on up to 4,000 of the other rows. For noise, the target is shuffled first.
Other sizes are left out, which changes neither the answer nor its estimate.
"""

import argparse
import gzip
import json
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from challenges import print_table
from joblib import Parallel, delayed
from scipy.io import arff

import fewest

FOLLOW_UP = {"target": "time", "event": "event"}
CLAIMS = ["id", "claim", "amount", "average"]
BIKES = ["instant", "dteday", "casual", "registered"]
TABLES = {  # Kind, file, columns to leave out, rows in a sample, and the roles.
    "remote_work": ("classes", "suite", [], 300, {"target": "y"}),
    "plasma_sex": ("classes", "suite", [], 80, {"target": "y"}),
    "melting_point": ("numbers", "suite", [], 80, {"target": "y"}),
    "gss_party": ("numbers", "suite", [], 300, {"target": "y", "task": "regression"}),
    "metabric": ("survival", "metabric/metabric.csv.gz", ["part"], 150, FOLLOW_UP),
    "flchain": (
        "survival",
        "flchain/flchain.arff.gz",
        ["chapter"],
        150,
        {"target": "futime", "event": "death"},
    ),
    "bike": ("counts", "bike/hour.csv.gz", BIKES, 300, {"target": "cnt", "task": "counts"}),
    "bemtpl97": (
        "counts",
        "bemtpl97/beMTPL97.csv.gz",
        CLAIMS,
        400,
        {"target": "nclaims", "exposure": "expo"},
    ),
}
KINDS = ("classes", "numbers", "survival", "counts")


def population(name, data, suite):
    _, file, unused, _, _ = TABLES[name]
    if file == "suite":
        return pd.read_parquet(suite / "tables" / f"{name}.parquet")
    if ".arff" not in file:
        return pd.read_csv(data / file).drop(columns=unused)
    with gzip.open(data / file, "rt") as text:
        frame = pd.DataFrame(arff.loadarff(text)[0]).drop(columns=unused)
    return frame.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)


def draw(name, is_noise, number, options):
    """The loss's estimate and interval, the true loss, the columns, and the allowance for luck."""
    if (path := options.cache / f"{name}-{is_noise}-{number}.json").exists():
        return json.loads(path.read_text())
    warnings.simplefilter("ignore")
    frame, (*_, n_rows, roles) = population(name, options.data, options.suite), TABLES[name]
    random = np.random.default_rng([zlib.crc32(name.encode()), is_noise, number])
    frame = frame.sample(min(len(frame), n_rows + 4000), random_state=random, ignore_index=True)
    if is_noise:
        outcome = [roles[role] for role in roles.keys() - {"task"}]
        frame[outcome] = frame[outcome].sample(frac=1, random_state=random, ignore_index=True)
    result = fewest.select(frame[:n_rows], seed=number, sizes=[], **roles)
    found = result.estimate
    values = [found.value, found.low, found.high, result.evaluate(frame[n_rows:]).value]
    if result.metric == "c_index":
        values = [1 - values[at] for at in (0, 2, 1, 3)]
    path.write_text(json.dumps([*values, len(result.features), result.to_dict()["optimism"]]))
    return json.loads(path.read_text())


def row(title, draws):
    value, low, high, truth, size, allowed = np.transpose(np.concatenate(draws))
    # Each table's losses have a scale of their own.
    ratios = np.concatenate([(own[:, 3] - own[:, 0]) / own[:, 3].mean() for own in draws])
    allowed = allowed / np.concatenate([np.full(len(own), own[:, 3].mean()) for own in draws])
    return [
        title,
        str(len(value)),
        f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        f"{np.mean(truth > high):.1%}",
        f"{ratios.mean():+.1%} ({ratios.std() / len(ratios) ** 0.5:.1%})",
        f"{(ratios + allowed).mean():+.1%}",
        f"{np.mean(size == 0):.0%}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "suite", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=100, help="A table's; a fifth are noise.")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    tasks = [(name, at % 5 == 4, at) for at in range(options.draws) for name in TABLES]
    done, found = Parallel(options.jobs)(delayed(draw)(*task, options) for task in tasks), {}
    for (name, is_noise, _), values in zip(tasks, done, strict=True):
        found.setdefault((name, is_noise), []).append(values)

    def among(is_wanted):
        return [np.array(own) for key, own in found.items() if is_wanted(TABLES[key[0]][0], key[1])]

    rows = [row(kind, among(lambda own, _, kind=kind: own == kind)) for kind in KINDS]
    rows += [row("Real targets", among(lambda _, is_noise: not is_noise))]
    rows += [row("Noise", among(lambda _, is_noise: is_noise))]
    header = ["Target", "Draws", "Covered", "Truth worse", "Optimism (its error)"]
    print_table([*header, "Without the allowance", "No columns"], rows)


if __name__ == "__main__":
    main()
