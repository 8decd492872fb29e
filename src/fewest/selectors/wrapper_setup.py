"""All that a wrapper settles before the first subset is scored."""

from dataclasses import dataclass, replace
from typing import Self

from fewest.core.folds import Folds
from fewest.core.menu import Menu
from fewest.core.problem import Problem
from fewest.selectors.inputs import Inputs


@dataclass(frozen=True)
class Setup:
    """The table, what may be chosen from it, and the seed."""

    inputs: Inputs
    menu: Menu
    problem: Problem | None
    """None for a criterion that holds no rows out."""
    seed: int

    @property
    def folds(self) -> Folds | None:
        return None if self.problem is None else self.problem.folds

    def with_menu(self, menu: Menu) -> Self:
        if menu is self.menu:
            return self
        problem = self.problem and replace(self.problem, units=menu.units)
        return replace(self, menu=menu, problem=problem)
