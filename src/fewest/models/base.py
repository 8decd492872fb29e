"""What a family of models is.

A family is fitted for several settings at once, because they share most of the work. Its model
gives outputs of shape ``(settings, rows, width)``, whose meaning is the target's to say.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np

from fewest.core.arrays import Array, Estimator, Floats, Ints, Matrix
from fewest.core.effort import Effort
from fewest.core.errors import Notice
from fewest.core.rows import Rows
from fewest.core.units import Units
from fewest.metrics import Task
from fewest.models.preparation import Style
from fewest.targets import Decision, Target, as_logits

Setting = dict[str, Any]


MANY_COLUMNS = 30
"""From here on, many weak columns can beat a few strong ones."""
ROWS_FOR_CURVES = 100
"""With fewer rows, flexible models win the comparison mostly by luck."""
_ROWS_FOR_A_KERNEL, _ROWS_FOR_ANY_WIDTH = 40, 1000


@dataclass(frozen=True)
class Training:
    """A prepared design, its target, and weights with a mean of one."""

    X: Matrix
    response: Target
    weights: Floats
    seed: int = 0
    rows: Rows = field(default_factory=Rows)
    directions: Ints | None = None
    """The `Direction` of each column of ``X``: its part of `Preparation.directions`."""
    growth: float = 1.0
    """How many times these rows the final model gets. A penalty must shrink both fits alike, or
    the calibration from one would not suit the other."""

    @property
    def target(self) -> Array:
        return self.response.values

    @property
    def n_classes(self) -> int:
        return self.response.n_classes

    @property
    def signs(self) -> Ints | None:
        """The directions, if any of them binds."""
        return self.directions if self.directions is not None and self.directions.any() else None

    @cached_property
    def responses(self) -> Floats:
        return self.response.responses

    @cached_property
    def with_intercept(self) -> Floats:
        """A dense design, and then a column of ones."""
        return np.column_stack([self.X, np.ones(len(self.weights))])


@dataclass(frozen=True)
class TableShape:
    """What decides which pipelines are offered for a table."""

    rows: int
    task: Task
    n_classes: int
    sparse: bool
    counts: bool
    skewed: bool
    has_many_levels: bool
    """Whether some category has more levels than get a column each. Only trees see the rest."""
    units: int = 0
    is_directed: bool = False

    @property
    def can_curve(self) -> bool:
        """Whether the rows suffice to seek columns for their curves and interactions."""
        return self.rows >= min(max(_ROWS_FOR_A_KERNEL, self.units / 2), _ROWS_FOR_ANY_WIDTH)

    @property
    def plain(self) -> Style:
        return "scaled" if self.sparse else "standard"

    @property
    def smooth(self) -> Style:
        return "root" if self.skewed else self.plain

    @property
    def styles(self) -> list[Style]:
        return list(dict.fromkeys([self.plain, self.smooth]))

    @property
    def has_rows(self) -> bool:
        return self.rows >= ROWS_FOR_CURVES


@dataclass(frozen=True)
class Pipeline:
    """A preparation and a family of models."""

    style: Style
    family: "Family"
    least: int = 0
    most: float = np.inf
    """The fewest and the most columns at which it is worth trying."""

    @property
    def settings(self) -> Sequence[Setting]:
        return self.family.settings


Offers = Iterator[tuple[Pipeline, bool]]
"""The pipelines that suit a table, each with whether it runs without being named."""


class Model(Protocol):
    def outputs(self, X: Matrix) -> Floats: ...


class Family(ABC):
    """One kind of model, with a short list of settings from the simplest to the most flexible."""

    name: str
    title: str
    settings: Sequence[Setting]
    model: ClassVar[type[Model]]
    """What `fit` returns: a tagged ``msgspec.Struct`` of plain data, which is saved as it is."""
    notices: tuple[Notice, ...] = ()
    is_least_squares: ClassVar[bool] = True
    """Whether a number is fitted by weighted squared error, and so by a median if reweighted."""
    obeys_directions = False
    """Whether its outputs run the way that `Training.directions` says."""
    is_linear: ClassVar[bool] = False
    """Whether it is a weighted sum of the columns, so that they need not be sought for curves."""
    fits_indicators: ClassVar[bool] = False
    """Whether its outputs for classes are on the scale of probabilities, and not of logits."""
    aliases: ClassVar[tuple[str, ...]] = ()
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")

    @classmethod
    @abstractmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        """This family's part of the portfolio."""

    @classmethod
    def check_suits(cls, target: Target) -> None:
        """Refuse a target that is of one of the ``tasks``, and still beyond this family."""
        return

    @abstractmethod
    def fit(self, training: Training, settings: Sequence[Setting]) -> Model: ...

    @property
    def has_own_path(self) -> bool:
        return type(self).own_path is not Family.own_path

    def own_path(
        self, training: Training, pieces: Units, kept: Sequence[int], most: int
    ) -> Ints | None:
        """Up to ``most`` units in the order that suits this model, the ``kept`` first.

        ``pieces`` says which columns of the design belong to each unit. None where the family has
        no search of its own.
        """
        return None

    def finished(self, model: Model, decision: Decision) -> Model:
        """A final model as users get it, given its ``decision``. Its outputs barely move."""
        return model

    def members(self, size: int, n_rows: int) -> "Sequence[Family]":
        """The families that are tuned one by one, and then averaged, to make a model of a size."""
        return (self,)

    def as_estimator(self, seed: int) -> Estimator | None:
        """A scikit-learn estimator that is this very model, so that a search can use its engine."""
        return None

    def most_columns(self, n_rows: int) -> int:
        """The largest subset that is worth its time."""
        return 200

    def refined(self, refit_factor: int) -> "Family":
        """The same family and like settings, with so many times the trees or landmarks."""
        return self


def votes_as_logits(shares: Floats) -> Floats:
    """The logits in votes ``(..., width)``, softened so that a unanimous vote stays finite."""
    if shares.shape[-1] == 1:
        shares = np.concatenate([1 - shares, shares], axis=-1)
    return as_logits(np.log(np.maximum(shares, 0) + 0.1 / shares.shape[-1]))
