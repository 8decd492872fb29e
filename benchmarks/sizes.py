"""Does each size's interval cover its model's true error, and how hopeful is the best-looking size?

python benchmarks/sizes.py --draws 200
"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
from accuracy import print_table
from coverage_scenarios import SCENARIOS

import fewest
from fewest.metrics import METRICS

SIZES = (1, 2, 3, 5, 10, 20)


def draw(name, number, options):
    """For each size: the estimate, its interval, and the truth. Draws are kept on disk."""
    if not (path := options.cache / f"{name}-{options.effort}-{number}.json").exists():
        sample, fresh = SCENARIOS[name].draw(np.random.default_rng([7, number]))
        result = fewest.select(
            sample.X, sample.target, sizes=SIZES, seed=number, effort=options.effort
        )
        metric, rows = METRICS[result.metric], []
        for own in map(result.at, SIZES):
            truth = metric.loss(fresh.target[:5000], own.predict(fresh.X[:5000]))
            rows.append([own.estimate.value, own.estimate.low, own.estimate.high, truth])
        path.write_text(json.dumps(rows))
    return json.loads(path.read_text())


def row(name, options):
    draws = np.array([draw(name, number, options) for number in range(options.draws)])
    value, low, high, truth = draws.transpose(2, 0, 1)
    covered, lowest = (
        (low <= truth) & (truth <= high),
        (np.arange(len(value)), value.argmin(axis=1)),
    )
    return [
        name,
        *(f"{share:.0%}" for share in (*covered.mean(axis=0), covered[lowest].mean())),
        f"{(truth > high).mean(axis=0).max():.1%}",
        f"{(value - truth).mean() / truth.mean():+.1%}",
        f"{(value - truth)[lowest].mean() / truth.mean():+.1%}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["needle", "tiny", "regression-noise"])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "fewest-sizes"))
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    header = [
        "Scenario",
        *map(str, SIZES),
        "Lowest point",
        "Too hopeful: most",
        "Bias of any size",
        "Bias of the lowest",
    ]
    print_table(header, (row(name, options) for name in options.only))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
