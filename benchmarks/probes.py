"""Whether probes find Madelon's relevant columns, and keep the false discovery rate they promise.

    python benchmarks/probes.py [--data FOLDER] [--only madelon|simulation] [--rankers f,relieff]

Exits with 1 if Madelon's target is missed, or a measured rate is significantly above its level.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from fewest import RankingSelector

RELEVANT = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
RELEVANT += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]
LEVEL = 0.1
N_ROWS, N_COLUMNS = 120, 60
SCENARIOS = {
    "pure noise": {"n_useful": 0},
    "6 useful": {"n_useful": 6},
    "6 useful, correlated noise": {"n_useful": 6, "correlation": 0.7},
    "6 useful, 3 rows a group": {"n_useful": 6, "group_size": 3},
}


def madelon(folder, n_seeds):
    X = np.loadtxt(folder / "madelon" / "madelon_train.data")
    y = np.loadtxt(folder / "madelon" / "madelon_train.labels")
    print("| Seed | Probes | Relevant, of 20 | Others |\n| --- | --- | --- | --- |")
    is_met = True
    for seed in range(n_seeds):
        selector = RankingSelector("relieff", cut="probes", random_state=seed).fit(X, y)
        found = int(selector.support_[RELEVANT].sum())
        others = selector.n_features_to_select_ - found
        print(f"| {seed} | {selector.n_probes_:,} | {found} | {others} |", flush=True)
        is_met &= found >= 18 and others <= 2
    return is_met


def draw(random, n_useful, correlation=0.0, group_size=1):
    """Two classes. The first columns are shifted by the class; the others know nothing of it."""
    groups = np.arange(N_ROWS) // group_size
    y = random.permutation(N_ROWS // group_size)[groups] % 2
    shared, own = random.normal(size=(2, N_ROWS, N_COLUMNS))
    X = (shared[groups] + own) / np.sqrt(2)
    blocks = random.normal(size=(N_ROWS, N_COLUMNS))[:, np.arange(n_useful, N_COLUMNS) // 6]
    X[:, n_useful:] = np.sqrt(1 - correlation) * X[:, n_useful:] + np.sqrt(correlation) * blocks
    X[:, :n_useful] += y[:, None]
    return X, y, groups if group_size > 1 else None


def discoveries(ranker, scenario, seed):
    """The share of one run's discoveries that is false, and how many are true."""
    X, y, groups = draw(np.random.default_rng([seed, 1]), **scenario)
    selector = RankingSelector(ranker, cut="probes", level=LEVEL, random_state=seed)
    support = selector.fit(X, y, groups).support_
    true = support[: scenario["n_useful"]].sum()
    return (support.sum() - true) / max(support.sum(), 1), true


def simulation(rankers, n_runs):
    print(f"| Ranker | Data | FDR at level {LEVEL} | Standard error | Useful columns found |")
    print("| --- | --- | --- | --- | --- |")
    is_met = True
    for ranker in rankers:
        for title, scenario in SCENARIOS.items():
            false, true = np.array([discoveries(ranker, scenario, s) for s in range(n_runs)]).T
            rate, error = false.mean(), false.std(ddof=1) / np.sqrt(n_runs)
            print(
                f"| {ranker} | {title} | {rate:.3f} | {error:.3f} | {true.mean():.1f} |", flush=True
            )
            is_met &= rate <= LEVEL + 2 * error
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="the folder that holds madelon/")
    parser.add_argument("--only", choices=["madelon", "simulation"])
    parser.add_argument("--rankers", default="f,auc,mutual_information,relieff,gram_schmidt")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3, help="how many times Madelon is ranked")
    options = parser.parse_args()
    if options.only != "simulation" and options.data is None:
        parser.error("Madelon needs --data. Give it, or use --only simulation.")
    is_met = True
    if options.only != "simulation":
        is_met &= madelon(options.data, options.seeds)
        print()
    if options.only != "madelon":
        is_met &= simulation(options.rankers.split(","), options.runs)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
