"""The fits of a diagnosis: each trains a copy on some of one fold's training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from fewest.assessment.estimators import EstimatorProcedure
from fewest.assessment.schemes import Scheme
from fewest.assessment.summary import baseline_folds
from fewest.core.arrays import Array, Data, Estimator, Floats, Ints
from fewest.core.errors import InputError, Notice
from fewest.core.units import Units
from fewest.data import Dataset, Problem
from fewest.execution.workers import Workers
from fewest.metrics import Metric, Needs
from fewest.models.adapter import predictions


@dataclass(frozen=True)
class Trial:
    fold: int
    train: Ints
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_scored: bool = True
    """Whether the metric is wanted. Otherwise only held-out values or labels are."""


@dataclass(frozen=True)
class TrialResult:
    held_out: Array
    training_loss: float
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Losses:
    """The mean training loss, and the held-out loss of each fold, or one if they are pooled."""

    training: float
    by_fold: Floats

    @property
    def held_out(self) -> float:
        return float(self.by_fold.mean())


@dataclass(frozen=True)
class Subject:
    """What is being diagnosed, on folds drawn once. A worker receives it once."""

    estimator: Estimator
    data: Dataset
    metric: Metric
    scheme: Scheme

    @property
    def trains(self) -> list[Ints]:
        return [train for train, _ in self.scheme.folds]

    @cached_property
    def baseline(self) -> float:
        guesses = baseline_folds(self.scheme, self.data, self.metric)
        held_out = np.concatenate([each.predictions for each in guesses])
        return float(self.fold_losses(held_out).mean())

    def fold_losses(self, held_out: Array) -> Floats:
        problem = Problem(self.data, self.scheme.folds, self.metric, Units.single(0))
        return problem.fold_losses(held_out[None])[0]

    def run(self, trial: Trial) -> TrialResult:
        data, metric, train = self.data, self.metric, trial.train
        model = clone(self.estimator).set_params(**trial.settings)
        fitted = EstimatorProcedure(model, metric).fit(training := data.training(train))
        needs = metric.needs if trial.is_scored else data.response.plain_needs
        tested = data.held_out(self.scheme.folds.tests[trial.fold], training)
        held_out, loss = self._predict(fitted.model, tested, needs), np.nan
        if trial.is_scored:
            own = self._predict(fitted.model, training.X, needs)
            loss = metric.loss(data.target[train], own, data.rows.take(train).weights)
        return TrialResult(held_out, loss, fitted.notices)

    def _predict(self, model: Estimator, X: Data, needs: Needs) -> Array:
        found = predictions(model, X, needs, self.data.classes)
        if not np.isfinite(found).all():
            raise InputError(
                "The model predicts NaN or infinity. Scale the columns, or penalise it."
            )
        return found


class TrialRunner:
    """Runs trials, and gathers the notices that they raise."""

    def __init__(self, subject: Subject, workers: Workers) -> None:
        self.subject = subject
        self.workers = workers
        self.notices: list[Notice] = []

    def attempt(self, trials: Sequence[Trial]) -> list[TrialResult | Exception]:
        outcomes = dict(self.workers.map(_attempt, self.subject, trials))
        ordered = [outcomes[index] for index in range(len(trials))]
        for outcome in ordered:
            if isinstance(outcome, TrialResult):
                self.notices += [each for each in outcome.notices if each not in self.notices]
        return ordered

    def measure(self, trains: Sequence[Ints], settings: Mapping[str, Any]) -> Losses | Exception:
        """The losses with these training rows for each fold, or the first thing that failed."""
        outcomes = []
        for outcome in self.attempt([Trial(*each, settings) for each in enumerate(trains)]):
            if isinstance(outcome, Exception):
                return outcome
            outcomes.append(outcome)
        held_out = np.concatenate([outcome.held_out for outcome in outcomes])
        losses = Losses(
            float(np.mean([outcome.training_loss for outcome in outcomes])),
            self.subject.fold_losses(held_out),
        )
        if not np.isfinite([losses.training, losses.held_out]).all():
            return InputError("The metric is not defined on these rows. Use another metric.")
        return losses

    def leave_out(self, what: str, failure: Exception) -> None:
        self.notices.append(Notice("diagnosis-gap", f"Left out {what}: {first_line(failure)}"))


def first_line(failure: Exception) -> str:
    return str(failure).strip().partition("\n")[0]


def _attempt(subject: Subject, trial: Trial) -> TrialResult | Exception:
    try:
        return subject.run(trial)
    except Exception as failure:  # Any estimator may refuse a small sample in its own way.
        return failure
