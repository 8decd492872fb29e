"""How often each 95% bound falls below the true error, in simulations where that is known.

    python benchmarks/bounds.py [--runs 2000] [--only search]

Exits with 1 if a stated bound fails significantly more often than its risk allows.
"""

import argparse
import sys
from collections import defaultdict
from math import log

import numpy as np
from scipy.stats import binomtest

from fewest import theory

RISK = 0.05
INVALID = "subsets visited (heuristic)"


def independent_candidates(random, n_candidates, n_rows, error):
    """Equally good candidates with independent mistakes: the union bound's hardest case."""
    counts = random.binomial(n_rows, error, n_candidates)
    for method in ("exact", "chernoff", "hoeffding"):
        bound = theory.error_bound(counts.min(), n_rows, n_candidates=n_candidates, method=method)
        yield method, bound.value < error, bound.vacuous
    both = theory.error_bound(counts.min(), n_rows, n_candidates=n_candidates, method="two_sided")
    yield "two_sided", np.abs(counts / n_rows - error).max() > both.margin, both.vacuous


def flawless_candidates(random, n_candidates, n_rows):
    """Every candidate is just worse than the bound, so any that makes no error breaks it."""
    bound = theory.error_bound(0, n_rows, n_candidates=n_candidates, method="no_error")
    counts = random.binomial(n_rows, bound.value + 1e-9, n_candidates)
    yield "no_error", counts.min() == 0, bound.vacuous


def fractional_losses(random, n_candidates, n_rows):
    sums = random.beta(0.1, 0.4, (n_candidates, n_rows)).sum(axis=1)
    bound = theory.error_bound(sums.min(), n_rows, n_candidates=n_candidates, method="chernoff")
    yield "chernoff", bound.value < 0.2, bound.vacuous


def weighted_candidates(random, n_candidates, n_rows):
    ranks = np.arange(1, n_candidates + 1)
    counts, priors = random.binomial(n_rows, 0.2, n_candidates), 1 / (ranks * (ranks + 1))
    bounds = [theory.occam_bound(e, n_rows, p) for e, p in zip(counts, priors, strict=True)]
    best = min(bounds, key=lambda bound: bound.value)
    yield "occam", best.value < 0.2, best.vacuous


def thresholds(random, n_rows, noise):
    """The best cut of a uniform feature. The true one is 0.5, and ``noise`` flips labels."""

    def excess_error(cut):
        return abs(cut - 0.5) * (1 - 2 * noise)

    x = np.sort(random.random(n_rows))
    y = (x >= 0.5) ^ (random.random(n_rows) < noise)
    errors = np.sum(~y) + np.cumsum(np.append(0, np.where(y, 1, -1)))
    truth = noise + excess_error(np.append(x, 1)[errors.argmin()])
    for method in ("one_sided", "two_sided") if noise else ("no_error",):
        bound = theory.vc_bound(errors.min(), n_rows, 1, method=method)
        yield f"VC {method}", bound.value < truth, bound.vacuous
    cuts = np.linspace(0, 1, 21)
    best = theory.minimize_empirical_risk([cut.__le__ for cut in cuts], x, y)
    excess = excess_error(cuts[best.index])
    yield "best of 21 cuts", best.bound.value < noise + excess, best.bound.vacuous
    yield "its regret", best.regret < excess, best.regret >= 0.5


def search_on_noise(random, n_columns, n_rows):
    """Forward search on validation error, among linear rules whose true error is one half."""
    votes = random.standard_normal((n_columns, n_rows)) * random.standard_normal((n_columns, 1))
    cap = min(n_columns, 50)
    total, left, path, n_visited = np.zeros(n_rows), votes, [], 0
    for _ in range(cap):
        errors = np.count_nonzero(total + left < 0, axis=1)
        path.append(errors.min())
        n_visited += len(left)
        total, left = total + left[errors.argmin()], np.delete(left, errors.argmin(), axis=0)
    reach = log(theory.count_subsets(n_columns, cap))
    guarantee = theory.search_guarantee(min(path), n_rows, reach, n_visited)
    yield "subsets within reach", guarantee.bound < 0.5, guarantee.vacuous
    by_size = theory.occam_count(n_columns, np.argmin(path) + 1)
    occam = theory.error_bound(min(path), n_rows, n_candidates=by_size)
    yield "occam, by size", occam.value < 0.5, occam.vacuous
    prefixes = np.count_nonzero(votes.cumsum(axis=0) < 0, axis=1)
    ranked = theory.error_bound(prefixes.min(), n_rows, n_candidates=n_columns)
    yield "order fixed beforehand", ranked.value < 0.5, ranked.vacuous
    yield INVALID, guarantee.heuristic < 0.5, guarantee.heuristic >= 0.5


SCENARIOS = {
    "One model, error 0.1, 500 rows": (independent_candidates, 1, 500, 0.1),
    "1,000 models, error 0.2, 500 rows": (independent_candidates, 1000, 500, 0.2),
    "1,000 nearly flawless models, 500 rows": (flawless_candidates, 1000, 500),
    "20 models, fractional losses, 200 rows": (fractional_losses, 20, 200),
    "30 weighted models, 500 rows": (weighted_candidates, 30, 500),
    "Thresholds, 10% noise, 1,000 rows": (thresholds, 1000, 0.1),
    "Thresholds, no noise, 200 rows": (thresholds, 200, 0),
    "Search of 20 noise columns, 100 rows": (search_on_noise, 20, 100),
    "Search of 100 noise columns, 500 rows": (search_on_noise, 100, 500),
}


def simulate(scenario, *settings, runs):
    """For each bound, the runs in which it failed and those in which it was vacuous."""
    random, tallies = np.random.default_rng(0), defaultdict(lambda: np.zeros(2, dtype=int))
    for _ in range(runs):
        for bound, failed, vacuous in scenario(random, *settings):
            tallies[bound] += [failed, vacuous]
    return tallies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", default="", help="run the scenarios whose name contains this")
    options, broken = parser.parse_args(), False
    print("| Scenario | Bound | Violated | Vacuous |\n| --- | --- | --- | --- |")
    for name, scenario in SCENARIOS.items():
        if options.only.lower() not in name.lower():
            continue
        for bound, (failed, vacuous) in simulate(*scenario, runs=options.runs).items():
            shares = f"{failed / options.runs:.1%} | {vacuous / options.runs:.0%}"
            print(f"| {name} | {bound} | {shares} |", flush=True)
            test = binomtest(failed, options.runs, RISK, alternative="greater")
            broken |= bound != INVALID and test.pvalue < 0.001
    sys.exit(int(broken))


if __name__ == "__main__":
    main()
