"""The one outer loop: procedures meet folds, on workers, through a journal, until a deadline."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple, Self, TypeVar

from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult, Procedure
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import take_rows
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
_WORKERS_FOR_PARTS = 4
"""Parts include work that proves needless, so they pay only with so many workers for each task."""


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
        fitted = procedure.fit(self.data.training(split[0]), self.deadline)
        return None if fitted is None else fitted.predict(take_rows(self.data.X, split[1]))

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
    parts: Sequence[Any] = ()
    """What other workers have done of it already."""


def perform(experiment: Experiment, task: Task) -> Any:
    procedure = experiment.procedures[task.procedure].given(task.parts)
    if task.fold == _CONCLUDE:
        return procedure.conclude(experiment.data, experiment.deadline)
    return experiment.judge(procedure, experiment.scheme.split(task.fold))


def perform_part(experiment: Experiment, part: tuple[Task, int]) -> Any:
    (task, index), train = part, experiment.data
    if task.fold != _CONCLUDE:
        train = train.training(experiment.scheme.split(task.fold)[0])
    return experiment.procedures[task.procedure].part(train, index)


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
        self, experiment: Experiment, on_conclusion: Callable[[Any], object], known: Any = None
    ) -> tuple[Any, list[FoldResult | None]]:
        """One procedure's choice on all rows, unless it is ``known``, made beside its folds.

        A fold that the deadline prevented is None. The choice is made however late it is.
        With time, the latest folds run first: they hold the rows that are most like the future.
        """
        count, step = len(experiment.scheme), 1 if experiment.data.rows.time is None else -1
        conclusion, *folds = run_tasks(
            perform,
            experiment,
            [Task(0, fold) for fold in (_CONCLUDE, *range(count)[::step])],
            kind=[experiment.procedures[0].conclusion, *[FoldResult] * count],
            stage="Choosing and assessing",
            deadline=experiment.deadline,
            known={} if known is None else {0: known},
            on_result=lambda position, result: position or on_conclusion(result),
            prepare=partial(self._with_parts, experiment),
            **vars(self),
        )
        if conclusion is None:
            on_conclusion(conclusion := perform(experiment, Task(0, _CONCLUDE)))
        return conclusion, folds[::step]

    def _with_parts(self, experiment: Experiment, tasks: list[Task]) -> list[Task]:
        """Where workers would stand idle, they first do the tasks' parts side by side."""
        count = experiment.procedures[0].n_parts
        if experiment.ends_at is not None or self.workers.width < _WORKERS_FOR_PARTS * len(tasks):
            return tasks
        parts = [(task, index) for index in range(count) for task in tasks]
        done = dict(self.workers.map(perform_part, experiment, parts))
        results = [done[at] for at in range(len(parts))]
        return [task._replace(parts=results[at :: len(tasks)]) for at, task in enumerate(tasks)]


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
