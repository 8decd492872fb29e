"""The checked inputs of ``assess`` and ``compare``, and the running of their folds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, TypeVar

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from fewest.assessment.judging import FoldResult, judge_fold
from fewest.assessment.plan import Plan, check_supported, plan_assessment, plan_from_folds
from fewest.core.arrays import Array, Data, Estimator, default_names, is_frame, refuse_lazy_frame
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.folds import Split, resolve_folds
from fewest.core.metrics import Metric, Task, get_metric
from fewest.core.progress import Callback
from fewest.core.rows import Rows
from fewest.core.targets import HasTarget, checked_target
from fewest.evaluation.fingerprint import fingerprint
from fewest.evaluation.journal import Journal
from fewest.evaluation.tasks import run_tasks
from fewest.evaluation.workers import Workers

T = TypeVar("T")


@dataclass(frozen=True)
class Study(HasTarget):
    """Estimators, and the data and metric by which they are judged."""

    estimators: Sequence[Estimator]
    X: Data
    target: Array
    classes: Array | None
    rows: Rows
    metric: Metric

    @classmethod
    def checked(
        cls, estimators: Sequence[Estimator], X: Any, y: Any, metric: str | None, **given: Any
    ) -> Self:
        """``given`` holds the user's ``groups``, ``time`` and ``weights``."""
        task, table = _task_of(estimators), _table(X)
        target, classes = checked_target(y, table.shape[0], task)
        if classes is not None and classes.dtype == object:
            classes = np.array(classes.tolist())  # Estimators sort text far sooner than objects.
        rows = Rows.checked(len(target), **given)
        return cls(estimators, table, target, classes, rows, get_metric(metric, task))

    @property
    def names(self) -> list[str] | None:
        if is_frame(self.X):
            return [str(name) for name in nw.from_native(self.X).columns]
        return default_names(self.X.shape[1]) if len(self.X.shape) == 2 else None

    def plan(self, method: str, cv: Any, seed: int, **options: Any) -> Plan:
        """``options`` are those of `plan_assessment`."""
        check_count("seed", seed, least=0)
        target, rows = self.target, self.rows
        check_supported(target, self.n_classes, rows, self.classes)
        if cv is None or isinstance(cv, Integral):
            count = None if cv is None else int(cv)
            return plan_assessment(
                method, target, self.n_classes, rows, seed=seed, n_folds=count, **options
            )
        if method not in ("auto", "nested") or options.get("repeats") or options.get("test_size"):
            raise InputError(
                "cv already fixes the splits. Leave out method, repeats and test_size."
            )
        return self.plan_for(cv, seed)

    def plan_for(self, cv: Any, seed: int) -> Plan:
        """The plan whose splits are just those of ``cv``."""
        folds = resolve_folds(cv, self.X, self.target, self.strata, self.rows, seed)
        return plan_from_folds(folds, self.rows)

    def judge(self, index: int, split: Split, validate_once: bool = False) -> FoldResult:
        parts = self.X, self.target, self.classes, self.rows, split, self.metric
        return judge_fold(self.estimators[index], *parts, validate_once=validate_once)


@dataclass(frozen=True)
class Runner:
    """Runs tasks in parallel, with progress, and with a journal from which to resume."""

    workers: Workers
    journal: Journal | None
    callback: Callback | None

    def run(self, function: Any, shared: Any, tasks: Any, kind: type[T], stage: str) -> list[T]:
        results = run_tasks(function, shared, tasks, kind=kind, stage=stage, **vars(self))
        return [result for result in results if result is not None]

    def folds(self, study: Study, plan: Plan) -> list[list[FoldResult]]:
        """For each estimator, its result on each split."""
        count = len(plan)
        tasks = range(len(study.estimators) * count)
        results = self.run(_judge, (study, plan), tasks, FoldResult, "Assessing")
        return [results[start : start + count] for start in tasks[::count]]


@contextmanager
def running(
    study: Study,
    plan: Plan,
    seed: int,
    n_jobs: int | None,
    scheduler: Any,
    checkpoint: str | os.PathLike[str] | None,
    callback: Callback | None,
) -> Iterator[Runner]:
    with ExitStack() as stack:
        journal = None
        if checkpoint is not None:
            identity = {
                "the data": fingerprint([study.X, study.target, study.classes, study.rows]),
                "the estimator": fingerprint(list(study.estimators)),
                "the metric": study.metric.name,
                "the seed": str(seed),
                "the method": plan.method,
                "the splits": fingerprint([plan.folds.tests, plan.folds.trains]),
            }
            journal = stack.enter_context(Journal(checkpoint, identity, resume=True))
        yield Runner(stack.enter_context(Workers(n_jobs, scheduler)), journal, callback)


def _judge(shared: tuple[Study, Plan], task: int) -> FoldResult:
    study, plan = shared
    index, fold = divmod(task, len(plan))
    return study.judge(index, plan.split(fold), plan.method == "train_validation_test")


def _task_of(estimators: Sequence[Estimator]) -> Task:
    if not estimators:
        raise InputError("The list of estimators is empty. Give at least one.")
    for each in estimators:
        known = hasattr(each, "__sklearn_tags__") and not isinstance(each, type)
        if not (known and (is_classifier(each) or is_regressor(each))):
            raise InputError(
                f"{getattr(each, '__name__', type(each).__name__)} is not an instance of a "
                "classifier or regressor. Put a selector in a pipeline that ends with a model."
            )
    if len({is_classifier(each) for each in estimators}) > 1:
        raise InputError("The estimators mix classifiers and regressors. Give one kind.")
    return "classification" if is_classifier(estimators[0]) else "regression"


def _table(X: Any) -> Data:
    """Anything whose rows can be picked. Its contents are for the estimator to judge."""
    refuse_lazy_frame(X)
    table = X if is_frame(X) else X.tocsr() if sparse.issparse(X) else np.asarray(X)
    if len(table.shape) == 0 or 0 in table.shape:
        raise InputError(f"X has shape {table.shape}. Give at least one row and one column.")
    return table
