"""What a reader of an estimate should be told about it."""

from collections.abc import Iterator

import numpy as np

from fewest.assessment.pooling import Pooled
from fewest.core.arrays import Ints
from fewest.core.errors import Notice
from fewest.core.rows import Rows
from fewest.metrics import METRICS
from fewest.stats.estimate import Difference, Estimate

_FEW = 10
_FEW_PERIODS = 5


def findings(
    pool: Pooled, n_classes: int, rows: Rows, against: Difference, places: Ints | None = None
) -> Iterator[Notice]:
    yield from against_guess(against)
    yield from heavy_rows(pool, places)
    yield from _scarce_classes(pool, n_classes)
    yield from _scarce_clusters(pool, rows)
    if pool.metric.needs == "score" and not pool.folds_stand_alone:
        yield Notice(
            "pooled-scores",
            f"Some folds lack a class, so the {pool.metric.title} ranks scores from different fits "
            "together, which tends to understate it. Use fewer folds.",
        )


def against_guess(against: Difference) -> Iterator[Notice]:
    if against.verdict != "better":
        yield Notice(
            "no-better-than-baseline",
            "Nothing shows that the model beats a guess made without any column "
            f"({against.metric} differs by {against.value:+.3g}, p = {against.p_value:.2g}).",
        )


def seeming_conflict(estimate: Estimate, baseline: float, against: Difference) -> str | None:
    """Why the verdict against the baseline is not what the interval suggests, if it is not."""
    is_inside = estimate.low <= baseline <= estimate.high
    if is_inside == (against.verdict == "unclear"):
        return None
    if is_inside:
        return (
            "The interval holds the baseline, but the comparison is made row by row, which "
            "cancels the luck that both share."
        )
    return (
        "The interval leaves out the baseline, but the comparison is stricter: it allows for "
        "the luck of both, and of each fit."
    )


def heavy_rows(pool: Pooled, places: Ints | None = None) -> Iterator[Notice]:
    """Speak when the worst 1% of rows carry far more of the loss than normal errors would."""
    metric = METRICS.get(pool.metric.surrogate or "", pool.metric)
    if metric.row_losses is None or metric.sturdier is None:
        return
    losses = metric.row_losses(pool.target, pool.predictions[None])[0] * pool.design.weights
    times = np.bincount(pool.rows)
    tested = np.flatnonzero(times)
    by_row = np.bincount(pool.rows, losses)[tested] / times[tested]
    worst = np.argsort(-by_row, kind="stable")[: -(-len(tested) // 100)]
    share = by_row[worst].sum() / (by_row.sum() or 1)
    if share > max(0.25, 15 / len(tested)):
        first = tested[worst[:5]]
        named = ", ".join(str(row + 1) for row in (first if places is None else places[first]))
        yield Notice(
            "few-rows-carry-loss",
            f"{len(worst):,} of {len(tested):,} rows carry {share:.0%} of the loss (worst: row "
            f"{named}), so new rows may do worse than the interval says. "
            f"Check them, or {metric.sturdier}.",
        )


def _scarce_classes(pool: Pooled, n_classes: int) -> Iterator[Notice]:
    if not n_classes:
        return
    first = np.unique(pool.rows, return_index=True)[1]
    counts = np.bincount(pool.target[first], minlength=n_classes)
    if not counts.all():
        yield Notice(
            "class-not-tested",
            f"{np.sum(counts == 0)} of {n_classes} classes never occur among the held-out rows, "
            "so the estimate says nothing about them.",
        )
    elif counts.min() < _FEW:
        yield Notice(
            "few-rows-in-class",
            f"The rarest class has {counts.min()} held-out rows, so the interval is rough.",
        )


def _scarce_clusters(pool: Pooled, rows: Rows) -> Iterator[Notice]:
    if rows.groups is not None and (count := len(np.unique(rows.groups[pool.rows]))) < _FEW:
        yield Notice("few-groups", f"Only {count} groups were held out, so the interval is rough.")
    if rows.time is not None and (count := len(np.unique(rows.time[pool.rows]))) < _FEW_PERIODS:
        yield Notice(
            "few-times",
            f"The held-out rows have {count} distinct time(s), so the interval cannot show how "
            "much the result changes from one to the next.",
        )
