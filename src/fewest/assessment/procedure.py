"""What the outer loop judges: a way to get from training rows to a fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from fewest.core.arrays import Array, Data
from fewest.core.errors import InputError, Notice
from fewest.data import Dataset
from fewest.metrics import Needs


@dataclass(frozen=True)
class FoldResult:
    """What one fit said of its held-out rows, in their order, and what it had chosen."""

    predictions: Array
    """In the form that the metric needs."""
    labels: Array | None = None
    """Class codes."""
    probabilities: Array | None = None
    """One column for each class, where the estimator gives them."""
    scores: Array | None = None
    """What ranks the rows: one number for two classes, and otherwise one for each class."""
    selected: tuple[int, ...] | None = None
    selection_score: float | None = None
    notices: tuple[Notice, ...] = ()
    companions: "dict[str, FoldResult]" = field(default_factory=dict)
    """The same for other models from the same rows, such as the best of each size."""

    model: str | None = None
    """The kind of model in words, where the procedure chose one."""

    @classmethod
    def of(cls, forms: Mapping[Needs, Array], needs: Needs) -> Self:
        chances, scores = (
            forms.get("proba", forms.get("chance")),
            forms.get("score", forms.get("risk")),
        )
        return cls(forms[needs], forms.get("label"), chances, scores)


class Fitted(ABC):
    @abstractmethod
    def predict(self, X: Data) -> FoldResult: ...


class Procedure(ABC):
    """All that is learned from rows, choices included. The outer loop cannot see inside it."""

    conclusion: ClassVar[type] = type(None)
    """The plain type that `conclude` returns."""

    @abstractmethod
    def planned_for(self, whole: Dataset) -> Self:
        """Fix all that depends on the table's shape, for the folds and the final fit alike."""

    @abstractmethod
    def fit(self, train: Dataset, deadline: float | None = None) -> Fitted | None:
        """None if the deadline cut the work short, which would make it another procedure."""

    def conclude(self, whole: Dataset, deadline: float | None = None) -> Any:
        """The choices on all rows, from which the final model is made."""
        return None

    @property
    def needs_conclusion(self) -> bool:
        """Whether a fold can only be fitted `after` it."""
        return False

    def after(self, conclusion: Any) -> Self:
        """The same procedure, less the work of a fit that this ``conclusion`` makes needless."""
        return self

    def validating_once(self) -> Self:
        """The procedure that makes its choices on one validation split."""
        raise InputError(
            "This estimator makes no choice, so validation rows would go unused. "
            "Give a search or a list of estimators, or use method='holdout'."
        )
