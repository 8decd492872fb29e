"""What virtual leave-one-out returns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from fewest.core.arrays import Array, Floats
from fewest.core.errors import InputError, Notice
from fewest.metrics import Needs, get_metric


@dataclass(frozen=True, repr=False)
class VirtualLeaveOneOut:
    """For each row, what the model would have said had it been fitted without that row.

    Attributes
    ----------
    method : str
        The name of the formula.
    exact : bool
        Whether refitting would give the same predictions, up to rounding.
    outputs : ndarray
        Held-out values, or decision scores: one a row for two classes, otherwise one a class.
    target : ndarray
        The true values, or codes into ``classes``.
    leverages : ndarray or None
        How strongly each row pulls its own prediction. Support vector classifiers have none.
    n_refitted : int
        How many rows the formula could not serve, and were left out for real.
    """

    method: str
    exact: bool
    outputs: Floats
    target: Array
    classes: Array | None
    weights: Floats | None
    outputs_are_logits: bool
    leverages: Floats | None
    n_refitted: int
    notices: tuple[Notice, ...]

    @property
    def predictions(self) -> Array:
        """Held-out values, or class labels as they were given."""
        return self.outputs if self.classes is None else self.classes[self.held_out("label")]

    def held_out(self, needs: Needs) -> Array:
        """The predictions as a metric needs them: ``value``, ``label``, ``score`` or ``proba``."""
        binary = self.outputs.ndim == 1
        if (needs == "value") != (self.classes is None):
            task = "regression" if self.classes is None else "classification"
            raise InputError(f"This model gives no {needs}. Use a metric for {task}.")
        if needs == "label":
            return (self.outputs > 0).astype(np.intp) if binary else self.outputs.argmax(axis=1)
        if needs == "proba" or (needs == "score" and self.outputs_are_logits and not binary):
            return self._probabilities()
        return self.outputs

    def value(self, metric: str | None = None) -> float:
        """The metric on the held-out predictions; by default ``ber`` or ``rmse``."""
        found = get_metric(metric, "regression" if self.classes is None else "classification")
        loss = found.loss(self.target, self.held_out(found.needs), self.weights)
        if np.isnan(loss):
            raise InputError(f"{found.title} is not defined on this target. Use another metric.")
        return found.value(loss)

    @property
    def evenness(self) -> float | None:
        """1 when all rows are equally influential; lower when the model bends to single rows."""
        if self.leverages is None or not self.leverages.any():
            return None
        return float(np.sqrt(self.leverages).mean() / np.sqrt(self.leverages.mean()))

    @property
    def generalized_cv(self) -> float | None:
        """For regression, the mean squared error with every leverage replaced by their mean."""
        if self.leverages is None or self.classes is not None or self.leverages.mean() >= 1:
            return None
        residuals = (self.target - self.outputs) * (1 - self.leverages)
        return float(
            np.average((residuals / (1 - self.leverages.mean())) ** 2, weights=self.weights)
        )

    def __repr__(self) -> str:
        quality = "exact" if self.exact else "approximate"
        return f"<leave-one-out of {len(self.target):,} rows by {self.method}: {quality}>"

    def _probabilities(self) -> Floats:
        if not self.outputs_are_logits:
            raise InputError(
                f"The {self.method} gives no probabilities. Use a metric such as ber or auc."
            )
        if self.outputs.ndim == 1:
            return expit(np.column_stack([-self.outputs, self.outputs]))
        return softmax(self.outputs, axis=1)
