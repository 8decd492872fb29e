"""Predictions for rows that took no part in the model, from outer folds or from a later table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewest.assessment.inflation import UNKNOWN, of_interval
from fewest.assessment.joining import Joined
from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array, Bools, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.rows import Rows
from fewest.metrics import METRICS, Metric, Needs
from fewest.stats import holdout_estimate
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Estimate
from fewest.targets import Target

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Tested(ABC):
    """Every prediction that has weight, end to end. With repeated folds, a row comes up again."""

    positions: Ints
    """Each prediction's row."""
    target: Target
    forms: Mapping[Needs, Array]
    rows: Rows
    """Of the whole table."""

    @property
    def weights(self) -> Floats:
        given = self.rows.weights
        return np.ones(len(self.positions)) if given is None else given[self.positions]

    @property
    def everything(self) -> Bools:
        return np.ones(len(self.positions), dtype=bool)

    def estimate(self, metric: Metric, among: Bools | None = None) -> Estimate | None:
        """The metric on some of the predictions. None where they cannot define it."""
        among = self.everything if among is None else among
        truth = self.target.values[among]
        if not among.any() or not metric.is_defined_on(truth, self.target.n_classes):
            return None
        try:
            return self._estimate(metric, among)
        except InputError:
            return None

    @property
    def inflation(self) -> float:
        """The factor on a variance for what the rows cannot show: that the fit varies too."""
        return 1.0

    @abstractmethod
    def design(self, among: Bools) -> SamplingDesign: ...

    @abstractmethod
    def _estimate(self, metric: Metric, among: Bools) -> Estimate: ...

    def _rows_among(self, among: Bools) -> Rows:
        """Within one group, such as one site, the figure is for more rows of that very group."""
        groups = self.rows.groups
        is_one = groups is not None and np.ptp(groups[self.positions[among]]) == 0
        return replace(self.rows, groups=None) if is_one else self.rows


@dataclass(frozen=True)
class TestedOnce(Tested):
    """One fixed model on untouched rows."""

    @classmethod
    def of(cls, target: Target, forms: Mapping[Needs, Array], rows: Rows) -> Self:
        kept = np.arange(len(target)) if rows.weights is None else np.flatnonzero(rows.weights)
        return cls(kept, target.take(kept), {at: each[kept] for at, each in forms.items()}, rows)

    def design(self, among: Bools) -> SamplingDesign:
        return SamplingDesign.of(self._rows_among(among), self.positions[among])

    def _estimate(self, metric: Metric, among: Bools) -> Estimate:
        rows = self._rows_among(among).take(self.positions[among])
        truth, said = self.target.values[among], self.forms[metric.needs][among]
        return holdout_estimate(
            truth, said, metric, groups=rows.groups, time=rows.time, sample_weight=rows.weights
        )


@dataclass(frozen=True)
class TestedInFolds(Tested):
    """A procedure in outer folds. Its intervals allow for the training rows that they share."""

    scheme: Scheme
    folds: Ints
    final: Callable[[Ints, Needs], Array]
    """What the model that was fitted on all rows predicts for some of them."""

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        results: Sequence[FoldResult],
        target: Target,
        rows: Rows,
        needs: Needs,
        final: Callable[[Ints, Needs], Array],
    ) -> Self:
        joined = Joined.of(scheme, results).with_weight(rows.weights)
        names: dict[Needs, str] = {"label": "labels", "proba": "probabilities"}
        names |= {"risk": "scores", "chance": "probabilities"}
        names = {form: names[form] for form in target.forms if form in names}
        forms = {
            form: said
            for form, name in (names | {needs: "predictions"}).items()
            if (said := joined.form(name)) is not None
        }
        return cls(joined.rows, target.take(joined.rows), forms, rows, scheme, joined.folds, final)

    @property
    def inflation(self) -> float:
        return max(of_interval(METRICS["error"], len(self.scheme), UNKNOWN, 0.0))

    def design(self, among: Bools) -> SamplingDesign:
        repeats = np.array(self.scheme.repeats)[self.folds[among]]
        rows = self._rows_among(among)
        return SamplingDesign.of(rows, self.positions[among], repeats)

    def _estimate(self, metric: Metric, among: Bools) -> Estimate:
        parts = self.positions, self.folds, self.target.values, self.forms[metric.needs]
        positions, folds, truth, said = (each[among] for each in parts)
        pool = Pooled(metric, positions, folds, truth, said, self.design(among))
        pool = pool.beside(lambda rows: self.final(rows, metric.needs))
        return pool.estimate(self.scheme.method, CONFIDENCE)
