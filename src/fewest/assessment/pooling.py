"""The held-out predictions of all folds as one sample, with its loss and interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import rankdata

from fewest.assessment import inflation
from fewest.assessment.joining import Joined
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.rows import Rows
from fewest.metrics import Metric
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Difference, Estimate, Span
from fewest.stats.holdout import defined_loss
from fewest.stats.intervals import Intervals
from fewest.stats.paired import difference_of, paired_error, two_sided

FinalModel = Callable[[Ints], Array]
"""What the model that was fitted on all rows predicts for some of those rows."""


@dataclass(frozen=True)
class Pooled:
    """Every held-out prediction that has weight, end to end, with its row and fold."""

    metric: Metric
    rows: Ints
    folds: Ints
    target: Array
    raw: Array
    design: SamplingDesign
    instability: float = inflation.UNKNOWN
    optimism: float = 0.0
    """What the estimate and comparisons add to the loss."""

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        results: Sequence[FoldResult],
        target: Array,
        rows: Rows,
        metric: Metric,
    ) -> Self:
        joined = Joined.of(scheme, results).with_weight(rows.weights)
        tested, folds, raw = joined.rows, joined.folds, joined.predictions
        if not tested.size:
            raise InputError("All held-out rows have a weight of zero. Give them some weight.")
        design = SamplingDesign.of(rows, tested, np.array(scheme.repeats)[folds])
        return cls(metric.about(tested), tested, folds, target[tested], raw, design)

    def beside(self, final: FinalModel) -> Self:
        """The pool, once it knows how far the folds' models are from the final one."""
        tested, places = np.unique(self.rows, return_inverse=True)
        sample = self.target, self.raw, final(tested)[places], self.design.weights
        return replace(self, instability=inflation.instability(self.metric, *sample))

    @cached_property
    def members(self) -> list[Ints]:
        """The positions that each fold owns."""
        return np.split(np.arange(len(self.folds)), np.flatnonzero(np.diff(self.folds)) + 1)

    @cached_property
    def folds_stand_alone(self) -> bool:
        """Whether the metric has its usual meaning in each fold."""
        n_classes = len(np.unique(self.target)) if self.metric.task == "classification" else 0
        return all(self.metric.is_defined_on(self.target[own], n_classes) for own in self.members)

    @cached_property
    def predictions(self) -> Array:
        """Predictions that can be compared across folds.

        Scores of different fits may share no scale, while ranks within a small fold are coarse.
        Either flaw only blurs the order of the rows, so the better of the two orders is used.
        """
        if not self.metric.ranks_rows or len(self.members) == 1 or not self.folds_stand_alone:
            return self.raw
        if self.metric.own:
            return self.raw  # It may read more into a score than its rank.
        ranks = [(rankdata(self.raw[own], axis=0) - 0.5) / len(own) for own in self.members]
        both = np.stack([self.raw, np.concatenate(ranks)])
        # A missing score makes both losses NaN, and so reaches the check in `loss`.
        return both[np.argmin(self.metric.losses(self.target, both, self.design.weights))]

    @cached_property
    def loss(self) -> float:
        pooled = defined_loss(self.metric, self.target, self.predictions, self.design.weights)
        if not self.metric.compares_pairs or not self.folds_stand_alone:
            return pooled
        # Only pairs of rows that met the same fit say how well that fit ranks.
        totals = [self.design.weights[own].sum() for own in self.members]
        return max(float(np.average(self.fold_losses, weights=totals)), 0.0)

    @cached_property
    def fold_losses(self) -> Floats:
        target, weights = self.target, self.design.weights
        return np.array(
            [self.metric.about(o).loss(target[o], self.raw[o], weights[o]) for o in self.members]
        )

    @cached_property
    def influences(self) -> Floats:
        return self.metric.influences(self.target, self.predictions, self.design.weights)

    @cached_property
    def factors(self) -> tuple[float, float]:
        """What multiplies the variance towards the better and the worse end of the interval."""
        kurtosis = 0.0
        if self.metric.is_squared_error:
            kurtosis = inflation.excess_kurtosis(self.raw - self.target, self.design.weights)
        return inflation.of_interval(self.metric, len(self.members), self.instability, kurtosis)

    def span(self, confidence: float) -> Span:
        sample = self.loss, self.metric, self.target, self.predictions
        (low, _), (_, high) = (
            Intervals(replace(self.design, inflation=factor), confidence).around(*sample)
            for factor in self.factors
        )
        return low, high

    def span_reaching(self, loss: float, confidence: float) -> Span:
        """The interval, widened to serve a corrected ``loss`` as well as the pool's own."""
        (low, high), shift = self.span(confidence), loss - self.loss
        ceiling = 1.0 if self.metric.needs in ("label", "score") else np.inf
        return max(low + min(shift, 0), 0.0), min(high + max(shift, 0), ceiling)

    def estimate(self, method: str, confidence: float) -> Estimate:
        ceiling = 1.0 if self.optimism and self.metric.unit == "percent" else np.inf
        plain = self.loss, *self.span(confidence)
        loss, low, high = (min(own + self.optimism, ceiling) for own in plain)
        return Estimate.from_loss(self.metric, loss, (low, high), method, confidence)


def compare_pools(
    a: Pooled, b: Pooled, names: tuple[str, str], confidence: float = 0.95
) -> Difference:
    """The metric of ``a`` minus that of ``b``, which met the same splits."""
    gap = a.loss + a.optimism - b.loss - b.optimism
    if abs(gap) <= 1e-12 * max(a.loss, b.loss):
        gap = 0.0
    factor = inflation.of_difference(a.metric, len(a.members))
    design = replace(a.design, inflation=factor)
    error = paired_error(a.metric, a.target, a.influences - b.influences, design)
    reach = a.design.quantile(confidence) * error
    p_value = two_sided(gap, error, a.design.freedom)
    span = gap - reach, gap + reach
    return difference_of(names, a.metric, gap, span, p_value, "corrected", confidence)
