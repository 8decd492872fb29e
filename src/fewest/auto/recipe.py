"""What the user asked of the automatic choice, and how much work each effort allows."""

from dataclasses import dataclass
from typing import Any

from fewest.core.errors import InputError, unknown
from fewest.core.menu import Menu
from fewest.core.metrics import Metric


@dataclass(frozen=True)
class Effort:
    """Amounts of work. They depend on nothing but the data's shape, so a seed gives one answer."""

    folds: int
    most_rows: int
    """Candidates are compared on a sample of at most so many rows."""
    enough_held_out: int
    """No further fold is run once so many rows have been held out."""
    repeat_below: int
    """With fewer rows than this, the folds are drawn twice."""
    finalists: int
    """How many pipelines go on from a few sizes to all of them."""
    rounds: int
    """The length of boosting; a forest has a quarter as many trees."""
    landmarks: int
    """Kernel ridge is exact on up to twice as many rows."""
    care: int
    """The winner is fitted only once, so it can afford so many times the trees or landmarks."""


EFFORTS = {
    "quick": Effort(3, 6_000, 1_500, 0, 1, 100, 175, 1),
    "normal": Effort(5, 20_000, 6_000, 0, 3, 200, 350, 3),
    "thorough": Effort(5, 100_000, 40_000, 1_000, 6, 600, 500, 4),
}
TUNINGS = ("joint", "before", "after")
SIZE_RULES = ("auto", "best", "lean")


@dataclass(frozen=True)
class Recipe:
    """Everything that defines the procedure, apart from the rows that it is run on."""

    metric: Metric
    menu: Menu
    models: Any = None
    search: Any = None
    tune: str = "joint"
    size_rule: str = "auto"
    effort: str = "normal"
    seed: int = 0
    max_evaluations: int | None = None
    planned_rows: int | None = None
    """The rows for which to pick candidates, so that outer folds meet those of the final choice."""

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

    @property
    def balanced(self) -> bool:
        """Whether each class counts equally, however rare."""
        return self.metric.name in ("ber", "balanced_accuracy")
