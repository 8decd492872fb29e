"""The evaluator for any estimator: fit it again for every subset and fold."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fewest.core.arrays import Data, Estimator, Floats, Ints, is_frame, take_columns, take_rows
from fewest.core.batches import Batch
from fewest.core.errors import InputError, Notice
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.data.metadata import Metadata
from fewest.execution.workers import Workers
from fewest.metrics import Metric
from fewest.models.adapter import (
    ConstantClassifier,
    FoldModels,
    PooledClassifier,
    PooledRegressor,
    predictions,
    takes_keyword,
)
from fewest.models.columns import (
    acceptable_names,
    column_references,
    narrow,
    narrowed_parameters,
    refuse_kernel,
)
from fewest.models.requests import asked_by_scorer, fit_keywords, routing_is_on
from fewest.models.routing import Routing
from fewest.targets.checks import is_survival
from fewest.wrapper.evaluator import Evaluator, Outcome
from fewest.wrapper.racing import FINALISTS, race

_INTERRUPTED = "Training interrupted by user"
"""scikit-learn's networks catch Ctrl-C, and only warn with these words."""


@dataclass(frozen=True)
class RefitTask:
    """Subsets to score. ``scores`` counts folds, or is ``range(1)`` when they are pooled."""

    subsets: Sequence[Subset]
    scores: range
    checked: bool = False
    """Whether scikit-learn validates the parameters and the data, which is needed only once."""


class Refitter:
    """All that a process needs to score subsets of one problem."""

    def __init__(self, estimator: Estimator, problem: Problem) -> None:
        _check_scorer(problem)
        refuse_kernel(estimator)
        self.estimator = clone(estimator)
        self.problem = problem
        self.y = problem.data.response.y
        self.metadata = problem.data.metadata or Metadata.of(len(self.y), None, None)
        self.keywords = fit_keywords(estimator, problem.metric, self.metadata.params)
        self.scorer_keywords = asked_by_scorer(problem.metric, self.metadata.params)
        self.follows_requests = bool(self.keywords) and routing_is_on()
        about_rows = (
            *vars(problem.data.rows).values(),
            problem.data.response.estimator_weights(None),
        )
        self.is_routed = bool(self.keywords) or any(each is not None for each in about_rows)
        self.new_names = acceptable_names(estimator, problem.X)
        self.refers_to_columns = bool(column_references(estimator))
        # What cannot be followed is refused now, and not as a failure of every candidate.
        self._about_columns(np.arange(problem.X.shape[1]))
        if self.refers_to_columns:
            narrow(clone(estimator), self._labels, np.arange(problem.X.shape[1]))
        # A composite can make a NaN of its own between two steps, so it keeps its checks.
        self.is_finite = not _is_composite(estimator) and _fits_float32(problem.X)
        self.is_plain_tree = (
            type(estimator) in (DecisionTreeClassifier, DecisionTreeRegressor)
            and estimator.criterion != "poisson"
            and isinstance(problem.X, np.ndarray)
            and self.is_finite
            and not self.keywords
        )

    @property
    def notices(self) -> tuple[Notice, ...]:
        routing = self.routing(self.problem.folds.train(0))
        routing.prepare(clone(self.estimator))
        return routing.notices

    def routing(self, train: Ints) -> Routing:
        data = self.problem.data
        return Routing(data.response.take(train), data.rows.take(train), weighs_preparation=False)

    def _routing_for(self, subset: Subset, train: Ints) -> Routing:
        if not subset:
            return self.routing(train)
        metadata = self.metadata.take(train).narrowed(partial(self._columns, subset))
        changed = self._about_columns(self.problem.units.columns(subset))
        metadata = replace(metadata, params={**metadata.params, **changed})
        return replace(self.routing(train), metadata=metadata, keywords=self.keywords)

    def _about_columns(self, columns: Ints) -> dict[str, Any]:
        params = {name: self.metadata.params[name] for name in self.keywords}
        return narrowed_parameters(self.estimator, params, self._labels, columns) if params else {}

    def model_for(self, subset: Subset) -> Estimator:
        if not subset:
            has_classes = self.problem.n_classes or is_classifier(self.estimator)
            return ConstantClassifier() if has_classes else DummyRegressor()
        model = deepcopy(self.estimator)
        if self.refers_to_columns:
            narrow(model, self._labels, self.problem.units.columns(subset))
        return model

    @property
    def _labels(self) -> list[Any]:
        X = self.problem.X
        return list(X.columns if is_frame(X) else self.problem.data.names)

    def losses_by_fold(self, subsets: Sequence[Subset]) -> Floats:
        """The losses where each fold has a subset of its own."""
        fitted = [
            self._fit(each, self._columns(each), fold, {}) for fold, each in enumerate(subsets)
        ]
        if self.problem.is_pooled:
            return np.array([self._pooled_loss(iter(fitted), self.problem.X, {})])
        return np.array([self._fold_loss(*each, fold, {}) for fold, each in enumerate(fitted)])

    def answer(self, task: RefitTask) -> list[Outcome]:
        settings = config_context(
            assume_finite=self.is_finite and not (task.checked or self.keywords),
            skip_parameter_validation=not task.checked,
            enable_metadata_routing=self.follows_requests,
        )
        with settings, _interruptible():
            return [self._outcome(subset, task) for subset in task.subsets]

    def _outcome(self, subset: Subset, task: RefitTask) -> Outcome:
        try:
            losses = self._losses(subset, task)
        except Exception as error:
            if isinstance(error, MemoryError) or str(error).startswith(_INTERRUPTED):
                raise
            return error
        if np.isfinite(losses).all():
            return losses
        return ValueError("The score is not a finite number on some fold.")

    def _losses(self, subset: Subset, task: RefitTask) -> Floats:
        problem = self.problem
        if not subset and isinstance(problem.metric, Metric):
            return problem.constant_losses()[0, task.scores]
        # Trees offer to skip their input checks, if they are given single precision.
        is_lean = self.is_plain_tree and bool(subset) and not task.checked
        options = {"check_input": False} if is_lean else {}
        X = self._columns(subset).astype(np.float32) if is_lean else self._columns(subset)
        if problem.is_pooled:
            fitted = (self._fit(subset, X, fold, options) for fold in range(len(problem.folds)))
            return np.array([self._pooled_loss(fitted, X, options)])
        return np.array(
            [
                self._fold_loss(*self._fit(subset, X, fold, options), fold, options)
                for fold in task.scores
            ]
        )

    def _columns(self, subset: Subset, table: Data = None) -> Data:
        """These columns of the problem's table, or of a validation table."""
        if not subset:
            return np.zeros((len(self.y), 1))
        X, columns = self.problem.X, self.problem.units.columns(subset)
        if table is not None and is_frame(table) and is_frame(X):
            columns = _same_columns(X, columns, table)
        X = take_columns(X if table is None else table, columns)
        if self.new_names and is_frame(X):
            frame = nw.from_native(X)
            X = frame.rename({n: self.new_names.get(n, n) for n in frame.columns}).to_native()
        return X.tocsr() if sparse.issparse(X) else X

    def _fit(
        self, subset: Subset, X: Data, fold: int, options: dict[str, Any]
    ) -> tuple[Estimator, Data]:
        """The fold's model, and the rows that it has not seen."""
        problem, train = self.problem, self.problem.folds.train(fold)
        model, known = self.model_for(subset), take_rows(X, train)
        if not subset and is_survival(self.y):
            model.fit(known, np.zeros(len(train)))
        elif self.is_routed:
            self._routing_for(subset, train).fit(model, known, self.y[train], **options)
        else:
            model.fit(known, self._target(train), **options)
        return model, take_rows(X, problem.folds.tests[fold])

    def _fold_loss(
        self, model: Estimator, unseen: Data, fold: int, options: dict[str, Any]
    ) -> float:
        problem, metric, test = self.problem, self.problem.metric, self.problem.folds.tests[fold]
        if not isinstance(metric, Metric):
            return self._scorer_loss(model, unseen, test)
        predicted = predictions(model, unseen, metric.needs, problem.classes, **options)
        weights = None if problem.weights is None else problem.weights[test]
        return metric.loss(problem.target[test], predicted, weights)

    def _pooled_loss(
        self, fitted: Iterator[tuple[Estimator, Data]], X: Data, options: dict[str, Any]
    ) -> float:
        problem, metric = self.problem, self.problem.metric
        if not isinstance(metric, Metric):
            rows = problem.folds.held_out
            return self._scorer_loss(self._as_one_model(list(fitted)), take_rows(X, rows), rows)
        parts = [predictions(*fold, metric.needs, problem.classes, **options) for fold in fitted]
        return float(problem.fold_losses(np.concatenate(parts)[None])[0, 0])

    def _as_one_model(self, fitted: FoldModels) -> Estimator:
        classes = self.problem.classes
        return PooledRegressor(fitted) if classes is None else PooledClassifier(fitted, classes)

    def _scorer_loss(self, model: Estimator, X: Data, rows: Ints) -> float:
        scorer, weights = self.problem.metric, self.problem.weights
        assert not isinstance(scorer, Metric)
        options = {} if weights is None else {"sample_weight": weights[rows]}
        given = self.metadata.take(rows).arguments(self.scorer_keywords)
        options |= {self.scorer_keywords[name]: value for name, value in given.items()}
        with config_context(enable_metadata_routing=bool(given) or None):
            return -float(scorer(model, X, self._target(rows), **options))

    def _target(self, rows: Ints) -> Any:
        return self.metadata.take(rows).labelled(self.y[rows])


def _same_columns(X: Data, columns: Ints, table: Data) -> Ints:
    """Where ``table`` has these columns of ``X``: by name, and failing that by position."""
    labels, places = list(X.columns), {name: at for at, name in enumerate(table.columns)}
    return np.array([places.get(labels[column], column) for column in columns])


@contextmanager
def _interruptible() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=_INTERRUPTED)
        try:
            yield
        except UserWarning as warning:
            raise KeyboardInterrupt from warning


def _is_composite(estimator: Estimator) -> bool:
    return any(hasattr(value, "fit") for value in estimator.get_params().values())


def _fits_float32(X: Data) -> bool:
    """Whether ``X`` is a matrix that is finite, even for a model in single precision."""
    values = X.data if sparse.issparse(X) else X
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return False
    largest = float(np.finfo(np.float32).max)
    return -largest <= float(values.min(initial=0)) and float(values.max(initial=0)) <= largest


def _check_scorer(problem: Problem) -> None:
    if problem.weights is None or isinstance(problem.metric, Metric):
        return
    if not takes_keyword(problem.metric, "sample_weight"):
        raise InputError(
            "The scorer takes no sample_weight, so it would ignore the weights. "
            "Add that argument to it, or use a built-in metric."
        )


_TASKS_PER_WORKER = 8
"""Enough that workers finish a batch together, and few enough that messages cost little."""


class RefitEvaluator(Evaluator):
    """Scores subsets by cross-validating a copy of ``estimator`` on their columns.

    With ``racing``, subsets of one size in one batch compete fold by fold, and those far behind
    are abandoned. That is quicker, but can miss the best. ``workers`` share each batch, and never
    change a result. ``notices`` says what the groups, time or weights cannot reach.
    """

    engine = "refit"

    def __init__(
        self,
        estimator: Estimator,
        problem: Problem,
        *,
        racing: bool = False,
        workers: Workers | None = None,
    ) -> None:
        self.problem = problem
        self.racing = racing
        self.workers = workers or Workers()
        self.failures = []
        self._refitter = Refitter(estimator, problem)
        self._is_validated = False
        self.notices = self._refitter.notices

    def evaluate(self, batch: Batch) -> Floats:
        subsets = [batch.subset(position) for position in range(len(batch))]
        n_scores = self.problem.n_scores
        if not self.racing or n_scores == 1:
            return self._losses(subsets, range(n_scores))
        losses = np.empty((len(subsets), n_scores))
        sizes = np.array([len(subset) for subset in subsets])
        for size in np.unique(sizes):
            positions = np.flatnonzero(sizes == size)
            losses[positions] = self._race([subsets[position] for position in positions])
        return losses

    def _race(self, subsets: Sequence[Subset]) -> Floats:
        def score(rivals: Ints, folds: range) -> Floats:
            return self._losses([subsets[rival] for rival in rivals], folds)

        if len(subsets) <= FINALISTS:
            return self._losses(subsets, range(self.problem.n_scores))
        return race(score, len(subsets), self.problem.n_scores)

    def _losses(self, subsets: Sequence[Subset], scores: range) -> Floats:
        outcomes = self._validate_on(subsets, scores)
        outcomes += self._share_out(subsets[len(outcomes) :], scores)
        return self._tabulate(outcomes, len(scores))

    def _validate_on(self, subsets: Sequence[Subset], scores: range) -> list[Outcome]:
        """Score the first subsets with all of scikit-learn's checks, until one has passed them."""
        outcomes: list[Outcome] = []
        for subset in subsets:
            if self._is_validated:
                break
            task = RefitTask([subset], scores, checked=True)
            outcomes += dict(Workers().map(Refitter.answer, self._refitter, [task]))[0]
            self._is_validated = bool(subset) and not isinstance(outcomes[-1], Exception)
        return outcomes

    def _share_out(self, subsets: Sequence[Subset], scores: range) -> list[Outcome]:
        width = self.workers.width
        size = max(1, len(subsets) // (1 if width == 1 else width * _TASKS_PER_WORKER))
        tasks = [RefitTask(subsets[at : at + size], scores) for at in range(0, len(subsets), size)]
        answers = dict(self.workers.map(Refitter.answer, self._refitter, tasks))
        return [outcome for index in range(len(tasks)) for outcome in answers[index]]
