"""A target that is a number. A model has one output, which is its prediction."""

from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.metrics import Metric, Needs
from fewest.targets.base import HeldOut, HeldOutSummary, Target
from fewest.targets.calibration import Decision

_RESIDUAL_POINTS = 1000


@dataclass(frozen=True)
class Numbers(Target):
    task = "regression"
    plural = "numbers"
    plain_needs = "value"
    default_surrogate = "mse"
    resolution = 2e-7

    @property
    def responses(self) -> Floats:
        return self.values[:, None].astype(np.float64)

    def link(self, weights: Floats) -> Floats:
        return weights @ self.responses / weights.sum()

    def constant_output(self, weights: Floats | None) -> Floats:
        return self.constant("value", weights, 1)

    def constant(self, needs: Needs, weights: Floats | None, n_rows: int) -> Array:
        return np.full(n_rows, np.average(self.values, weights=weights))

    @classmethod
    def describe_surrogate(cls, metric: Metric) -> str:
        return cls.surrogate(metric).title

    def surrogate_losses(self, outputs: Floats, weights: Floats, metric: Metric) -> Floats:
        row_losses = self.surrogate(metric).row_losses
        assert row_losses is not None
        return row_losses(self.values, outputs[:, :, 0])

    def recalibrated(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        said, slope = outputs[0, :, 0], 1.0
        if np.ptp(said) > 0:
            centred = said - np.average(said, weights=weights)
            slope = float((weights * centred) @ self.values / (weights @ centred**2))
        left = Numbers(self.values - slope * said)
        level = left.baseline(metric, weights) if metric.wants_median else left.link(weights)
        return Decision(line=(float(level[0]), slope))

    def summarise(self, held_out: HeldOut, weights: Floats | None) -> HeldOutSummary:
        some = np.sort(np.random.default_rng(0).permutation(len(held_out.rows))[:_RESIDUAL_POINTS])
        return HeldOutSummary(residuals=np.array([held_out.predictions, held_out.target])[:, some])
