"""How often the default interval holds the final model's true error, and how paired tests behave.

    python benchmarks/coverage_table.py --data DIR
    python benchmarks/coverage_table.py --differences
    python benchmarks/coverage_table.py --procedure select --only noise weak --draws 0:300 --jobs 2

Finished draws are kept under --cache and reused; empty it after changing a procedure or a plan.
(A script called coverage.py would hide the package of that name, which numba imports.)
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from coverage_draws import OnePassDraw, load_or_run
from coverage_scenarios import RIVALS, SCENARIOS, Table
from joblib import Parallel, delayed

from fewest.assessment.findings import heavy_rows
from fewest.assessment.pooling import Pooled, compare_pools
from fewest.metrics import METRICS
from fewest.stats import Estimate
from fewest.stats.design import SamplingDesign
from fewest.stats.intervals import Intervals


def independent(metric, loss, target, predictions, design):
    """The interval that one would report by taking the held-out rows for an independent sample."""
    span = Intervals(design).around(loss, metric, target, predictions)
    return Estimate.from_loss(metric, loss, span, "independent", 0.95)


def judged(draw, metric):
    """Our estimate, the one for independent rows, the truth, and whether a notice was given."""
    if isinstance(draw, OnePassDraw):
        weights = np.ones(len(draw.target))
        loss = metric.loss(draw.target, draw.predictions, weights)
        plain = independent(metric, loss, draw.target, draw.predictions, SamplingDesign(weights))
        return draw.estimate, plain, draw.truth, False
    pool = Pooled.of(draw.plan, draw.folds[metric.name][0], draw.target, draw.rows, metric)
    pool = pool.beside(draw.finals[metric.name][0].__getitem__)
    design = SamplingDesign(pool.design.weights, copies=pool.design.copies)
    plain = independent(metric, pool.loss, pool.target, pool.predictions, design)
    warned = any(heavy_rows(pool))
    return pool.estimate(draw.plan.method, 0.95), plain, draw.truths[metric.name][0], warned


def coverage_row(draws, metric):
    ours, plain, truths, warned = zip(*(judged(draw, metric) for draw in draws), strict=True)
    truth = np.array(truths)
    (value, low, high), (_, plain_low, plain_high) = (
        np.transpose([(each.value, each.low, each.high) for each in side]) for side in (ours, plain)
    )
    covered = np.mean((low <= truth) & (truth <= high))
    ratio = np.mean(high - low) / np.mean(plain_high - plain_low)
    # Fresh rows are truly independent, so their coverage would say nothing about `select`.
    usual = np.mean((plain_low <= truth) & (truth <= plain_high))
    return [
        f"{truth.mean():.3f}",
        f"{value.mean():.3f}",
        f"{covered:.1%}",
        f"{np.mean(truth < low if metric.gain else truth > high):.1%}",
        "" if isinstance(draws[0], OnePassDraw) else f"{usual:.1%}",
        f"{ratio:.2f}",
        f"{np.mean(warned):.0%}" if any(warned) else "",
    ]


def difference_row(draws, metric):
    found = [
        compare_pools(
            *(
                Pooled.of(draw.plan, each, draw.target, draw.rows, metric)
                for each in draw.folds[metric.name]
            ),
            ("a", "b"),
        )
        for draw in draws
    ]
    gaps = [np.subtract(*draw.truths[metric.name]) for draw in draws]
    rejected = np.mean([each.p_value <= 0.05 for each in found])
    covered = np.mean([each.low <= gap <= each.high for each, gap in zip(found, gaps, strict=True)])
    return [f"{np.mean(gaps):+.3f}", f"{rejected:.1%}", f"{covered:.1%}"]


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(options):
    columns = ["True", "Estimate", "Covered", "Too optimistic", "Independent rows cover"]
    columns += ["Width ratio", "Warned"]
    if options.differences:
        columns = ["True difference", "Rejected at 5%", "Difference covered"]
    columns = ["Scenario", "Rows", "Draws", "Metric", *columns]
    print_row(columns)
    print_row(["---"] * len(columns))


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="the folder with adult/ and california/")
    parser.add_argument("--only", nargs="+", choices=[*SCENARIOS, *RIVALS], metavar="SCENARIO")
    parser.add_argument("--differences", action="store_true", help="size and power of compare")
    parser.add_argument("--procedure", choices=["filter", "select"], default="filter")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--models", help="for select")
    parser.add_argument("--draws", default="0:300", help="a range, as FIRST:END")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "fewest-coverage")
    )
    options = parser.parse_args()
    if options.differences and options.procedure == "select":
        parser.error("--differences runs with --procedure filter only")
    if set(options.only or ()) - set(RIVALS if options.differences else SCENARIOS):
        parser.error(f"these scenarios, and no others, go with --differences: {', '.join(RIVALS)}")
    return options


def main():
    options = parse()
    scenarios = RIVALS if options.differences else SCENARIOS
    numbers = range(*map(int, options.draws.split(":")))
    print_heading(options)
    for name in options.only or scenarios:
        scenario = scenarios[name]
        if isinstance(scenario, Table) and options.data is None:
            print_row([name, "skipped: needs --data"])
            continue
        if options.procedure == "select":
            scenario = replace(scenario, metrics=scenario.metrics[:1])
        draws = Parallel(options.jobs)(delayed(load_or_run)(name, n, options) for n in numbers)
        for metric in (METRICS[each] for each in scenario.metrics):
            cells = (
                difference_row(draws, metric)
                if options.differences
                else coverage_row(draws, metric)
            )
            print_row([name, f"{scenario.n_rows:,}", len(draws), metric.name, *cells])


if __name__ == "__main__":
    main()
