"""What every selector shares: input checks, constraints and findings."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.arrays import Data, Estimator, default_names, is_frame
from fewest.core.constraints import Constraints, build_constraints
from fewest.core.errors import FewestWarning, InputError, Notice
from fewest.core.folds import Folds, draw_hold_out, ignored_by, resolve_folds
from fewest.core.units import Subset
from fewest.data import Dataset, Problem, Scorer, checked_table, make_dataset
from fewest.data.entrance import column_labels, index_notices, pandas_index
from fewest.data.metadata import Metadata
from fewest.metrics import Metric, Task
from fewest.metrics.registry import implied_task
from fewest.models.columns import column_references
from fewest.models.event_estimators import check_predicts_survival
from fewest.selectors.findings import Findings, twin_notices
from fewest.selectors.scoring import positive_class_notices, resolve_scoring
from fewest.selectors.sizes import sized
from fewest.selectors.transforming import ColumnSelector
from fewest.targets.checks import is_survival, target_for_fit
from fewest.targets.guessing import likeliest_in_an_array
from fewest.targets.several import Several, are_several

if TYPE_CHECKING:
    import polars as pl

_WARNED = (
    "candidates-failed",
    "splits-ignore-rows",
    "slow-refit",
    "weights-not-passed",
    "inner-splits-ignore-rows",
    "index-differs",
)


class BaseSelector(ColumnSelector, BaseEstimator):
    """A scikit-learn selector with fewest's constraints.

    A subclass stores the parameters annotated below. Its ``fit`` calls ``_read``, ``_constraints``,
    ``_problem`` if it cross-validates, ``_keep_findings`` if it scores subsets, and ``_select``.
    """

    # Groups and time are asked for by default, since ignoring them leaks.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True}

    estimator: Estimator
    n_features: Any
    scoring: Any
    cv: Any
    keep: Any
    drop: Any
    bundle: Any
    costs: Any
    budget: float | None
    max_features: int | None
    random_state: Any

    @property
    def subsets_(self) -> "pl.DataFrame":
        """The best subset of each size that was scored, with its fold scores."""
        findings = self._scored()
        return findings.frame(findings.by_size)

    @property
    def frontier_(self) -> "pl.DataFrame":
        """The subsets that beat every cheaper one. Without ``costs``, each column costs 1."""
        findings = self._scored()
        return findings.frame(findings.frontier)

    def _scored(self) -> Findings:
        check_is_fitted(self)
        if self._findings is None:
            raise AttributeError("No size was cross-validated. Fit with cut='cv'.")
        return self._findings

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        if isinstance(self.estimator, BaseEstimator):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse = inner.sparse
            tags.input_tags.positive_only = inner.positive_only
            tags.input_tags.allow_nan = _may_take_missing(self.estimator)
        return tags

    def get_metadata_routing(self) -> MetadataRouter:
        """Ask for groups and time, and for whatever the estimator and the scorer ask for."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        parts = {"estimator": (self._fitted_model(), "fit"), "scorer": (self.scoring, "score")}
        for name, (part, method) in parts.items():
            if hasattr(part, "get_metadata_routing"):
                mapping = MethodMapping().add(caller="fit", callee=method)
                mapping.add(
                    caller="fit_transform", callee=method
                )  # Older versions need it spelled out.
                router.add(**{name: part}, method_mapping=mapping)
        return router

    def _fitted_model(self) -> Estimator:
        """The estimator whose ``fit`` is given further parameters."""
        return self.estimator

    def _read(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        params: Mapping[str, Any] | None = None,
        *,
        task: Task | None = None,
    ) -> Dataset:
        """Check the arguments of ``fit``. The task is the estimator's, or else the target's."""
        self.__dict__.pop("support_", None)
        self._findings: Findings | None = None
        self.notices_: list[Notice] = []
        X = checked_table(
            X, holds="cells" if _is_composite(self.estimator) else "numbers", by="csc"
        )
        names = self._learn_columns(X)
        check = Several.checked if are_several(y) and not is_survival(y) else target_for_fit
        if is_survival(y):
            check_predicts_survival(self.estimator)
        task = "survival" if is_survival(y) else implied_task(self.scoring) or task
        target = check(y, X.shape[0], task or task_of(self.estimator))
        data = make_dataset(X, target, groups=groups, time=time, weights=sample_weight, names=names)
        data = replace(data, metadata=Metadata.of(data.n_rows, y, params))
        self._tell(
            *index_notices(
                pandas_index(X), y=y, groups=groups, time=time, sample_weight=sample_weight
            )
        )
        self._keeps_frames = is_frame(X) and bool(data.coded[1].any())
        return data

    def _guess_task(self, data: Dataset, remedy: str) -> Dataset:
        if isinstance(data.response, Several):
            return data
        response, notices = likeliest_in_an_array(data.response, remedy)
        self._tell(*notices)
        return replace(data, response=response)

    def _learn_columns(self, X: Data) -> Sequence[str]:
        self._labels = column_labels(X) if is_frame(X) else []
        if type(X) is np.ndarray:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
        else:
            validate_data(self, X, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return default_names(X.shape[1])

    def _constraints(self, data: Dataset) -> Constraints:
        """The units and sizes on offer. NaN is refused unless the estimator may take it."""
        constraints = build_constraints(
            data.names,
            keep=self.keep,
            drop=self.drop,
            bundles=self.bundle,
            costs=self.costs,
            budget=self.budget,
            max_features=self.max_features,
            labels=self._labels,
        )
        if not _may_take_missing(self.estimator):
            data.refuse_missing(type(self.estimator).__name__, constraints.units.members)
        return replace(constraints, space=sized(constraints.space, self.n_features))

    def _metric(self, scoring: Any, model: Estimator, data: Dataset) -> Metric | Scorer:
        metric = resolve_scoring(scoring, model, data)
        if getattr(metric, "is_relative", False) and (data.target == data.target[0]).all():
            raise InputError("y is constant, so no column can explain it. Check the target.")
        self._tell(*positive_class_notices(scoring, data.classes))
        return metric

    def _problem(self, data: Dataset, constraints: Constraints, folds: Folds) -> Problem:
        """The question to answer, from ``estimator`` and ``scoring``."""
        self._tell(*folds.notices)
        metric = self._metric(self.scoring, self._fitted_model(), data)
        is_plain = isinstance(metric, Metric) and _ignores_frames(self._fitted_model())
        if is_plain and not self._keeps_frames and not (data.metadata and data.metadata.params):
            data = replace(data, X=data.coded[0], metadata=None)
        return Problem(data, folds, metric, constraints.units)

    def _tell(self, *notices: Notice) -> None:
        """Record notices, and warn too of those that the user cannot have meant."""
        for notice in notices:
            self.notices_.append(notice)
            if notice.code in _WARNED:
                warnings.warn(notice.message, FewestWarning, stacklevel=2)

    def _keep_findings(self, findings: Findings) -> None:
        self._findings = findings
        self.selection_score_ = float(findings.offset - findings.chosen.loss)

    def _select(
        self, constraints: Constraints, subset: Subset, twins: Mapping[str, list[str]]
    ) -> None:
        """Record the answer, and the exact copies of its columns."""
        names = map(constraints.name, subset) if twins else ()
        self.twins_ = {name: twins[name] for name in names if name in twins}
        self._tell(*twin_notices(self.twins_))
        support = np.zeros(self.n_features_in_, dtype=bool)
        support[constraints.units.columns(subset)] = True
        self.n_features_to_select_ = len(subset)
        self.support_ = support


def task_of(estimator: Estimator) -> Task | None:
    """The task that a classifier or a regressor stands for; None for anything else."""
    tasks: dict[Any, Task] = {"classifier": "classification", "regressor": "regression"}
    has_tags = isinstance(estimator, BaseEstimator)
    return tasks.get(get_tags(estimator).estimator_type) if has_tags else None


def _may_take_missing(estimator: Estimator) -> bool:
    if not isinstance(estimator, BaseEstimator) or _is_composite(estimator):
        return True
    return get_tags(estimator).input_tags.allow_nan


def _ignores_frames(estimator: Estimator) -> bool:
    """Whether a frame of numbers would only be turned into an array, again for every fit."""
    is_plain = type(estimator).__module__.startswith("sklearn.") and not _is_composite(estimator)
    return is_plain and not column_references(estimator)


def _is_composite(estimator: Estimator) -> bool:
    """Whether ``estimator`` holds others, which may impute or encode whatever its tags say."""
    return any(
        hasattr(estimator, name) for name in ("steps", "estimator", "estimators", "regressor")
    )


_LEAKS = {
    "groups": "puts rows of one group on both sides of a split",
    "time": "trains on rows that are no earlier than its test rows",
}


def draw_splits(cv: Any, data: Dataset, seed: int) -> Folds:
    """Folds from a count, a share to hold out, a splitter or a list of splits."""
    rows, strata = data.rows, data.response.strata
    if isinstance(cv, float):
        return draw_hold_out(data.n_rows, cv, classes=strata, rows=rows, seed=seed)
    cv = 5 if cv is None else cv
    folds = resolve_folds(cv, data.X, data.response.y, strata, rows, seed)
    if isinstance(cv, Integral) or not (ignored := ignored_by(folds, rows)):
        return folds
    leak = _LEAKS[ignored[0]]
    message = f"The given cv {leak}, which flatters the scores. Give a number of folds instead."
    return replace(folds, notices=(*folds.notices, Notice("splits-ignore-rows", message)))
