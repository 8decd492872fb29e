"""The fits of a diagnosis: each trains a copy on some of one fold's training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from fewest.assessment.baseline import baseline_folds
from fewest.assessment.judging import fit_clone
from fewest.assessment.plan import Plan, check_supported
from fewest.assessment.study import Study
from fewest.core.arrays import Array, Estimator, Floats, Ints, take_rows
from fewest.core.errors import InputError, Notice
from fewest.core.metrics import Needs
from fewest.core.problem import Problem
from fewest.core.units import Units
from fewest.evaluation.refit_models import predictions
from fewest.evaluation.workers import Workers


@dataclass(frozen=True)
class Trial:
    fold: int
    train: Ints
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_scored: bool = True
    """Whether the metric is wanted. Otherwise only held-out values or labels are."""


@dataclass(frozen=True)
class Outcome:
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
    """What is being diagnosed. A worker receives it once."""

    study: Study
    plan: Plan

    @classmethod
    def drawn(cls, study: Study, cv: Any, seed: int) -> Self:
        """With folds drawn once, so that every point of every curve meets the same rows."""
        check_supported(study.target, study.n_classes, study.rows, study.classes)
        return cls(study, study.plan_for(cv, seed))

    @property
    def trains(self) -> list[Ints]:
        return [train for train, _ in self.plan.folds]

    @property
    def plain_needs(self) -> Needs:
        return "label" if self.study.n_classes else "value"

    @cached_property
    def baseline(self) -> float:
        study = self.study
        guesses = baseline_folds(self.plan, study.target, study.n_classes, study.rows, study.metric)
        return float(
            self.fold_losses(np.concatenate([each.predictions for each in guesses])).mean()
        )

    def fold_losses(self, held_out: Array) -> Floats:
        study, folds = self.study, self.plan.folds
        data = study.X, study.target, study.classes, study.rows.weights
        return Problem(*data, folds, study.metric, Units.single(0)).fold_losses(held_out[None])[0]

    def run(self, trial: Trial) -> Outcome:
        study, train = self.study, trial.train
        model = clone(study.estimators[0]).set_params(**trial.settings)
        model, notices = fit_clone(model, study.X, study.target, study.classes, study.rows, train)
        needs = study.metric.needs if trial.is_scored else self.plain_needs
        held_out, loss = self._predict(model, self.plan.folds.tests[trial.fold], needs), np.nan
        if trial.is_scored:
            fitted = self._predict(model, train, needs)
            loss = study.metric.loss(study.target[train], fitted, study.rows.take(train).weights)
        return Outcome(held_out, loss, notices)

    def _predict(self, model: Estimator, rows: Ints, needs: Needs) -> Array:
        found = predictions(model, take_rows(self.study.X, rows), needs, self.study.classes)
        if not np.isfinite(found).all():
            raise InputError(
                "The model predicts NaN or infinity. Scale the columns, or penalise it."
            )
        return found


class Bench:
    """Runs trials, and gathers the notices that they raise."""

    def __init__(self, subject: Subject, workers: Workers) -> None:
        self.subject = subject
        self.workers = workers
        self.notices: list[Notice] = []

    def attempt(self, trials: Sequence[Trial]) -> list[Outcome | Exception]:
        outcomes = dict(self.workers.map(_attempt, self.subject, trials))
        ordered = [outcomes[index] for index in range(len(trials))]
        for outcome in ordered:
            if isinstance(outcome, Outcome):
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


def _attempt(subject: Subject, trial: Trial) -> Outcome | Exception:
    try:
        return subject.run(trial)
    except Exception as failure:  # Any estimator may refuse a small sample in its own way.
        return failure
