"""A fitted model with all that it needs to predict, and its description. Both are saved."""

from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Array, Floats, Ints, Matrix
from fewest.metrics import Needs
from fewest.models.preparation import Preparation
from fewest.models.registry import AnyModel
from fewest.targets import Decision

_BLOCK_ROWS = 100_000


@dataclass(frozen=True)
class Predictor:
    """Predicts from the chosen columns alone, given in the order of ``columns``."""

    columns: Ints
    preparation: Preparation
    model: AnyModel
    decision: Decision

    def outputs(self, X: Matrix) -> Floats:
        starts = range(0, max(X.shape[0], 1), _BLOCK_ROWS)
        designs = (self.preparation.apply(X[start : start + _BLOCK_ROWS]) for start in starts)
        return np.concatenate([self.model.outputs(design) for design in designs], axis=1)

    def predictions(self, X: Matrix, needs: Needs) -> Array:
        return self.decision.predictions(self.outputs(X), needs)[0]


@dataclass(frozen=True)
class ModelSummary:
    name: str
    title: str
    setting: dict[str, str]
    preparation: str
    selection: str

    def __str__(self) -> str:
        setting = ", ".join(f"{name} {value}" for name, value in self.setting.items())
        return f"{self.title} ({setting})" if setting else self.title


GUIDED = "forward search guided by a model of all columns"
NO_MODEL = ModelSummary("constant", "a constant guess", {}, "no columns", "no columns helped")
