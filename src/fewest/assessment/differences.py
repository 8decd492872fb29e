"""The paired difference between two procedures that met the same splits."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.assessment import inflation
from fewest.assessment.judging import FoldResult
from fewest.assessment.plan import Plan
from fewest.assessment.pooling import Pool
from fewest.core.arrays import Array
from fewest.core.metrics import Metric
from fewest.core.rows import Rows
from fewest.stats.estimate import Difference
from fewest.stats.paired import difference_of, paired_error, two_sided


def compare_folds(
    plan: Plan,
    results_a: Sequence[FoldResult],
    results_b: Sequence[FoldResult],
    target: Array,
    rows: Rows,
    metric: Metric,
    *,
    names: tuple[str, str] = ("the first", "the second"),
    confidence: float = 0.95,
) -> Difference:
    """The metric of ``a`` minus that of ``b``, with its interval, p-value and verdict."""
    a, b = (Pool.of(plan, results, target, rows, metric) for results in (results_a, results_b))
    return compare_pools(a, b, names, confidence)


def compare_pools(a: Pool, b: Pool, names: tuple[str, str], confidence: float) -> Difference:
    gap = a.loss - b.loss
    if abs(gap) <= 1e-12 * max(a.loss, b.loss):
        gap = 0.0
    factor = inflation.of_difference(a.metric, max(a.loss, b.loss), a.design)
    design = replace(a.design, inflation=factor)
    error = paired_error(a.metric, a.target, a.influences - b.influences, design)
    reach = a.design.quantile(confidence) * error
    p_value = two_sided(gap, error, a.design.freedom)
    span = gap - reach, gap + reach
    return difference_of(names, a.metric, gap, span, p_value, "corrected", confidence)
