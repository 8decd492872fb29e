"""The units of work in a run: the choice on all rows, and the same choice in each outer fold."""

import time
from dataclasses import dataclass, replace

import numpy as np

from fewest.assessment import FoldResult, Plan
from fewest.auto.choice import Choice, Chooser
from fewest.auto.insight import Insight, gather_insight
from fewest.auto.one_pass import Corrected, choose_in_one_pass
from fewest.auto.predictor import fit_choice
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Ints
from fewest.core.dataset import Dataset
from fewest.core.errors import InputError
from fewest.core.menu import Menu
from fewest.core.metrics import Needs
from fewest.core.units import Units

FINAL = -1
_CELLS_FOR_YARDSTICK = 5_000_000


@dataclass(frozen=True)
class Final:
    choice: Choice
    insight: Insight
    out_of_time: bool
    out_of_evaluations: bool
    failures: tuple[str, ...]
    corrected: Corrected | None = None
    score_without_suspects: float | None = None


@dataclass(frozen=True)
class Done:
    """One task's result. An outer fold that ran out of time has none: it is another procedure."""

    final: Final | None = None
    chosen: FoldResult | None = None
    all_columns: FoldResult | None = None


@dataclass(frozen=True)
class Work:
    """What every task shares."""

    data: Dataset
    recipe: Recipe
    plan: Plan | None
    one_pass: bool
    suspects: tuple[str, ...]
    ends_at: float | None = None
    """By the wall clock, which workers on other machines share."""
    final: Final | None = None
    """The choice on all rows, where it was made beforehand."""

    @property
    def tasks(self) -> list[int]:
        return [FINAL, *range(len(self.plan or ()))]

    @property
    def deadline(self) -> float | None:
        return None if self.ends_at is None else time.monotonic() + self.ends_at - time.time()


def perform(work: Work, task: int) -> Done:
    if task == FINAL:
        return Done(final=work.final or _choose_on_all_rows(work))
    assert work.plan is not None
    return _judge(work, *work.plan.split(task))


def _choose_on_all_rows(work: Work) -> Final:
    chooser = Chooser(work.data, work.recipe, work.deadline)
    choice, corrected = choose_in_one_pass(chooser) if work.one_pass else (chooser.run(), None)
    choice = chooser.in_order(choice)
    tournament, out_of_time = chooser.tournament, chooser.out_of_time
    return Final(
        choice,
        gather_insight(chooser, choice),
        out_of_time,
        tournament.out_of_evaluations,
        tuple(" ".join(str(error).split()) for error in tournament.failures),
        None if out_of_time else corrected,
        None if out_of_time else _score_without_suspects(work, choice),
    )


def _judge(work: Work, train: Ints, test: Ints) -> Done:
    data, recipe = work.data.take(train), work.recipe
    if data.n_classes and np.ptp(data.target) == 0:
        raise InputError(
            "The training rows of a split hold only one class. "
            "Give earlier rows, or more groups, of the other classes."
        )
    chooser = Chooser(data, recipe, work.deadline)
    choice = chooser.run()
    if chooser.out_of_time:
        return Done()
    chosen = _predict(chooser, choice, data, work.data, test)
    if len(choice.units) == recipe.menu.space.n_units:
        return Done(chosen=chosen, all_columns=FoldResult(chosen.predictions))
    # On a large table, a second model with every column would cost more than all else together.
    affordable = chooser.sample is data or data.X.size <= _CELLS_FOR_YARDSTICK
    if not affordable or (everything := chooser.all_columns()) is None:
        return Done(chosen=chosen)
    yardstick = _predict(chooser, everything, data, work.data, test)
    return Done(chosen=chosen, all_columns=FoldResult(yardstick.predictions))


def _predict(
    chooser: Chooser, choice: Choice, train: Dataset, data: Dataset, test: Ints
) -> FoldResult:
    predictor = fit_choice(choice, chooser.pipelines, train, chooser.recipe)
    outputs = predictor.outputs(data.X[test][:, predictor.columns])
    forms: tuple[Needs, ...] = (chooser.recipe.metric.needs, "label", "proba")
    predictions, *classes = (predictor.decision.predictions(outputs, each)[0] for each in forms)
    labels, probabilities = classes if data.n_classes else (None, None)
    return FoldResult(
        predictions, labels, probabilities, selected=tuple(predictor.columns.tolist())
    )


def _score_without_suspects(work: Work, choice: Choice) -> float | None:
    """The search's score when it cannot use the suspected leaks, if it did use any."""
    menu = work.recipe.menu
    columns = [work.data.names.index(name) for name in work.suspects]
    if not np.isin(menu.units.columns(choice.units), columns).any():
        return None
    if (clean := _menu_without(menu, columns)) is None:
        return None
    chooser = Chooser(work.data, replace(work.recipe, menu=clean), work.deadline)
    score = chooser.run().selection_score
    return None if chooser.out_of_time else score


def _menu_without(menu: Menu, columns: list[int]) -> Menu | None:
    units, space = menu.units, menu.space
    is_clean = ~np.logical_or.reduceat(np.isin(units.members, columns), units.starts[:-1])
    if not is_clean.any():
        return None
    left = Units(
        units.members[np.repeat(is_clean, units.widths)], np.cumsum([0, *units.widths[is_clean]])
    )
    kept = tuple(int(is_clean[:unit].sum()) for unit in space.kept if is_clean[unit])
    costs = None if space.costs is None else space.costs[is_clean]
    space = replace(
        space, n_units=len(left), max_size=min(space.max_size, len(left)), kept=kept, costs=costs
    )
    return Menu(left, space, menu.column_names, {})
