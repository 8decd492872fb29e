"""The automatic choice as a procedure: what an outer fold runs, and what makes the final model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fewest.assessment.procedure import Fitted, FoldResult, Procedure
from fewest.auto.bbc import Corrected, choose_in_one_pass
from fewest.auto.choice import Chooser
from fewest.auto.config import Config, Point
from fewest.auto.portfolio import Portfolio
from fewest.auto.predictor import Choice, fit_choice, fit_choices
from fewest.auto.substitutes import Examination, examine
from fewest.auto.summary import final_model, summarise_search
from fewest.core.arrays import Matrix
from fewest.data import Dataset
from fewest.metrics import Metric, Needs
from fewest.models.predictor import Predictor
from fewest.record.search import SearchSummary

CHOSEN, ALL_COLUMNS, KEPT_ALONE = "the chosen columns", "all columns", "the kept columns alone"
WITHOUT_SUSPECTS = "a choice without the suspected leaks"
OWN_SIZE = "the size that the fold picked"
_MOST_CELLS = 5_000_000
"""A further model on more cells of a large table would cost more than all else together."""
_COST_OF_REFINING = 2
"""Per unit of the refit factor: three times the landmarks take about six times as long."""


def name_of(point: Point) -> str:
    """Of the companion that an outer fold fits for a point of the curve."""
    name = f"at most {point.size}" if point.budget is None else f"within {point.budget!r}"
    return f"{name}, less the covariates" if point.is_shipped else name


@dataclass(frozen=True)
class Conclusion:
    """The choice on all rows, with what the comparison showed."""

    choices: dict[str, Choice]
    """For the chosen point, and then the others of the curve, by `name_of`."""
    size_reason: str
    search: SearchSummary
    out_of_time: bool
    out_of_evaluations: bool
    failures: tuple[str, ...]
    examination: Examination = field(default_factory=Examination)
    corrected: Corrected | None = None
    score_without_suspects: float | None = None

    @property
    def choice(self) -> Choice:
        return next(iter(self.choices.values()))

    def fitted(
        self, portfolio: Portfolio, whole: Dataset, deadline: float | None
    ) -> tuple[Self, dict[str, Predictor]]:
        """What the deadline leaves of it, and the model of each of its choices.

        Under a deadline the small model that was compared is fitted first, to time the larger one.
        """
        if deadline is not None and self.choice.is_refined(portfolio):
            plain, started = replace(self.choice, refit_factor=1), time.monotonic()
            predictor, name = fit_choice(plain, portfolio, whole), name_of(plain.point)
            ended = time.monotonic()
            if ended + _COST_OF_REFINING * self.choice.refit_factor * (ended - started) > deadline:
                return replace(self, choices={name: plain}, out_of_time=True), {name: predictor}
        predictors = fit_choices(self.choices, portfolio, whole, deadline)
        choices = {name: self.choices[name] for name in predictors}
        out_of_time = self.out_of_time or len(choices) < len(self.choices)
        return replace(self, choices=choices, out_of_time=out_of_time), predictors


@dataclass(frozen=True)
class FittedChoices(Fitted):
    models: dict[str, tuple[Predictor, str, float]]
    """By name, each with its title and its selection score."""
    metric: Metric
    forms: tuple[Needs, ...]

    def predict(self, X: Matrix) -> FoldResult:
        """The first model's result, with those of all but `CHOSEN` as its companions."""
        results = {name: self._result(*model, X) for name, model in self.models.items()}
        first = next(iter(results.values()))
        return replace(
            first, companions={name: own for name, own in results.items() if name != CHOSEN}
        )

    def _result(self, predictor: Predictor, title: str, score: float, X: Matrix) -> FoldResult:
        outputs, needs = predictor.outputs(X[:, predictor.columns]), self.metric.needs
        forms = {
            form: predictor.decision.predictions(outputs, form)[0] for form in (needs, *self.forms)
        }
        return replace(
            FoldResult.of(forms, needs),
            selected=tuple(sorted(predictor.columns.tolist())),
            selection_score=-self.metric.sign * score,
            model=title,
        )


@dataclass(frozen=True)
class AutoProcedure(Procedure):
    portfolio: Portfolio
    by_size: bool = False
    """Whether an outer fold fits the points of the curve, in place of choosing its own size."""
    picks_size: bool = False
    """Whether it then picks a size as well, which shows how much picking one flatters the curve."""
    in_one_pass: bool = False
    """Whether the final choice is among fixed candidates, and corrects its own score."""
    suspects: tuple[int, ...] = ()
    """Columns that may leak the target. If one is chosen, the choice is also made without them."""
    sizes: tuple[int, ...] | None = None
    """Those that the conclusion shows. Until it is known, a fold fits all that it might."""
    budgets: tuple[float, ...] = ()
    """Those of its kits."""

    conclusion = Conclusion

    @property
    def config(self) -> Config:
        return self.portfolio.config

    def planned_for(self, whole: Dataset) -> Self:
        return replace(self, portfolio=Portfolio.of(whole, self.config))

    @property
    def needs_conclusion(self) -> bool:
        return self.config.has_kits

    def after(self, conclusion: Conclusion) -> Self:
        points = [choice.point for choice in conclusion.choices.values()]
        budgets = tuple(point.budget for point in points if point.budget is not None)
        sizes = tuple(point.size for point in points if point.budget is None)
        suspects = () if conclusion.score_without_suspects is None else self.suspects
        picks_size = self.picks_size and conclusion.choice.point.size > self.config.n_kept
        return replace(self, sizes=sizes, budgets=budgets, suspects=suspects, picks_size=picks_size)

    def conclude(self, whole: Dataset, deadline: float | None = None) -> Conclusion:
        chooser = Chooser(whole, self.portfolio, deadline)
        verdict, corrected = (
            choose_in_one_pass(chooser) if self.in_one_pass else (chooser.verdict, None)
        )
        choice = chooser.chosen(verdict.size)
        choices = {name_of(choice.point): choice}
        if not chooser.out_of_time and not self.in_one_pass:
            dearest = Point(max(verdict.size, self.config.n_kept + 1))
            budgets = chooser.budgets(dearest) if self.config.has_kits else []
            choices |= self._distinct(
                choice, self._points(chooser, self._shown(verdict.size), budgets)
            )
        tuned = None if choice.pipeline is None else chooser.tuned(choice.point)
        examination = Examination() if tuned is None else examine(chooser, tuned)
        search = summarise_search(chooser, choice, examination.contributions)
        is_suspect = np.isin(self.config.columns(choice.units), self.suspects).any()
        clean = self._without_suspects(whole, deadline) if is_suspect else None
        return Conclusion(
            choices,
            verdict.reason,
            search,
            chooser.out_of_time,
            self.portfolio.allowed is not None,
            tuple(chooser.comparison.failures),
            examination,
            None if chooser.out_of_time else corrected,
            clean and clean[0].selection_score,
        )

    def fit(self, train: Dataset, deadline: float | None = None) -> FittedChoices | None:
        chooser = Chooser(train, self.portfolio, deadline, is_rough=self.by_size)
        choices = (
            self._companions(chooser)
            if self.by_size
            else {CHOSEN: chooser.chosen(chooser.verdict.size)}
        )
        distinct = {choice.point: choice for choice in choices.values()}
        if chooser.out_of_time:
            return None
        predictors = fit_choices(distinct, self.portfolio, train, deadline)
        if len(predictors) < len(distinct):
            return None
        models = {
            name: (
                predictors[own.point],
                final_model(own, self.portfolio).title,
                own.selection_score,
            )
            for name, own in choices.items()
        }
        if self.by_size and (clean := self._without_suspects(train, deadline)):
            choice, portfolio = clean
            models[WITHOUT_SUSPECTS] = (
                fit_choice(choice, portfolio, train),
                "",
                choice.selection_score,
            )
        return FittedChoices(models, self.config.metric, train.response.forms)

    def _companions(self, chooser: Chooser) -> dict[str, Choice]:
        config, sizes = self.config, self.sizes
        if sizes is None:
            possible = (config.n_kept, *self.portfolio.sizes)
            sizes = tuple(sorted({size for own in possible for size in self._shown(own)}))
        found = {name_of(chooser.shipped(size)): chooser.chosen(size) for size in sizes}
        found |= self._points(chooser, [], self.budgets)
        if self.picks_size:
            found[OWN_SIZE] = chooser.chosen(chooser.verdict.size)
            rough = [size for size in self.portfolio.rough_sizes if self._is_affordable(size)]
            found = found | self._points(chooser, rough, [])
        rivals = {KEPT_ALONE: Point(config.n_kept)} if config.n_kept else {}
        if config.covariates:
            rivals |= {name_of(Point(size)): Point(size) for size in sizes}
        if (
            self._is_affordable(every := config.constraints.space.n_units)
            and self.portfolio.allowed is None
        ):
            rivals[ALL_COLUMNS] = chooser.shipped(every)
        return found | {
            name: choice for name, point in rivals.items() if (choice := chooser.at(point))
        }

    def _points(
        self, chooser: Chooser, sizes: list[int], budgets: Sequence[float]
    ) -> dict[str, Choice]:
        """These sizes and kits, where they can be fitted."""
        points = [*map(chooser.shipped, sizes), *map(chooser.kit, budgets)]
        return {name_of(point): choice for point in points if (choice := chooser.at(point))}

    def _distinct(self, chosen: Choice, others: dict[str, Choice]) -> dict[str, Choice]:
        """Without those that repeat a panel, and the kits that a cheaper point matches."""
        cost, sign = self.config.constraints.space.cost, self.config.metric.sign
        found = {name_of(chosen.point): chosen}
        for name, choice in others.items():
            is_matched = choice.point.budget is not None and any(
                cost(other.units) <= cost(choice.units)
                and sign * other.selection_score <= sign * choice.selection_score
                for other in found.values()
            )
            if not is_matched and all({*own.units} != {*choice.units} for own in found.values()):
                found[name] = choice
        return found

    def _shown(self, chosen: int) -> list[int]:
        sizes, is_asked = self.portfolio.shown_sizes(chosen), self.config.sizes is not None
        return [size for size in sizes if is_asked or size == chosen or self._is_affordable(size)]

    def _is_affordable(self, size: int) -> bool:
        n_rows, share = self.portfolio.n_rows, size / self.config.constraints.space.n_units
        return (
            n_rows <= self.config.work.most_rows / 2
            or share * n_rows * self.portfolio.cells_per_row <= _MOST_CELLS
        )

    def _without_suspects(
        self, data: Dataset, deadline: float | None
    ) -> tuple[Choice, Portfolio] | None:
        constraints, units = self.config.constraints, self.config.constraints.units
        is_suspect = np.logical_or.reduceat(
            np.isin(units.members, self.suspects), units.starts[:-1]
        )
        is_suspect[list(self.config.covariates)] = False
        if is_suspect.all() or not is_suspect.any():
            return None
        numbers = np.cumsum(~is_suspect) - 1
        clean = replace(
            self.config,
            constraints=constraints.without(np.flatnonzero(is_suspect)),
            covariates=tuple(numbers[list(self.config.covariates)].tolist()),
            sizes=(),
        )
        portfolio = self.portfolio.under(clean)
        chooser = Chooser(data, portfolio, deadline)
        choice = chooser.chosen(chooser.verdict.size)
        return None if chooser.out_of_time else (choice, portfolio)
