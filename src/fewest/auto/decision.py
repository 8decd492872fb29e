"""From a model's outputs to what users get: numbers, probabilities and classes."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.calibration import Calibration, calibrate
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Array, Floats
from fewest.core.metrics import METRICS, Needs, balanced_weights


@dataclass(frozen=True)
class Decision:
    """Probabilities follow the real frequencies, while the predicted class suits the metric."""

    frequencies: Calibration | None = None
    verdicts: Calibration | None = None

    def predictions(self, outputs: Floats, needs: Needs) -> Array:
        """Outputs ``(candidates, rows, width)`` in the form that a metric needs."""
        if self.frequencies is None or self.verdicts is None:
            return outputs[:, :, 0]
        if needs == "label":
            return self.verdicts.probabilities(outputs).argmax(axis=2)
        proba = self.frequencies.probabilities(outputs)
        return proba[:, :, 1] if needs == "score" and proba.shape[2] == 2 else proba


def learn_decision(
    outputs: Floats, target: Array, weights: Floats, recipe: Recipe, n_classes: int
) -> Decision:
    """Learn from held-out ``outputs``: a model is too sure of the rows that it was fitted on."""
    if not n_classes:
        return Decision()
    frequencies = calibrate(outputs, target, weights)
    if recipe.balanced:
        return Decision(frequencies, calibrate(outputs, target, balanced_weights(target, weights)))
    if recipe.metric.name == "f1" and n_classes == 2:
        return Decision(frequencies, _for_f1(frequencies, outputs, target, weights))
    return Decision(frequencies, frequencies)


def _for_f1(
    frequencies: Calibration, outputs: Floats, target: Array, weights: Floats
) -> Calibration:
    """On calibrated probabilities, the best threshold is half of the best F1 that they reach."""
    chances = frequencies.probabilities(outputs)[:, :, 1]
    trials = np.geomspace(0.005, 0.5, 20)
    losses = [
        METRICS["f1"].losses(target, (chances > each).astype(int), weights) for each in trials
    ]
    thresholds = np.maximum((1 - np.min(losses, axis=0)) / 2, 1e-3)[:, None]
    return Calibration(frequencies.slopes, frequencies.intercepts + np.log(1 / thresholds - 1))
