"""What a metric is: its loss, and every fact by which the rest of fewest treats it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.metrics.influence import of_mean
from fewest.metrics.losses import Mean

Task = Literal["classification", "regression", "survival", "counts"]
Needs = Literal["value", "label", "score", "proba", "risk", "chance", "rate"]
_TASKS: dict[Needs, Task] = {
    "value": "regression",
    "risk": "survival",
    "chance": "survival",
    "rate": "counts",
}
RowLosses = Callable[[Array, Array], Floats]


@dataclass(frozen=True)
class Metric:
    """Inside fewest a metric is a loss; a ``gain`` is shown as one minus its loss."""

    name: str
    title: str
    needs: Needs
    function: Callable[[Array, Array, Floats], Floats]
    """Target, predictions and weights give one loss a candidate: NaN where it is undefined."""
    row_losses: RowLosses | None = None
    """For a metric that is the weighted mean of one loss a row: those losses."""
    gain: bool = False

    # How it is shown.
    meaning: str = ""
    """One sentence for a reader who does not know the metric."""
    unit: Literal["percent", "fraction", "target"] = "fraction"

    # How models are fitted and compared for it.
    is_balanced: bool = False
    """Whether each class counts equally, however rare."""
    surrogate: str | None = None
    """The smooth metric that compares candidates in its place; by default the target's."""
    best_constant: Callable[[Array, Floats], Array | None] | None = None
    """The best guess without columns, where that is not the mean or the commonest class."""
    threshold: Callable[[Array, Floats, Floats], Floats] | None = None
    """From two classes, each candidate's probabilities and weights: where to call a positive."""
    threshold_is_given: bool = False
    """The threshold is a probability that the user set, whatever the rows say."""
    power: int = 1
    """The loss to this power is a mean over the rows, as the square of an RMSE is."""
    is_relative: bool = False
    """Whether the loss is divided by the target's spread."""

    # How its interval is made.
    interval: Literal["binomial", "per_class", "f1", "pairs", "rate", "log", "normal"] = "log"
    """A rule of `fewest.stats.intervals`."""
    influence: Callable[[Array, Array, Floats], Floats] | None = None
    """Each row's influence on a loss that has no ``row_losses``."""
    ceiling: float = np.inf
    """The largest loss with two classes. With more, it is twice that."""
    cost_of_mistake: float = 0.0
    """What a confident mistake costs. A sample may hold none, although the model makes them."""
    sturdier: str | None = None
    """What to advise where a few rows carry much of the loss."""

    own: Any = None
    """For a user's own metric: its `fewest.metrics.own.OwnMetric`."""
    obstacle: Callable[[Array], str | None] | None = None
    """Why the rows of a target cannot give the metric, with the remedy; None if they can."""
    worth: Callable[[Array], float] | None = None
    """For a rate that is not one of classes: the most independent trials that a row is worth."""

    @classmethod
    def mean_of(cls, name: str, title: str, needs: Needs, rows: RowLosses, **facts: Any) -> Self:
        """The metric that is the weighted mean of one loss a row."""
        return cls(name, title, needs, Mean(rows), rows, **facts)

    @property
    def task(self) -> Task:
        return _TASKS.get(self.needs, "classification")

    @property
    def ranks_rows(self) -> bool:
        """Whether only the order of the predictions counts."""
        return self.needs in ("score", "risk")

    @property
    def counts_errors(self) -> bool:
        return self.interval == "binomial"

    @property
    def compares_pairs(self) -> bool:
        return self.interval == "pairs"

    @property
    def wants_median(self) -> bool:
        return self.surrogate == "mae"

    @property
    def is_squared_error(self) -> bool:
        return self.surrogate == "mse"

    def losses(self, target: Array, predictions: Array, weights: Floats | None = None) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.function(
                target, predictions, np.ones(len(target)) if weights is None else weights
            )

    def loss(self, target: Array, predictions: Array, weights: Floats | None = None) -> float:
        """The loss of one model, whose predictions have no candidate axis."""
        return float(self.losses(target, predictions[None], weights)[0])

    def about(self, positions: Array) -> Self:
        """The metric for some of its rows. Only a user's own may care which they are."""
        loss: Any = self.function
        if self.own is None or loss.call.rows is None:
            return self
        return self.own.calling(loss.call.about(positions))

    def influences(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        """One influence for each row. Weights must be above zero."""
        if self.row_losses is not None:
            return of_mean(self.row_losses(target, predictions[None])[0], weights)
        assert self.influence is not None, "a metric gives its row losses, or their influence"
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.influence(target, predictions, weights)

    @property
    def sign(self) -> int:
        """What multiplies a figure so that lower is better."""
        return -1 if self.gain else 1

    def value(self, loss: float) -> float:
        """The figure that users know: 0.9 for an AUC whose loss is 0.1."""
        return 1 - loss if self.gain else loss

    def score(self, loss: Floats) -> Floats:
        """The figure with scikit-learn's sign, where larger is better."""
        return 1 - loss if self.gain else -loss

    def is_defined_on(self, target: Array, n_classes: int) -> bool:
        """Whether these rows alone can give the metric its usual meaning."""
        if self.row_losses is not None:
            return True
        if self.obstacle is not None:
            return self.obstacle(target) is None
        if self.task == "classification":
            return len(np.unique(target)) == n_classes
        return len(target) > 1 and (not self.is_relative or np.ptp(target) > 0)
