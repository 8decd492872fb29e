"""What the user asked of the automatic choice."""

from dataclasses import dataclass
from typing import Any

from fewest.core.constraints import Constraints
from fewest.core.effort import EFFORTS, Effort
from fewest.core.errors import InputError, unknown
from fewest.metrics import Metric

TUNINGS = ("joint", "before", "after")
SIZE_RULES = ("auto", "best", "lean")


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
    planned_rows: int | None = None
    """The rows of the final fit. They fix the candidates and each one's largest size, so that
    outer folds run the very procedure that makes the final model."""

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

    @property
    def work(self) -> Effort:
        return EFFORTS[self.effort]
