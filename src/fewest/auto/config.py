"""What the user asked of the automatic choice."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.checks import check_count
from fewest.core.constraints import Constraints
from fewest.core.effort import EFFORTS, Effort
from fewest.core.errors import InputError, unknown
from fewest.metrics import Metric
from fewest.search.counting import largest_size

TUNINGS = ("joint", "before", "after")
SIZE_RULES = ("auto", "best", "lean")
FEW = 30
"""A list that can be read. Columns are sought one by one up to here."""

_TOLERANCE, _TOLERANCE_UNDER_A_CAP = 0.05, 0.005
_FINE = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, FEW)
"""The numbers of columns, beyond the kept ones, among which the size rule picks."""
_LONG = (50, 100, 200, 500, 1000, 2000, 5000)
_USUAL = (1, 2, 3, 5, 10, 20, 50, 200, 1000, 5000)
_ADDED, _STEPS = 3, 6
"""So many sizes follow the kept columns one by one, and so many do below the chosen size."""


class Point(NamedTuple):
    """A place on the curve. Its size counts kept units and covariates, and a bundle as one."""

    size: int
    budget: float | None = None
    """For a kit: the best panel that this much buys, whose size is then only a guide."""
    is_shipped: bool = False
    """Whether the covariates are left out of its model."""


@dataclass(frozen=True)
class Config:
    """Everything that defines the procedure, apart from the rows that it is run on."""

    metric: Metric
    constraints: Constraints
    models: Any = None
    search: Any = None
    tune: str = "joint"
    size_rule: str = "auto"
    effort: str = "normal"
    seed: int = 0
    max_evaluations: int | None = None
    sizes: tuple[int, ...] | None = None
    """The sizes that get a model of their own besides the chosen one. By default, a short grid."""
    tolerance: float | None = None
    covariates: tuple[int, ...] = ()
    """Kept units that columns must add to, but that a shipped model does not use."""

    def __post_init__(self) -> None:
        for kind, name, choices in (
            ("effort", self.effort, EFFORTS),
            ("way to tune", self.tune, TUNINGS),
            ("size rule", self.size_rule, SIZE_RULES),
        ):
            if name not in tuple(choices):
                raise unknown(kind, name, choices)
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}. Use a whole number of zero or more.")
        if self.max_evaluations is not None and self.max_evaluations < 1:
            raise InputError(f"max_evaluations is {self.max_evaluations}. Allow at least one.")
        for size in self.sizes or ():
            check_count("A size", size, least=max(self.n_kept - len(self.covariates), 1))
        if self.tolerance is not None:
            if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
                raise InputError(
                    f"The tolerance is {self.tolerance!r}. Give a share from 0 to below 1, "
                    "such as 0.05 for 5%."
                )
            if self.size_rule != "auto":
                raise InputError(f"--size-rule {self.size_rule} has no tolerance. Leave one out.")

    @property
    def n_kept(self) -> int:
        return len(self.constraints.space.kept)

    def columns(self, units: Ints) -> Ints:
        """The units' columns, in the order of the units."""
        return self.constraints.units.take(units).members

    @cached_property
    def largest(self) -> int:
        """The most units that the constraints allow."""
        return largest_size(self.constraints.space)

    @property
    def candidate_sizes(self) -> list[int]:
        """Those that the size rule may pick."""
        return self._within([*(self.n_kept + count for count in _FINE), *_LONG])

    def shown_sizes(self, chosen: int) -> list[int]:
        """The sizes that get a model and an estimate."""
        if self.sizes is not None:
            return sorted(
                {chosen, *(min(size + len(self.covariates), self.largest) for size in self.sizes)}
            )
        steps = max(_ADDED, min(chosen - self.n_kept, _STEPS))
        usual = (size + len(self.covariates) for size in _USUAL)
        return sorted({chosen, *self._within([*usual, *range(self.n_kept + steps + 1)])})

    @property
    def rough_sizes(self) -> list[int]:
        """A short grid of sizes, most of which are shown anyway."""
        usual = (size + len(self.covariates) for size in _USUAL)
        return self._within([*usual, *range(self.n_kept + _ADDED + 1), self.n_kept + FEW])

    @property
    def has_kits(self) -> bool:
        """With prices and no budget, the curve also has the best panels that less money buys."""
        space = self.constraints.space
        if space.costs is None or space.budget is not None or self.sizes is not None:
            return False
        return (
            self.max_evaluations is None and len(np.unique(np.delete(space.costs, space.kept))) > 1
        )

    def _within(self, sizes: list[int]) -> list[int]:
        most = max(self.largest / 1.2, self.n_kept + 20)  # Nearly all columns add nothing to all.
        usual = (min(size, self.largest) for size in sizes if self.n_kept <= size <= most)
        return sorted({self.n_kept, *usual, self.largest} - {0})

    @property
    def rule(self) -> str:
        """The size rule. A cap is the user's own trade-off, so little is given up below it."""
        is_capped = self.largest < self.constraints.space.n_units
        return "capped" if self.size_rule == "auto" and is_capped else self.size_rule

    @property
    def share_given_up(self) -> float:
        if self.tolerance is not None:
            return float(self.tolerance)
        return _TOLERANCE_UNDER_A_CAP if self.rule == "capped" else _TOLERANCE

    @property
    def work(self) -> Effort:
        return EFFORTS[self.effort]
