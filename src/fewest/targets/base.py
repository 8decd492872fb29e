"""What a kind of target is: all that the rest of fewest asks about what is being predicted.

Built-in models give *outputs* of shape ``(candidates, rows, width)``. A `Decision`, learned from
held-out outputs, turns them into *predictions* in the form that a metric needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.metrics import METRICS, Metric, Needs, Task
from fewest.targets.calibration import Decision
from fewest.targets.risk_groups import RiskGroup

Derivatives = Callable[[Floats, Ints], Floats]
"""From all rows' outputs, for some of the rows: their pulls on each output, then curvatures."""


@dataclass(frozen=True)
class HeldOut:
    """The first held-out prediction of each row that was tested. Classes are codes from zero."""

    rows: Array
    target: Array
    predictions: Array
    """In the form that the metric needs; for a numeric target, the predicted values."""
    labels: Array | None = None
    probabilities: Array | None = None
    scores: Array | None = None


@dataclass(frozen=True)
class HeldOutSummary:
    confusion: Floats | None = None
    """The weight of the rows of each true class (down) given each prediction (across)."""
    roc: Floats | None = None
    """False and true positive rates. With several classes, all one-against-rest calls pooled."""
    calibration: Floats | None = None
    """For each bin: the mean probability, the observed share, and the number of cases."""
    residuals: Floats | None = None
    """Predictions and true values, for a sample of the rows."""
    rates: Floats | None = None
    """For each group of rows with like predictions: its predicted and its observed rate."""
    risk_groups: tuple[RiskGroup, ...] = ()
    """Thirds of the rows, from the lowest predicted chance of the event to the highest."""
    chances: Floats | None = None
    """For each bin: the mean chance by the horizon, the observed share, and its interval."""


@dataclass(frozen=True)
class Target(ABC):
    """One value for each row. Nothing is checked here, so that making one costs nothing."""

    values: Array

    task: ClassVar[Task]
    plural: ClassVar[str]
    """What messages call targets of this kind."""
    singular: ClassVar[str] = "a number"
    """What they call one such target, unless it has classes."""
    plain_needs: ClassVar[Needs]
    """The form of a prediction that is comparable with ``values``."""
    forms: ClassVar[tuple[Needs, ...]] = ()
    """The forms of held-out predictions that `summarise` reads, besides the metric's own."""
    default_surrogate: ClassVar[str]
    resolution: ClassVar[float]
    """The share of the loss without columns below which a surrogate loss is as good as zero."""
    has_weak_signals: ClassVar[bool] = False
    """Whether most of the loss stays whatever the columns, so that only their gain is a measure."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | slice) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def y(self) -> Array:
        """The target as the user gave it."""
        return self.values

    @property
    def classes(self) -> Array | None:
        return None

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    def present(self) -> Self:
        """The same target, less any class that these rows lack."""
        return self

    def parts(self) -> "list[Target]":
        """The target as plain numbers or classes, its main part first. The audit looks at these."""
        return [self]

    def estimator_weights(self, weights: Floats | None) -> Floats | None:
        """The weights with which a user's estimator is fitted to `y`."""
        return weights

    def beside(self, predictions: Array) -> dict[str, Array]:
        """The true values and these plain predictions as columns, both in the user's terms."""
        return {"true": self.y, "prediction": predictions}

    # Splitting the rows.

    @property
    def strata(self) -> Ints | None:
        """Codes that every split keeps in proportion."""
        return None

    def worth(self) -> float:
        """How many rows of an even target would be as informative."""
        return len(self)

    @property
    def effective_share(self) -> float:
        """The share of the rows that count in deciding which models to try, on how many rows."""
        return 1.0

    def most_columns(self) -> float:
        """How many columns the automatic size rule may take, beyond those that are kept."""
        return np.inf

    def check_assessable(self, groups: Ints | None) -> None:
        """Refuse a target that cannot be both learned and tested."""
        return

    def check_learnable(self) -> None:
        """Refuse the training rows of a split if nothing can be learned from them."""
        return

    # Fitting.

    @property
    @abstractmethod
    def responses(self) -> Floats:
        """What least squares and the rankers see, ``(rows, width)``."""

    def working(self, weights: Floats) -> tuple[Floats, Floats]:
        """Responses and weights with which least squares stands in for this kind's own fit."""
        return self.responses, weights

    @property
    def neutral(self) -> float:
        """The fitted response that stands for an output of zero."""
        return 0.0

    @abstractmethod
    def link(self, weights: Floats) -> Floats:
        """The output ``(width,)`` of the best constant, on the scale that boosting adds on."""

    def expected(self, outputs: Floats) -> tuple[Floats, Floats]:
        """The responses that such outputs predict, and the curvature of the likelihood there."""
        return outputs, np.ones_like(outputs)

    def derivatives(self, weights: Floats) -> Derivatives:
        """What each round of boosting fits its tree to."""
        responses = self.responses

        def at(outputs: Floats, rows: Ints) -> Floats:
            guess, curvature = self.expected(outputs.take(rows, axis=0))
            own, pulls = weights.take(rows)[:, None], responses.take(rows, axis=0) - guess
            return np.concatenate([own * pulls, own * curvature], axis=1)

        return at

    @abstractmethod
    def constant_output(self, weights: Floats | None) -> Floats:
        """The output ``(width,)`` of a model with no columns."""

    @abstractmethod
    def constant(self, needs: Needs, weights: Floats | None, n_rows: int) -> Array:
        """What a model with no columns predicts for ``n_rows`` new rows."""

    def baseline(self, metric: Metric, weights: Floats) -> Array:
        """The one prediction without columns that suits ``metric`` best."""
        weights = weights if weights.any() else np.ones(len(self))
        own = metric.best_constant and metric.best_constant(self.values, weights)
        return self.constant(metric.needs, weights, 1) if own is None else own

    # Comparing candidates by their held-out outputs.

    @classmethod
    def surrogate(cls, metric: Metric) -> Metric:
        """The smooth loss of one row at a time by which candidates are compared."""
        return METRICS[metric.surrogate or cls.default_surrogate]

    @classmethod
    @abstractmethod
    def describe_surrogate(cls, metric: Metric) -> str:
        """The surrogate in words, for the methods paragraph."""

    @abstractmethod
    def surrogate_losses(self, outputs: Floats, weights: Floats, metric: Metric) -> Floats:
        """Its losses ``(candidates, rows)``."""

    def fitted(self, outputs: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The slope that calibrates each candidate, and its guesses of the `working` responses."""
        return np.ones(len(outputs)), outputs

    def decision(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        """Learn from held-out outputs: a model is too sure of the rows that it was fitted on."""
        return Decision()

    def finished(
        self, decision: Decision, outputs: Callable[[], Floats], weights: Floats, metric: Metric
    ) -> Decision:
        """A ``decision`` from some held-out rows, completed with all of these training rows.

        ``outputs`` gives the final model's for them, and is called only where they are needed.
        """
        return decision

    def recalibrated(self, outputs: Floats, weights: Floats, metric: Metric) -> Decision:
        """A new intercept and slope for a model that gave these later rows such ``outputs``."""
        return self.decision(outputs, weights, metric)

    @abstractmethod
    def summarise(self, held_out: HeldOut, weights: Floats | None) -> HeldOutSummary:
        """What the pictures need of the outer folds' predictions."""
