"""The automatic choice as a procedure: what an outer fold runs, and what makes the final model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fewest.assessment.procedure import Fitted, FoldResult, Procedure
from fewest.auto.bbc import Corrected, choose_in_one_pass
from fewest.auto.choice import Choice, Chooser
from fewest.auto.config import Config
from fewest.auto.inner_fold import Groundwork
from fewest.auto.predictor import fit_choice, fit_choices
from fewest.auto.summary import final_model, summarise_search
from fewest.core.arrays import Matrix
from fewest.data import Dataset
from fewest.metrics import Metric, Needs
from fewest.models.base import Pipeline
from fewest.models.predictor import Predictor
from fewest.record.search import SearchSummary

CHOSEN, ALL_COLUMNS, KEPT_ALONE = "the chosen columns", "all columns", "the kept columns alone"
_MOST_CELLS = 5_000_000
"""A further model on more cells of a large table would cost more than all else together."""
_COST_OF_REFINING = 2
"""Per unit of the refit factor: five times the landmarks take about ten times as long."""


@dataclass(frozen=True)
class Conclusion:
    """The choice on all rows, with what the comparison showed."""

    choice: Choice
    search: SearchSummary
    out_of_time: bool
    out_of_evaluations: bool
    failures: tuple[str, ...]
    corrected: Corrected | None = None
    score_without_suspects: float | None = None
    by_size: dict[int, Choice] = field(default_factory=dict)

    def fitted(
        self, pipelines: Sequence[Pipeline], whole: Dataset, config: Config, deadline: float | None
    ) -> tuple[Self, dict[int | None, Predictor]]:
        """What the deadline leaves of it, and the model of each size; under None, the chosen one.

        Under a deadline the small model that was compared is fitted first, to time the larger one.
        """
        if deadline is not None and self.choice.is_refined(pipelines):
            plain, started = replace(self.choice, refit_factor=1), time.monotonic()
            predictor = fit_choice(plain, pipelines, whole, config)
            ended = time.monotonic()
            if ended + _COST_OF_REFINING * self.choice.refit_factor * (ended - started) > deadline:
                return replace(self, choice=plain, by_size={}, out_of_time=True), {None: predictor}
        choices = dict([(None, self.choice), *self.by_size.items()])
        predictors = fit_choices(choices, pipelines, whole, config, deadline)
        by_size = {size: each for size, each in self.by_size.items() if size in predictors}
        out_of_time = self.out_of_time or len(by_size) < len(self.by_size)
        return replace(self, by_size=by_size, out_of_time=out_of_time), predictors


def at_most(size: int) -> str:
    """The name of the companion with at most so many units."""
    return f"at most {size}"


@dataclass(frozen=True)
class FittedChoice(Fitted):
    predictors: dict[str, Predictor]
    """The chosen model and its companions, by name."""
    metric: Metric
    forms: tuple[Needs, ...]
    selection_score: float
    titles: dict[str, str]

    def predict(self, X: Matrix) -> FoldResult:
        distinct = {id(each): each for each in self.predictors.values()}
        found = {key: self._result(each, X) for key, each in distinct.items()}
        results = {
            name: replace(found[id(each)], model=self.titles[name])
            for name, each in self.predictors.items()
        }
        score = self.selection_score * (1 if self.metric.gain else -1)
        return replace(results.pop(CHOSEN), selection_score=score, companions=results)

    def _result(self, predictor: Predictor, X: Matrix) -> FoldResult:
        outputs, needs = predictor.outputs(X[:, predictor.columns]), self.metric.needs
        forms = {
            form: predictor.decision.predictions(outputs, form)[0] for form in (needs, *self.forms)
        }
        return replace(FoldResult.of(forms, needs), selected=tuple(predictor.columns.tolist()))


@dataclass(frozen=True)
class AutoProcedure(Procedure):
    config: Config
    has_companions: bool = False
    """Whether each fold also fits the models against which the chosen one is compared."""
    in_one_pass: bool = False
    """Whether the final choice is among fixed candidates, and corrects its own score."""
    suspects: tuple[int, ...] = ()
    """Columns that may leak the target. If one is chosen, the final choice is tried without."""
    groundwork: tuple[Groundwork | None, ...] = ()

    conclusion = Conclusion

    def planned_for(self, whole: Dataset) -> Self:
        rows, share = int(np.count_nonzero(whole.weights)), whole.response.telling_share
        return replace(self, config=replace(self.config, planned_rows=rows, planned_share=share))

    @property
    def n_parts(self) -> int:
        """The most inner folds that a choice can have, and all its rows."""
        config = self.config
        # A requested search is too slow to run on the chance that it will be needed.
        if config.search is not None or config.max_evaluations is not None or self.in_one_pass:
            return 0
        return config.work.folds * (2 if config.work.repeat_below else 1) + 1

    def part(self, train: Dataset, index: int) -> Groundwork | None:
        chooser = Chooser(train, self.config)
        return chooser.lay_groundwork(index) if index < len(chooser.folds) else None

    def given(self, parts: Sequence[Groundwork | None]) -> Self:
        return replace(self, groundwork=tuple(parts))

    def _chooser(self, data: Dataset, deadline: float | None) -> Chooser:
        chooser = Chooser(data, self.config, deadline)
        for inner, part in zip(chooser.folds, filter(None, self.groundwork), strict=False):
            inner.take_up(part)
        return chooser

    def fit(self, train: Dataset, deadline: float | None = None) -> FittedChoice | None:
        chooser = self._chooser(train, deadline)
        choices = {CHOSEN: chooser.run()}
        if self.has_companions and not chooser.out_of_time:
            choices |= self._companions(chooser, train)
        if chooser.out_of_time:
            return None
        predictors = fit_choices(choices, chooser.pipelines, train, self.config, deadline)
        if len(predictors) < len(choices):
            return None
        score = choices[CHOSEN].selection_score
        titles = {
            name: final_model(each, chooser.pipelines).title for name, each in choices.items()
        }
        return FittedChoice(predictors, self.config.metric, train.response.forms, score, titles)

    def conclude(self, whole: Dataset, deadline: float | None = None) -> Conclusion:
        chooser = self._chooser(whole, deadline)
        choice, corrected = (
            choose_in_one_pass(chooser) if self.in_one_pass else (chooser.run(), None)
        )
        choice = chooser.in_order(choice)
        race, out_of_time = chooser.race, chooser.out_of_time
        out_of_evaluations = race.out_of_evaluations
        by_size = {} if out_of_time or self.in_one_pass else _by_size(chooser, whole)
        return Conclusion(
            choice,
            summarise_search(chooser, choice),
            out_of_time,
            out_of_evaluations,
            tuple(" ".join(str(error).split()) for error in race.failures),
            None if out_of_time else corrected,
            None if out_of_time else self._score_without_suspects(whole, choice, deadline),
            {} if chooser.out_of_time else by_size,
        )

    def _companions(self, chooser: Chooser, train: Dataset) -> dict[str, Choice]:
        space = self.config.constraints.space
        companions = {at_most(size): choice for size, choice in _by_size(chooser, train).items()}
        if space.kept:
            companions[KEPT_ALONE] = chooser.at(len(space.kept))
        if _is_affordable(space.n_units, chooser, train) and (everything := chooser.all_columns()):
            companions[ALL_COLUMNS] = everything
        return companions

    def _score_without_suspects(
        self, whole: Dataset, choice: Choice, deadline: float | None
    ) -> float | None:
        constraints = self.config.constraints
        units = constraints.units
        is_suspect = np.logical_or.reduceat(
            np.isin(units.members, self.suspects), units.starts[:-1]
        )
        if is_suspect.all() or not is_suspect[choice.units].any():
            return None
        clean = replace(self.config, constraints=constraints.without(np.flatnonzero(is_suspect)))
        chooser = Chooser(whole, clean, deadline)
        score = chooser.run().selection_score
        return None if chooser.out_of_time else score


def _by_size(chooser: Chooser, data: Dataset) -> dict[int, Choice]:
    config = chooser.config
    is_asked = config.sizes is not None
    return {
        size: chooser.at(size)
        for size in config.grid
        if is_asked or _is_affordable(size, chooser, data)
    }


def _is_affordable(size: int, chooser: Chooser, data: Dataset) -> bool:
    config = chooser.config
    n_rows, share = config.planned_rows or data.n_rows, size / config.constraints.space.n_units
    return (
        n_rows <= config.work.most_rows / 2
        or share * n_rows * data.X.size / data.n_rows <= _MOST_CELLS
    )
