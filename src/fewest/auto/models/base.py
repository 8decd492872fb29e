"""What a family of models is.

A family is fitted for several settings at once, because they share most of the work. Its model
gives outputs of shape ``(settings, rows, width)``. For numbers, the width is one and the output is
the prediction. For classes the outputs are evidence, larger for a likelier class: one column for
the second of two classes, or else one for each. Calibration turns them into probabilities.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewest.core.arrays import Array, Estimator, Floats, Matrix

Setting = dict[str, Any]


@dataclass(frozen=True)
class Training:
    """A prepared design, its target, and weights with a mean of one."""

    X: Matrix
    target: Array
    n_classes: int
    weights: Floats
    seed: int = 0

    @property
    def indicators(self) -> Floats:
        return np.eye(self.n_classes)[self.target]

    @property
    def responses(self) -> Floats:
        """What least squares should fit, ``(rows, width)``."""
        if self.n_classes > 2:
            return self.indicators
        return self.target[:, None].astype(np.float64)


class Family(ABC):
    """One kind of model, with a short list of settings from the simplest to the most flexible."""

    name: str
    title: str
    settings: Sequence[Setting]

    @abstractmethod
    def fit(self, training: Training, settings: Sequence[Setting]) -> Any:
        """A model, as plain data with an ``outputs`` method."""

    @abstractmethod
    def counterpart(self, n_classes: int, seed: int) -> Estimator:
        """A like scikit-learn estimator, around which a named search can run."""

    def most_columns(self, n_rows: int) -> int:
        """The largest subset that is worth its time."""
        return 200

    def refined(self, care: int) -> "Family":
        """The same family with ``care`` times the usual trees or landmarks, and like settings."""
        return self


def as_evidence(scores: Floats) -> Floats:
    """Per-class scores ``(..., classes)`` in the shape of outputs."""
    return scores[..., 1:] - scores[..., :1] if scores.shape[-1] == 2 else scores


def votes_as_evidence(shares: Floats) -> Floats:
    """The evidence in votes ``(..., width)``, softened so that a unanimous vote stays finite."""
    if shares.shape[-1] == 1:
        shares = np.concatenate([1 - shares, shares], axis=-1)
    return as_evidence(np.log(np.maximum(shares, 0) + 0.1 / shares.shape[-1]))
