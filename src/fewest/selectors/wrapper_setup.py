"""All that a wrapper settles before the first subset is scored."""

from dataclasses import dataclass, replace
from typing import Self

from fewest.core.constraints import Constraints
from fewest.core.folds import Folds
from fewest.data import Dataset, Problem


@dataclass(frozen=True)
class Setup:
    """The table, what may be chosen from it, and the seed."""

    data: Dataset
    constraints: Constraints
    problem: Problem | None
    """None for a criterion that holds no rows out."""
    seed: int

    @property
    def folds(self) -> Folds | None:
        return None if self.problem is None else self.problem.folds

    def with_constraints(self, constraints: Constraints) -> Self:
        if constraints is self.constraints:
            return self
        problem = self.problem and replace(self.problem, units=constraints.units)
        return replace(self, constraints=constraints, problem=problem)
