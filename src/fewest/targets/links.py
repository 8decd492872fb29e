"""From the logarithm of a rate to what users get, as plain data that is saved with the model."""

import msgspec
import numpy as np

from fewest.core.arrays import Floats
from fewest.metrics import Needs

LARGEST_LOG = 100.0
"""A row far outside the training range still gets a rate that is finite and above zero."""


def bounded_exp(scores: Floats) -> Floats:
    return np.exp(np.clip(scores, -LARGEST_LOG, LARGEST_LOG))


class LogRate(msgspec.Struct, frozen=True, tag="rate"):
    def predictions(self, outputs: Floats, needs: Needs) -> Floats:
        return bounded_exp(outputs[:, :, 0])


class Hazard(msgspec.Struct, frozen=True, tag="hazard"):
    """For each candidate: risk = slope * output, and H(t) = baseline(t) exp(risk)."""

    slopes: Floats
    times: Floats
    baselines: Floats
    """``(candidates, 1 + times)``: the cumulative hazard before any of the times, then at each."""
    horizon: float

    @property
    def heading(self) -> str:
        """What a table of predictions calls the chance."""
        return f"probability_by_{self.horizon:g}"

    def baseline(self, horizon: float) -> Floats:
        return self.baselines[:, self.times.searchsorted(horizon, "right")]

    def predictions(self, outputs: Floats, needs: Needs) -> Floats:
        risks = self.slopes[:, None] * outputs[:, :, 0]
        if needs != "chance":
            return risks
        return -np.expm1(-self.baseline(self.horizon)[:, None] * bounded_exp(risks))


InverseLink = LogRate | Hazard
