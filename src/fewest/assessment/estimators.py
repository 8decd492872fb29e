"""Users' scikit-learn estimators as procedures, and the checking of what comes with them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from fewest.assessment.procedure import Fitted, FoldResult, Procedure
from fewest.core.arrays import (
    Array,
    Bools,
    Data,
    Estimator,
    Ints,
    default_names,
    is_frame,
    take_columns,
)
from fewest.core.errors import InputError, Notice
from fewest.data import Dataset, checked_table, make_dataset
from fewest.data.entrance import index_notices, pandas_index
from fewest.data.indexes import aligned
from fewest.data.metadata import Metadata
from fewest.metrics import Metric, Needs, Task
from fewest.metrics.registry import implied_task
from fewest.models.adapter import ConstantClassifier, predictions, response_method
from fewest.models.columns import keeps_places, takes_kernel
from fewest.models.event_estimators import check_predicts_survival
from fewest.models.requests import fit_keywords
from fewest.models.routing import Routing, splits_inside
from fewest.targets import Classes
from fewest.targets.checks import is_survival


@dataclass(frozen=True)
class FittedEstimator(Fitted):
    model: Estimator
    classes: Array | None
    needs: Needs
    notices: tuple[Notice, ...] = ()
    kernel_columns: Ints | None = None
    """For a precomputed kernel: the columns that stand for the training rows."""

    def predict(self, X: Data) -> FoldResult:
        model, classes = self.model, self.classes
        X = X if self.kernel_columns is None else take_columns(X, self.kernel_columns)
        n_classes = 0 if classes is None else len(classes)
        others: tuple[Needs, ...] = () if classes is None else ("label", "proba", "score")
        offered = [each for each in others if response_method(model, each, n_classes)]
        forms = {each: predictions(model, X, each, classes) for each in {self.needs, *offered}}
        return replace(
            FoldResult.of(forms, self.needs),
            selected=selected_columns(model, X.shape[1]) if len(X.shape) == 2 else None,
            selection_score=selection_score(model),
            notices=self.notices,
        )


@dataclass(frozen=True)
class _NoColumns(FittedEstimator):
    """What stands in for a model whose selector has left it nothing."""

    constants: Mapping[Needs, Array] = field(default_factory=dict)

    def predict(self, X: Data) -> FoldResult:
        forms = {form: np.repeat(row, X.shape[0], axis=0) for form, row in self.constants.items()}
        return replace(FoldResult.of(forms, self.needs), selected=(), notices=self.notices)


@dataclass(frozen=True)
class EstimatorProcedure(Procedure):
    """Fits a fresh copy, whose inner searches are given the groups, time and weights."""

    estimator: Estimator
    metric: Metric
    validate_once: bool = False
    planned_rows: int | None = None
    scorer: Any = None
    """The user's own metric, which may be the one that some parameters are for."""

    def planned_for(self, whole: Dataset) -> Self:
        return replace(self, planned_rows=whole.n_rows)

    def validating_once(self) -> Self:
        if not splits_inside(self.estimator):
            return super().validating_once()
        return replace(self, validate_once=True)

    def fit(self, train: Dataset, deadline: float | None = None) -> FittedEstimator:
        if train.rows.time is not None:
            train = train.take(np.argsort(train.rows.time, kind="stable"))
        metadata, model, X, columns = train.metadata, clone(self.estimator), train.X, None
        if takes_kernel(model) and metadata is not None:
            columns = metadata.positions
            X = take_columns(X, columns)
        routing = Routing(
            train.response,
            train.rows,
            self.validate_once,
            planned_rows=self.planned_rows,
            metadata=metadata,
            keywords=fit_keywords(model, self.scorer, metadata.params if metadata else ()),
        )
        try:
            routing.fit(model, X, train.response.y)
        except Exception:
            if not _is_left_without_columns(model):
                raise
            return self._without_columns(train, routing.notices)
        return FittedEstimator(model, train.classes, self.metric.needs, routing.notices, columns)

    def _without_columns(self, train: Dataset, notices: tuple[Notice, ...]) -> FittedEstimator:
        response, weights, needs = train.response, train.weights, self.metric.needs
        others: tuple[Needs, ...] = ("label", "proba", "score") if train.n_classes else ()
        constants = {each: response.constant(each, weights, 1) for each in others}
        constants[needs] = response.baseline(self.metric, weights)
        model = ConstantClassifier() if train.n_classes else DummyRegressor()
        model.fit(np.zeros((train.n_rows, 1)), response.parts()[0].y, weights)
        return _NoColumns(model, train.classes, needs, notices, constants=constants)


def as_procedure(estimator: Estimator | Procedure, metric: Metric, scorer: Any = None) -> Procedure:
    if isinstance(estimator, Procedure):
        return estimator
    return EstimatorProcedure(estimator, metric, scorer=scorer)


def checked_data(
    estimators: Sequence[Estimator],
    X: Any,
    y: Any,
    params: Any = None,
    metric: Any = None,
    **about_rows: Any,
) -> tuple[Dataset, tuple[Notice, ...]]:
    """The dataset on which to judge ``estimators``. ``X`` may be one already."""
    if isinstance(X, Dataset):
        return X, ()
    task: Task = "survival" if is_survival(y) else implied_task(metric) or _task_of(estimators)
    for each in estimators if task == "survival" else ():
        check_predicts_survival(each)
    table = checked_table(X, holds="anything")
    if any(map(takes_kernel, estimators)) and table.shape != (table.shape[0],) * 2:
        raise InputError(
            f"X has shape {table.shape}, but a precomputed kernel or distance has a column for "
            "each row. Give the square matrix of all rows."
        )
    if any(map(takes_kernel, estimators)) and is_frame(table):
        table = table.to_numpy()
    about_rows, moved = aligned(pandas_index(X), {"y": y, **about_rows})
    y = about_rows.pop("y")
    metadata = Metadata.of(table.shape[0], y, params)
    params = dict(metadata.params)
    for theirs, ours in (("sample_weight", "weights"), ("groups", "groups")):
        if theirs in params and about_rows.get(ours) is None:
            about_rows[ours] = params.pop(theirs)
    data = make_dataset(table, y, task, **about_rows)
    data = replace(data, metadata=replace(metadata, params=params))
    if data.classes is not None and data.classes.dtype == object:
        # Estimators sort text far sooner than objects.
        data = replace(data, response=Classes(data.target, np.array(data.classes.tolist())))
    return data, (*moved, *index_notices(pandas_index(X), y=y, **about_rows))


def positive_class_notices(metric: Metric, data: Dataset) -> tuple[Notice, ...]:
    """Say which class is positive, where the metric cares and the labels do not tell."""
    is_one_sided = metric.interval == "f1" or (metric.needs, metric.interval) == ("score", "rate")
    if not is_one_sided or data.classes is None or data.classes[-1] == 1:
        return ()
    message = f"The {metric.title} treats {str(data.classes[-1])!r} as the positive class."
    return (Notice("positive-class", message),) * (data.n_classes == 2)


def _is_left_without_columns(model: Estimator) -> bool:
    """Whether a fit that failed had got as far as a selector that chose nothing."""
    for step in _steps(model):
        with suppress(NotFittedError, AttributeError):
            if (support := _support(step)) is not None and not support.any():
                return True
    return False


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


def selected_columns(fitted: Estimator, n_columns: int) -> tuple[int, ...] | None:
    """The input columns that were kept; ``None`` if nothing selects, or they cannot be traced."""
    positions: Ints | None = np.arange(n_columns)
    selected = None
    for step in _steps(fitted):
        if (support := _support(step)) is not None:
            if positions is None or len(support) != len(positions):
                return None
            positions = selected = positions[support]
        elif positions is not None and not keeps_places(step):
            positions = _passed_on(step, positions)
    return None if selected is None else tuple(np.unique(selected).tolist())


def selection_score(fitted: Estimator) -> float | None:
    """The best score that the estimator saw while choosing, with scikit-learn's sign."""
    parts = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    for part in reversed(parts):
        score = getattr(part, "selection_score_", getattr(part, "best_score_", None))
        if isinstance(score, int | float | np.floating) and np.isfinite(score):
            return float(score)
    return None


def _support(step: Estimator) -> Bools | None:
    mask = step.get_support() if hasattr(step, "get_support") else getattr(step, "support_", None)
    # A support vector machine uses the same name for a list of rows.
    return mask if isinstance(mask, np.ndarray) and mask.dtype == bool else None


def _steps(fitted: Estimator) -> list[Estimator]:
    if hasattr(fitted, "best_estimator_"):
        return _steps(fitted.best_estimator_)
    if isinstance(fitted, Pipeline):
        return [part for _, step in fitted.steps if hasattr(step, "fit") for part in _steps(step)]
    return [fitted]


def _passed_on(step: Estimator, positions: Ints) -> Ints | None:
    """Follow columns through a step by name. A column called ``part__age`` is still ``age``."""
    if not hasattr(step, "get_feature_names_out"):
        return None
    names = getattr(step, "feature_names_in_", default_names(len(positions)))
    place = dict(zip(names, positions, strict=False))
    try:
        outputs = step.get_feature_names_out()
    except (AttributeError, ValueError):
        return None
    found = [place.get(name, place.get(name.partition("__")[2])) for name in outputs]
    return None if None in found else np.array(found, dtype=np.intp)
