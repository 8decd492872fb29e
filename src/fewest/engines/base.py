"""What an engine is: one model's mathematics, for all candidates of a batch at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from fewest.core.arrays import Array, Estimator, Floats, Ints
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.numerical_guards import vouched_losses
from fewest.engines.steps import FoldViews
from fewest.metrics import Metric

State = TypeVar("State")


class Engine(ABC, Generic[State]):
    """Reproduces the held-out losses that refitting an estimator would give.

    A state holds what the engine knows about one subset in every fold, and is never changed once
    made. A NaN loss means "I cannot vouch for this candidate", and the evaluator refits it. The
    empty subset is a valid base, but is never itself scored.
    """

    name: ClassVar[str]
    estimators: ClassVar[tuple[type, ...]]
    """The exact classes reproduced; a subclass may behave differently, so it is refitted."""
    gains_from_threads: ClassVar[bool] = False
    """Whether the candidates of one batch may be scored on several threads, and it pays."""
    threads = 1
    """How many threads an engine that divides a batch in a way of its own may use."""

    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        assert isinstance(problem.metric, Metric), "a scorer needs a fitted estimator"
        self.metric = problem.metric
        self.estimator = estimator
        self.problem = problem
        self.views = views

    @classmethod
    def reproduces(cls, estimator: Estimator) -> bool:
        return type(estimator) in cls.estimators

    @classmethod
    @abstractmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        """Why this engine cannot reproduce ``estimator`` on ``problem``, or None if it can."""

    @abstractmethod
    def build(self, subset: Subset) -> State:
        """The state of ``subset``, from nothing."""

    def add(self, state: State, unit: int) -> State | None:
        """The state with one more unit, or None where building anew is as cheap or safer."""
        return None

    def remove(self, state: State, unit: int) -> State | None:
        """The state with one unit fewer, or None where building anew is as cheap or safer."""
        return None

    @abstractmethod
    def state_bytes(self, state: State) -> int:
        """The memory that keeping ``state`` costs."""

    def batch_size(self) -> int:
        """How many candidates to take at once, so that their predictions stay small."""
        cells = len(self.problem.folds.held_out) * max(self.problem.n_classes, 1)
        return max(1, 2**22 // cells)

    @abstractmethod
    def losses(self, state: State) -> Floats:
        """The losses ``(1, n_scores)`` of the state's own subset."""

    @abstractmethod
    def addition_losses(self, state: State, units: Ints) -> Floats:
        """The losses ``(units, n_scores)`` with each of ``units`` added in turn."""

    @abstractmethod
    def removal_losses(self, state: State, units: Ints) -> Floats:
        """The losses ``(units, n_scores)`` with each of ``units`` removed in turn."""

    def subset_losses(self, subsets: Sequence[Subset]) -> Floats | None:
        """Losses of unrelated subsets, or None where there is no quicker way than a state each."""
        return None


class PredictingEngine(Engine[State]):
    """An engine that only predicts, and leaves the losses to the metric.

    Predictions are for the rows ``problem.folds.held_out``, in the form that ``metric.needs``.
    A doubtful one is marked as `fewest.engines.numerical_guards` describes.
    """

    @abstractmethod
    def predict(self, state: State) -> Array:
        """Predictions of the state's own subset, as a batch of one."""

    @abstractmethod
    def predict_additions(self, state: State, units: Ints) -> Array:
        """Predictions with each of ``units`` added in turn."""

    @abstractmethod
    def predict_removals(self, state: State, units: Ints) -> Array:
        """Predictions with each of ``units`` removed in turn."""

    def losses(self, state: State) -> Floats:
        return vouched_losses(self.problem, self.predict(state))

    def addition_losses(self, state: State, units: Ints) -> Floats:
        return vouched_losses(self.problem, self.predict_additions(state, units))

    def removal_losses(self, state: State, units: Ints) -> Floats:
        return vouched_losses(self.problem, self.predict_removals(state, units))
