"""The automatic choice as a procedure: what an outer fold runs, and what makes the final model."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fewest.assessment.procedure import Fitted, FoldResult, Procedure
from fewest.auto.bbc import Corrected, choose_in_one_pass
from fewest.auto.choice import Choice, Chooser
from fewest.auto.config import Config
from fewest.auto.predictor import Predictor, fit_choice
from fewest.auto.summary import SearchSummary, summarise_search
from fewest.core.arrays import Matrix
from fewest.data import Dataset
from fewest.metrics import Metric, Needs

ALL_COLUMNS = "all columns"
_CELLS_FOR_ALL_COLUMNS = 5_000_000
"""On a larger table, a second model with every column would cost more than all else together."""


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


@dataclass(frozen=True)
class FittedChoice(Fitted):
    predictor: Predictor
    metric: Metric
    forms: tuple[Needs, ...]
    selection_score: float
    companions: dict[str, Predictor] = field(default_factory=dict)

    def predict(self, X: Matrix) -> FoldResult:
        own, needs = self.predictor, self.metric.needs
        outputs = own.outputs(X[:, own.columns])
        forms = {form: own.decision.predictions(outputs, form)[0] for form in (needs, *self.forms)}
        companions = {
            name: forms[needs] if each is own else each.predictions(X[:, each.columns], needs)
            for name, each in self.companions.items()
        }
        return replace(
            FoldResult.of(forms, needs),
            selected=tuple(own.columns.tolist()),
            selection_score=self.selection_score * (1 if self.metric.gain else -1),
            companions=companions,
        )


@dataclass(frozen=True)
class AutoProcedure(Procedure):
    config: Config
    has_companions: bool = False
    """Whether each fold also fits the models against which the chosen one is compared."""
    in_one_pass: bool = False
    """Whether the final choice is among fixed candidates, and corrects its own score."""
    suspects: tuple[int, ...] = ()
    """Columns that may leak the target. If one is chosen, the final choice is tried without."""

    conclusion = Conclusion

    def planned_for(self, whole: Dataset) -> Self:
        return replace(self, config=replace(self.config, planned_rows=whole.n_rows))

    def fit(self, train: Dataset, deadline: float | None = None) -> FittedChoice | None:
        chooser = Chooser(train, self.config, deadline)
        choice = chooser.run()
        if chooser.out_of_time:
            return None
        predictor = fit_choice(choice, chooser.pipelines, train, self.config)
        companions = self._companions(chooser, predictor, train) if self.has_companions else {}
        forms, score = train.response.forms, choice.selection_score
        return FittedChoice(predictor, self.config.metric, forms, score, companions)

    def conclude(self, whole: Dataset, deadline: float | None = None) -> Conclusion:
        chooser = Chooser(whole, self.config, deadline)
        choice, corrected = (
            choose_in_one_pass(chooser) if self.in_one_pass else (chooser.run(), None)
        )
        choice = chooser.in_order(choice)
        race, out_of_time = chooser.race, chooser.out_of_time
        return Conclusion(
            choice,
            summarise_search(chooser, choice),
            out_of_time,
            race.out_of_evaluations,
            tuple(" ".join(str(error).split()) for error in race.failures),
            None if out_of_time else corrected,
            None if out_of_time else self._score_without_suspects(whole, choice, deadline),
        )

    def _companions(
        self, chooser: Chooser, chosen: Predictor, train: Dataset
    ) -> dict[str, Predictor]:
        if len(chosen.columns) == len(self.config.constraints.units.members):
            return {ALL_COLUMNS: chosen}
        affordable = chooser.sample is train or train.X.size <= _CELLS_FOR_ALL_COLUMNS
        if not affordable or (everything := chooser.all_columns()) is None:
            return {}
        return {ALL_COLUMNS: fit_choice(everything, chooser.pipelines, train, self.config)}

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
