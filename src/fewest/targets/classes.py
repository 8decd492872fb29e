"""A target of classes.

A model's outputs are logits, larger for a likelier class: one for the second of two classes, or
else one for each. Calibration turns them into probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.rows import effective_count
from fewest.metrics import Metric, Needs, balanced_weights
from fewest.targets.base import HeldOut, HeldOutSummary, Target
from fewest.targets.calibration import (
    Calibration,
    Decision,
    calibrate,
    plain_fit_share,
)

_RARE_ROW_WORTH = 5
"""A table is worth no more than so many rows for each row of its rarest class."""
_CALIBRATION_ROWS, _CALIBRATION_ROWS_OF_RAREST = 1500, 50
_CALIBRATION_CELLS = 50_000
_ROC_POINTS = 101


@dataclass(frozen=True)
class Classes(Target):
    """``values`` are codes into ``labels``. Of two classes, the second is the positive one."""

    labels: Array

    task = "classification"
    plural = "classes"
    plain_needs = "label"
    forms = ("label", "proba")
    default_surrogate = "brier"
    resolution = 0.01

    @property
    def y(self) -> Array:
        return self.labels[self.values]

    @property
    def classes(self) -> Array:
        return self.labels

    def present(self) -> Self:
        if np.bincount(self.values, minlength=self.n_classes).all():
            return self
        present, codes = np.unique(self.values, return_inverse=True)
        return type(self)(codes, self.labels[present])

    @property
    def strata(self) -> Ints:
        return self.values

    def worth(self) -> float:
        return min(len(self), _RARE_ROW_WORTH * self._rarest)

    def check_assessable(self, groups: Ints | None) -> None:
        if np.ptp(self.values) == 0:
            raise InputError("The target has only one class. Give rows of at least two.")
        codes = self.values if groups is None else np.unique([self.values, groups], axis=1)[0]
        if (lonely := self.labels[np.flatnonzero(np.bincount(codes) == 1)]).size:
            raise InputError(
                f"The class {str(lonely[0])!r} has only one {'row' if groups is None else 'group'}"
                ", so it cannot be both learned and tested. "
                "Drop it, merge it with another class, or give more of it."
            )

    def check_learnable(self) -> None:
        if np.ptp(self.values) == 0:
            raise InputError(
                f"The training rows of a split hold only the class {str(self.y[0])!r}. "
                "Give earlier rows, or more groups, of the other classes."
            )

    @property
    def indicators(self) -> Floats:
        return np.eye(self.n_classes)[self.values]

    @property
    def responses(self) -> Floats:
        if self.n_classes == 2:
            return self.values[:, None].astype(np.float64)
        return self.indicators

    @property
    def neutral(self) -> float:
        return 1 / self.n_classes

    def link(self, weights: Floats) -> Floats:
        return as_logits(np.log(weights @ self.indicators + 1e-3))

    def expected(self, outputs: Floats) -> tuple[Floats, Floats]:
        is_binary = self.n_classes == 2
        chances = special.expit(outputs) if is_binary else special.softmax(outputs, axis=1)
        return chances, chances * (1 - chances)

    def constant_output(self, weights: Floats | None) -> Floats:
        return as_logits(np.zeros(self.n_classes))  # Calibration supplies the classes' shares.

    def constant(self, needs: Needs, weights: Floats | None, n_rows: int) -> Array:
        count = self.n_classes
        if needs == "score":
            # One value for every fold: its shares would rank pooled rows against their own class.
            return np.full(n_rows if count == 2 else (n_rows, count), 1 / count)
        totals = np.bincount(self.values, weights, minlength=count)
        if needs == "label":
            return np.full(n_rows, totals.argmax())
        return np.tile(totals / totals.sum(), (n_rows, 1))

    @classmethod
    def describe_surrogate(cls, metric: Metric) -> str:
        balance = "class-balanced " * metric.is_balanced
        return f"the {balance}{cls.surrogate(metric).title} of their calibrated probabilities"

    def surrogate_losses(self, outputs: Floats, weights: Floats, metric: Metric) -> Floats:
        some = self._calibration_rows()
        calibration = calibrate(outputs[:, some], self.values[some], weights[some])
        row_losses = self.surrogate(metric).row_losses
        assert row_losses is not None
        return row_losses(self.values, calibration.probabilities(outputs))

    def fitted(self, outputs: Floats, weights: Floats) -> tuple[Floats, Floats]:
        some = self._calibration_rows()
        calibration = calibrate(outputs[:, some], self.values[some], weights[some])
        return calibration.slopes, calibration.probabilities(outputs)[:, :, -outputs.shape[2] :]

    def decision(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        verdicts = frequencies = calibrate(outputs, self.values, weights)
        thresholds = None
        if metric.threshold is not None and self.n_classes == 2:
            chances = frequencies.probabilities(outputs)[:, :, 1]
            thresholds = metric.threshold(self.values, chances, weights)
        # A metric of ranks has no threshold, and one of a half might never call a rare class.
        elif metric.is_balanced or metric.needs == "score":
            verdicts = calibrate(outputs, self.values, balanced_weights(self.values, weights))
        return Decision(frequencies, verdicts, None, thresholds, effective_count(weights))

    def finished(
        self, decision: Decision, outputs: Callable[[], Floats], weights: Floats, metric: Metric
    ) -> Decision:
        held_out, n_rows = decision.frequencies, effective_count(weights)
        if held_out is None or decision.verdicts is None or not 0 < decision.n_held_out < n_rows:
            return decision
        logits = outputs()
        plain = calibrate(logits, self.values, weights)
        gain = self._log_likelihood(plain, logits, weights)
        gain -= self._log_likelihood(held_out, logits, weights)
        share = plain_fit_share(gain, decision.n_held_out, n_rows, max(self.n_classes, 2))
        if share == 0:
            return decision
        verdicts = frequencies = held_out.towards(plain, share)
        if not np.array_equal(decision.verdicts.intercepts, held_out.intercepts):
            balanced = calibrate(logits, self.values, balanced_weights(self.values, weights))
            verdicts = decision.verdicts.towards(balanced, share)
        thresholds = decision.thresholds
        if thresholds is not None and not metric.threshold_is_given:
            # Held-out rows drew the line, so the same rows stay on each side of it.
            line = (special.logit(thresholds) - held_out.intercepts[:, 0]) / held_out.slopes
            thresholds = frequencies.probabilities(line[:, None, None])[:, 0, 1]
        return replace(decision, frequencies=frequencies, verdicts=verdicts, thresholds=thresholds)

    def recalibrated(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        """The intercepts are anchored at logits of zero, which later rows may be far from."""
        centre = np.median(outputs[0], axis=0)
        found = self.decision(outputs - centre, weights, metric)
        assert found.frequencies is not None and found.verdicts is not None
        return replace(
            found,
            frequencies=found.frequencies.shifted(centre),
            verdicts=found.verdicts.shifted(centre),
        )

    def _log_likelihood(self, calibration: Calibration, logits: Floats, weights: Floats) -> float:
        chances = calibration.probabilities(logits)[0, np.arange(len(self)), self.values]
        return float(np.average(np.log(np.maximum(chances, 1e-300)), weights=weights))

    def summarise(self, held_out: HeldOut, weights: Floats | None) -> HeldOutSummary:
        assert held_out.probabilities is not None and held_out.labels is not None
        tested, count = self.take(held_out.rows), self.n_classes
        weights = np.ones(len(tested)) if weights is None else weights[held_out.rows]
        confusion = np.zeros((count, count))
        np.add.at(confusion, (tested.values, held_out.labels), weights)
        happened = tested.responses
        chances = held_out.probabilities[:, -happened.shape[1] :].ravel()
        weights, happened = np.repeat(weights, happened.shape[1]), happened.ravel()
        roc = _roc(happened, chances, weights) if np.ptp(happened) else None
        return HeldOutSummary(confusion, roc, _calibration(happened, chances, weights))

    def _calibration_rows(self) -> Ints:
        """A sample with every class in proportion. With many classes, a few rows of each serve."""
        least = max(min(_CALIBRATION_ROWS_OF_RAREST, 500 // self.n_classes), 2)
        step = max(
            1,
            min(
                -(
                    -len(self)
                    * self.n_classes
                    // min(_CALIBRATION_ROWS * self.n_classes, _CALIBRATION_CELLS)
                ),
                self._rarest // least,
            ),
        )
        return np.argsort(self.values, kind="stable")[::step]

    @property
    def _rarest(self) -> int:
        counts = np.bincount(self.values)
        return int(counts[counts > 0].min())


def as_logits(scores: Floats) -> Floats:
    """Per-class scores ``(..., classes)`` in the shape of outputs."""
    return scores[..., 1:] - scores[..., :1] if scores.shape[-1] == 2 else scores


def _roc(happened: Floats, chances: Floats, weights: Floats) -> Floats:
    from sklearn.metrics import roc_curve

    curve = np.array(roc_curve(happened, chances, sample_weight=weights)[:2])
    travelled = curve.sum(axis=0)
    marks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _ROC_POINTS))
    return curve[:, np.unique(marks)]


def _calibration(happened: Floats, chances: Floats, weights: Floats) -> Floats:
    n_bins = 10 if len(chances) >= 300 else 5
    bins = np.minimum((chances * n_bins).astype(int), n_bins - 1)
    totals = np.bincount(bins, weights, n_bins)
    used = totals > 0
    means = [
        np.bincount(bins, weights * each, n_bins)[used] / totals[used]
        for each in (chances, happened)
    ]
    return np.array([*means, np.bincount(bins, minlength=n_bins)[used]])
