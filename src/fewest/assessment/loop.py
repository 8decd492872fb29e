"""The one outer loop: procedures meet folds, on workers, through a journal, until a deadline."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple, Self, TypeVar

from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult, Procedure
from fewest.assessment.schemes import Scheme
from fewest.core.folds import Split
from fewest.core.progress import Callback
from fewest.data import Dataset
from fewest.execution.journal import Journal, identity_of
from fewest.execution.tasks import run_tasks
from fewest.execution.workers import Workers
from fewest.metrics import Metric

T = TypeVar("T")
_CONCLUDE = -1
"""Stands for a fold in the task that makes the final choice."""


@dataclass(frozen=True)
class Experiment:
    """Procedures, and the data, metric and splits by which they are judged."""

    procedures: Sequence[Procedure]
    data: Dataset
    metric: Metric
    scheme: Scheme
    ends_at: float | None = None
    """By the wall clock, which workers on other machines share."""

    @classmethod
    def planned(
        cls, procedures: Sequence[Procedure], data: Dataset, metric: Metric, scheme: Scheme
    ) -> Self:
        if scheme.method == "train_validation_test":
            procedures = [each.validating_once() for each in procedures]
        return cls([each.planned_for(data) for each in procedures], data, metric, scheme)

    @property
    def deadline(self) -> float | None:
        return None if self.ends_at is None else time.monotonic() + self.ends_at - time.time()

    def judge(self, procedure: Procedure, split: Split) -> FoldResult | None:
        """Fit on the training rows, and predict the test rows. None if time ran out."""
        fitted = procedure.fit(training := self.data.training(split[0]), self.deadline)
        return None if fitted is None else fitted.predict(self.data.held_out(split[1], training))

    def pooled(self, results: Sequence[FoldResult]) -> Pooled:
        return Pooled.of(self.scheme, results, self.data.target, self.data.rows, self.metric)

    def losses(self) -> list[float]:
        """Each procedure's held-out loss, worked out in this process and with no deadline."""
        results = (
            [self.judge(each, split) for split in self.scheme.folds] for each in self.procedures
        )
        # Only the loss is wanted, so held-out rows of one group are no obstacle.
        rows = replace(self.data.rows, groups=None, time=None)
        plain = replace(self, data=replace(self.data, rows=rows))
        return [plain.pooled([fold for fold in each if fold]).loss for each in results]


class Task(NamedTuple):
    procedure: int
    fold: int
    conclusions: Sequence[Any] = ()
    """The procedure's conclusion, if it is known by the time that the task starts."""


def perform(experiment: Experiment, task: Task) -> Any:
    procedure = experiment.procedures[task.procedure]
    if task.fold == _CONCLUDE:
        return procedure.conclude(experiment.data, experiment.deadline)
    procedure = procedure.after(task.conclusions[0]) if task.conclusions else procedure
    return experiment.judge(procedure, experiment.scheme.split(task.fold))


@dataclass(frozen=True)
class Runner:
    """Runs tasks in parallel, with progress, and with a journal from which to resume."""

    workers: Workers
    journal: Journal | None = None
    callback: Callback | None = None

    def run(self, function: Any, shared: Any, tasks: Any, kind: type[T], stage: str) -> list[T]:
        results = run_tasks(function, shared, tasks, kind=kind, stage=stage, **vars(self))
        return [result for result in results if result is not None]

    def folds(self, experiment: Experiment) -> list[list[FoldResult]]:
        """For each procedure, its result on each split."""
        count = len(experiment.scheme)
        tasks = [Task(*each) for each in product(range(len(experiment.procedures)), range(count))]
        results = self.run(perform, experiment, tasks, FoldResult, "Assessing")
        return [results[start : start + count] for start in range(0, len(tasks), count)]

    def conclusion_and_folds(
        self,
        experiment: Experiment,
        hear: Callable[[Any], object],
        finish: Callable[[Any], object] = lambda conclusion: None,
        known: Any = None,
    ) -> list[FoldResult | None]:
        """One procedure's choice on all rows, unless it is ``known``, and its folds.

        Folds that know the conclusion have less to do, so only spare workers start without it.
        It goes to ``hear`` at once, and to ``finish`` once other workers are busy with folds.
        A fold that the deadline prevented is None. The choice is made however late it is.
        With time, the latest folds run first: they hold the rows that are most like the future.
        """
        count, step = len(experiment.scheme), 1 if experiment.data.rows.time is None else -1
        procedure, heard = experiment.procedures[0], list[Any]()
        tasks = [Task(0, fold, heard) for fold in (_CONCLUDE, *range(count)[::step])]
        finished, results = cache(lambda: finish(heard[0])), [known, *[None] * count]

        def note(position: int, result: Any) -> None:
            if position == 0 and not heard and result is not None:
                heard.append(result)
                if known is None:
                    hear(result)
            elif position and heard and results[position] is None:
                finished()

        def run(upto: int | None) -> list[Any]:
            done = {at: own for at, own in enumerate(results) if own is not None}
            kinds = [procedure.conclusion, *[FoldResult] * count]
            options = {"known": done, "on_result": note, "upto": upto, **vars(self)}
            options |= {"stage": "Choosing and assessing", "deadline": experiment.deadline}
            return run_tasks(perform, experiment, tasks, kind=kinds, **options)

        # A cluster is sent all its tasks at once, so the later ones wait for the conclusion.
        if known is None and (procedure.needs_conclusion or self.workers.client is not None):
            results = run(1 if procedure.needs_conclusion else self.workers.width)
        results = run(None)
        if not heard:
            note(0, perform(experiment, tasks[0]))
        finished()
        return results[1:][::step]


@contextmanager
def running(
    experiment: Experiment,
    estimators: Sequence[Any],
    seed: int,
    n_jobs: int | None,
    scheduler: Any,
    checkpoint: str | os.PathLike[str] | None,
    callback: Callback | None,
) -> Iterator[Runner]:
    with ExitStack() as stack:
        journal, data, scheme = None, experiment.data, experiment.scheme
        if checkpoint is not None:
            parts = {
                "the data": [data.X, data.response, data.rows],
                "the metric": experiment.metric.own or experiment.metric.name,
                "the estimator": estimators,
                "the seed": seed,
                "the method": scheme.method,
                "the splits": [scheme.folds.tests, scheme.folds.trains],
            }
            if data.metadata and data.metadata.params:
                parts["params"] = data.metadata.params
            journal = stack.enter_context(Journal(checkpoint, identity_of(parts), resume=True))
        yield Runner(stack.enter_context(Workers(n_jobs, scheduler)), journal, callback)
