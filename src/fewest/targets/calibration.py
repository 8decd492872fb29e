"""From a model's logits to probabilities, learned from held-out rows."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import special

from fewest.core.arrays import Array, Floats, Ints
from fewest.metrics import Needs
from fewest.targets.links import Hazard, InverseLink

_INTERCEPT_PENALTY = 1.0
_CHANCE = 0.01


@dataclass(frozen=True)
class Calibration:
    """Platt scaling for each candidate: ``slope * logits + intercepts``."""

    slopes: Floats
    intercepts: Floats

    def probabilities(self, logits: Floats) -> Floats:
        """``(candidates, rows, classes)`` from logits ``(candidates, rows, width)``."""
        chances = _chances(self.slopes, self.intercepts, logits.transpose(0, 2, 1))
        if chances.shape[1] == 1:
            chances = np.concatenate([1 - chances, chances], axis=1)
        return chances.transpose(0, 2, 1)

    def shifted(self, offsets: Floats) -> Self:
        """The same calibration, for logits that are higher by these."""
        return type(self)(self.slopes, self.intercepts - self.slopes[:, None] * offsets)

    def towards(self, other: Self, share: float) -> Self:
        slopes = self.slopes + share * (other.slopes - self.slopes)
        return type(self)(slopes, self.intercepts + share * (other.intercepts - self.intercepts))


def plain_fit_share(gain: float, n_held_out: float, n_all: float, n_parameters: int) -> float:
    """How far to move a calibration from held-out rows towards that of all training rows.

    The first is unbiased but noisy. The second is as precise as a plain fit, but too sure of
    itself if the model overfits. ``gain`` is its lead in the mean log likelihood of all rows.
    Where sampling explains that lead it is taken whole, and from twice the distance not at all.
    """
    statistic = 2 * max(gain, 0) / (1 / n_held_out - 1 / n_all)
    return float(np.clip(2 - np.sqrt(statistic / special.chdtri(n_parameters, _CHANCE)), 0, 1))


def calibrate(logits: Floats, target: Ints, weights: Floats) -> Calibration:
    """Fit every candidate's calibration at once, by Newton's method."""
    n_candidates, _, width = logits.shape
    weights = weights / weights.mean()
    logits = np.ascontiguousarray(logits.transpose(0, 2, 1))
    if width > 1:
        logits = logits - logits.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(logits).mean(axis=(1, 2))) + 1e-12
    logits = logits / spread[:, None, None]
    wanted, prior = _smoothed_targets(target, weights, width)
    solution = np.tile(np.append(0.0, prior), (n_candidates, 1))
    anchor = np.append(0.01, np.full(width, _INTERCEPT_PENALTY))
    moving = np.arange(n_candidates)
    for _ in range(15):
        current = solution[moving]
        gradient, hessian = _derivatives(current, logits[moving], wanted, weights)
        gradient += anchor * (current - np.append(0.0, prior))
        step = np.linalg.solve(hessian + np.diag(anchor), gradient[:, :, None])[:, :, 0]
        solution[moving] -= step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
        moving = moving[np.abs(step).max(axis=1) > 0.05]
        if moving.size == 0:
            break
    # Evidence that points the wrong way on held-out rows is noise, and is not turned around.
    solution[solution[:, 0] <= 0] = np.append(1e-6, prior)
    return Calibration(solution[:, 0] / spread, solution[:, 1:])


def _smoothed_targets(target: Ints, weights: Floats, width: int) -> tuple[Floats, Floats]:
    """Targets just short of certainty, which keep a perfect split finite; and the prior."""
    indicators = np.eye(max(width, 2))[:, target]
    shares = (indicators @ weights + 0.01) / len(target)
    doubt = 1 / (len(target) + 2)
    wanted = (1 - doubt) * indicators + doubt * shares[:, None] / shares.sum()
    return (wanted, np.log(shares)) if width > 1 else (wanted[1:], np.diff(np.log(shares)))


def _chances(slopes: Floats, intercepts: Floats, logits: Floats) -> Floats:
    scaled = slopes[:, None, None] * logits + intercepts[:, :, None]
    if scaled.shape[1] == 1:
        return 1 / (1 + np.exp(np.minimum(-scaled, 700)))
    odds = np.exp(scaled - scaled.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _derivatives(
    solution: Floats, logits: Floats, wanted: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The log loss's gradient and Hessian in the slope, then the intercepts."""
    chances = _chances(solution[:, 0], solution[:, 1:], logits)
    errors, expected = chances - wanted, chances * logits
    tilt = expected - chances * expected.sum(axis=1, keepdims=True)
    gradient = np.column_stack([((errors * logits) @ weights).sum(axis=1), errors @ weights])
    hessian = np.empty((*solution.shape, solution.shape[1]))
    hessian[:, 0, 0] = ((tilt * logits) @ weights).sum(axis=1)
    hessian[:, 0, 1:] = hessian[:, 1:, 0] = tilt @ weights
    hessian[:, 1:, 1:] = (chances @ weights)[:, :, None] * np.eye(len(wanted))
    hessian[:, 1:, 1:] -= (chances * weights) @ chances.transpose(0, 2, 1)
    return gradient, hessian


@dataclass(frozen=True)
class Decision:
    """From a model's outputs to what users get. Numbers need nothing, and have no calibration.

    Probabilities follow the real ``frequencies``. The predicted class suits the metric or the
    user's rule: it is the likeliest under ``verdicts``, unless there are ``thresholds``.
    """

    frequencies: Calibration | None = None
    verdicts: Calibration | None = None
    inverse_link: InverseLink | None = None
    """For survival times and counts."""
    thresholds: Floats | None = None
    """For each candidate, the probability from which a row is given the second of two classes."""
    n_held_out: float = 0.0
    """The effective number of rows, or for survival of events, that it was learned from."""
    line: tuple[float, float] | None = None
    """For recalibrated numbers and counts: an intercept and a slope, applied to outputs first."""

    @property
    def link(self) -> Literal["identity", "logit", "softmax", "log_rate", "log_hazard"]:
        """The scale that outputs are on."""
        if self.inverse_link is not None:
            return "log_hazard" if isinstance(self.inverse_link, Hazard) else "log_rate"
        if self.frequencies is None:
            return "identity"
        return "logit" if self.frequencies.intercepts.shape[1] == 1 else "softmax"

    @property
    def threshold(self) -> float | None:
        """The first candidate's, where there are two classes."""
        if self.link != "logit":
            return None
        if self.thresholds is not None:
            return float(self.thresholds[0])
        return float(special.expit(-self.handicaps[0]))

    @property
    def handicaps(self) -> Floats:
        """What ``verdicts`` add to the first candidate's calibrated logits before one wins."""
        real, weighed = self.frequencies, self.verdicts
        assert real is not None and weighed is not None
        return weighed.intercepts[0] * real.slopes[0] / weighed.slopes[0] - real.intercepts[0]

    def at_threshold(self, threshold: float) -> Self:
        return replace(self, thresholds=np.array([threshold]))

    def answers(self, outputs: Floats) -> Floats:
        """The first candidate's number, rate, risk or probabilities, ``(rows, columns)``."""
        if self.frequencies is None:
            return self.predictions(outputs, "value")[0][:, None]
        return self.predictions(outputs, "proba")[0]

    def predictions(self, outputs: Floats, needs: Needs) -> Array:
        """Outputs ``(candidates, rows, width)`` in the form that a metric needs."""
        if self.line is not None:
            outputs = self.line[0] + self.line[1] * outputs
        if self.inverse_link is not None:
            return self.inverse_link.predictions(outputs, needs)
        if self.frequencies is None or self.verdicts is None:
            return outputs[:, :, 0]
        if needs == "label" and self.thresholds is None:
            return self.verdicts.probabilities(outputs).argmax(axis=2)
        proba = self.frequencies.probabilities(outputs)
        if needs == "label" and self.thresholds is not None:
            return (proba[:, :, 1] >= self.thresholds[:, None]).astype(np.intp)
        return proba[:, :, 1] if needs == "score" and proba.shape[2] == 2 else proba
