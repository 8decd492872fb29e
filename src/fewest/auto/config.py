"""What the user asked of the automatic choice."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewest.core.checks import check_count
from fewest.core.constraints import Constraints
from fewest.core.effort import EFFORTS, Effort
from fewest.core.errors import InputError, unknown
from fewest.metrics import Metric
from fewest.search.counting import largest_size

TUNINGS = ("joint", "before", "after")
SIZE_RULES = ("auto", "best", "lean")
_GRID = (1, 2, 3, 5, 10, 20, 50, 200, 1000, 5000)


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
    """The sizes that get a model of their own. By default, a short grid."""
    planned_rows: int | None = None
    """The rows of the final fit. They fix the candidates and each one's largest size, so that
    outer folds run the very procedure that makes the final model."""

    planned_share: float | None = None
    """Likewise, the whole target's `telling_share`."""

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
            check_count("A size", size, least=max(len(self.constraints.space.kept), 1))

    @cached_property
    def largest(self) -> int:
        """The most units that the constraints allow."""
        return largest_size(self.constraints.space)

    @cached_property
    def grid(self) -> list[int]:
        """The sizes of the curve. A size counts the kept units, and a bundle as one."""
        least = max(len(self.constraints.space.kept), 1)
        most = max(self.largest / 1.2, 20)  # A long list of nearly all columns adds nothing.
        usual = [size for size in _GRID if least < size <= most]
        wanted = [least, *usual, self.largest] if self.sizes is None else self.sizes
        return sorted({min(size, self.largest) for size in wanted} - {0})

    @property
    def rule(self) -> str:
        """The size rule. A cap is the user's own trade-off, so no error is given up below it."""
        space = self.constraints.space
        return (
            "capped"
            if self.size_rule == "auto" and self.largest < space.n_units
            else self.size_rule
        )

    @property
    def work(self) -> Effort:
        return EFFORTS[self.effort]
