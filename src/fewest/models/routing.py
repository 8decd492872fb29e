"""Handing groups, time and weights down to every part of an estimator that can use them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Array, Data, Estimator, Ints
from fewest.core.errors import Notice, listing
from fewest.core.folds import Split, draw_folds, draw_hold_out, ignored_by
from fewest.core.rows import Rows
from fewest.data.metadata import Metadata
from fewest.models.requests import asked_by_fit, routing_is_on
from fewest.targets import Target

USUAL_FOLDS = 5
VALIDATION_SHARE = 1 / 3


def _is_search(estimator: Estimator) -> bool:
    """Whether this is a search over settings in the manner of ``GridSearchCV``."""
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "refit"))


@dataclass
class Routing:
    """Prepares one estimator for one set of training rows, and notes what it could not reach.

    scikit-learn reads a number of folds as "ignore groups and time", so such a ``cv`` is replaced
    by splits that respect them. That is possible only for a part that is fitted on exactly these
    rows, and not for one inside another search.
    """

    response: Target
    rows: Rows
    validate_once: bool = False
    """Whether to choose on a single validation split, in place of each inner ``cv``."""
    weighs_preparation: bool = True
    """Whether scalers and their like get the weights too, or only models and searches do."""
    planned_rows: int | None = None
    """The rows of the final fit, for a part whose candidates depend on their number."""
    metadata: Metadata | None = None
    keywords: Mapping[str, str] = field(default_factory=dict)
    """Those of the metadata's parameters that ``fit`` is given, and the keyword of each."""
    unsplit: list[str] = field(default_factory=list)
    unweighted: list[str] = field(default_factory=list)

    def fit(self, estimator: Estimator, X: Data, y: Array, **options: Any) -> Estimator:
        """Fit ``estimator``, which is changed, on the rows that this routing describes."""
        arguments = self.prepare(estimator)
        if self.metadata is not None:
            y, given = self.metadata.labelled(y), self.metadata.arguments(self.keywords)
            options |= {self.keywords[name]: value for name, value in given.items()}
        if self.keywords and routing_is_on():
            estimator.fit(X, y, **self._requested_by(estimator), **options)
        elif arguments:
            with config_context(enable_metadata_routing=False):
                estimator.fit(X, y, **arguments | options)
        else:
            estimator.fit(X, y, **options)
        return estimator

    def _requested_by(self, estimator: Estimator) -> dict[str, Any]:
        """Where scikit-learn routes a user's own parameters, it must route ours as well."""
        asked = asked_by_fit(estimator, self._known)
        if "sample_weight" in self._known and "sample_weight" not in asked:
            self.unweighted.append(type(estimator).__name__)
        return {keyword: self._known[name] for name, keyword in asked.items()}

    @property
    def _known(self) -> dict[str, Any]:
        rows, weights = self.rows, self.response.estimator_weights(self.rows.weights)
        known = {"groups": rows.groups, "time": rows.time, "sample_weight": weights}
        both = {**known, "planned_rows": self.planned_rows}
        return {name: value for name, value in both.items() if value is not None}

    def prepare(self, estimator: Estimator, sees_all: bool = True) -> dict[str, Any]:
        """Set the inner splits of ``estimator`` in place, and return arguments for its ``fit``."""
        if isinstance(estimator, Pipeline):
            return self._prepare_steps(estimator, sees_all)
        known = self._known
        arguments = {name: known[name] for name in known if has_fit_parameter(estimator, name)}
        if hasattr(estimator, "cv") and not isinstance(estimator.cv, str):
            wanted = known.keys() & {"groups", "time"}
            draws_well = _is_ours(estimator) and wanted <= set(arguments)
            if self.validate_once or (wanted and not draws_well):
                self._set_splits(estimator, sees_all)
        return arguments | self._prepare_inside(estimator, sees_all, "sample_weight" in arguments)

    @property
    def notices(self) -> tuple[Notice, ...]:
        found = []
        if self.unsplit:
            message = (
                f"The inner splits of {listing(dict.fromkeys(self.unsplit))} do not follow the "
                "groups, time order or validation split. The estimate is still honest, but the "
                "choices may be worse. Give the outermost search a number of folds as its cv."
            )
            found.append(Notice("inner-splits-ignore-rows", message))
        if self.unweighted:
            message = (
                f"The weights cannot be passed to {listing(dict.fromkeys(self.unweighted))}. "
                "They still count in every score."
            )
            found.append(Notice("weights-not-passed", message))
        return tuple(found)

    def _prepare_steps(self, pipeline: Pipeline, sees_all: bool) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        is_resampled = False
        for name, step in pipeline.steps:
            if not hasattr(step, "fit"):
                continue
            routing = self._for_step(step, pipeline)
            if is_resampled:
                routing._note_unreached(step)
            else:
                arguments |= {f"{name}__{k}": v for k, v in routing.prepare(step, sees_all).items()}
            is_resampled |= hasattr(step, "fit_resample")
        return arguments

    def _note_unreached(self, step: Estimator) -> None:
        """Nothing is known of the rows that a resampler puts out."""
        is_ordered = self.rows.groups is not None or self.rows.time is not None
        if splits_inside(step) and (is_ordered or self.validate_once):
            self.unsplit.append(f"{type(step).__name__} after a resampler")
        if self.rows.weights is not None:
            self.unweighted.append(f"{type(step).__name__} after a resampler")

    def _for_step(self, step: Estimator, pipeline: Pipeline) -> Self:
        if self.weighs_preparation or step is pipeline.steps[-1][1] or splits_inside(step):
            return self
        return replace(self, rows=replace(self.rows, weights=None))

    def _prepare_inside(
        self, estimator: Estimator, sees_all: bool, weighted: bool
    ) -> dict[str, Any]:
        name = type(estimator).__name__
        inner = _forwarded_to(estimator)
        if inner is None:
            if self.rows.weights is not None and not weighted:
                self.unweighted.append(name)
            if self.rows.groups is not None or self.rows.time is not None:
                self.unsplit += _inner_splitters(estimator)
            return {}
        if not _is_search(estimator):
            return self.prepare(inner, sees_all)
        # A search keeps a bare `groups` for its own splitter, so the estimator never sees it.
        bare = not isinstance(inner, Pipeline) and hasattr(inner, "cv")
        if bare and self.rows.groups is not None:
            self.unsplit.append(type(inner).__name__)
        arguments = replace(self, validate_once=False).prepare(inner, sees_all=False)
        if self.rows.weights is not None and "sample_weight" not in arguments:
            self.unweighted.append(f"the scorer of {name}")
        return arguments

    def _set_splits(self, estimator: Estimator, sees_all: bool) -> None:
        needs_partition = isinstance(estimator, StackingClassifier | StackingRegressor)
        forward = self.rows.time is not None or self.validate_once
        if not sees_all or isinstance(estimator, TargetEncoder) or (needs_partition and forward):
            self.unsplit.append(type(estimator).__name__)
            return
        splits = self._splits(estimator.cv)
        estimator.set_params(cv=splits)
        if ignored_by(splits, self.rows):
            self.unsplit.append(type(estimator).__name__)

    def _splits(self, cv: Any) -> list[Split]:
        target, classes, rows = self.response.values, self.response.strata, self.rows
        n_rows = len(target)
        if self.validate_once:
            return list(draw_hold_out(n_rows, VALIDATION_SHARE, classes=classes, rows=rows))
        if cv is None or isinstance(cv, Integral):
            return list(draw_folds(n_rows, int(cv or USUAL_FOLDS), classes=classes, rows=rows))
        if not hasattr(cv, "split"):
            return list(cv)
        return list(cv.split(target[:, None], target, _groups_for(cv, rows)))


def splits_inside(estimator: Estimator) -> bool:
    """Whether some part of the estimator makes a choice by splitting its rows."""
    return hasattr(estimator, "cv") or bool(_parts_with_cv(estimator))


def _groups_for(splitter: Any, rows: Rows) -> Ints | None:
    """scikit-learn's splitters warn of groups that they do not use."""
    name = type(splitter).__name__
    ignores = type(splitter).__module__.startswith("sklearn.") and "Group" not in name
    return None if ignores else rows.groups


def _is_ours(estimator: Estimator) -> bool:
    return any(kind.__module__.startswith("fewest.") for kind in type(estimator).__mro__)


def _forwarded_to(estimator: Estimator) -> Estimator | None:
    """The inner estimator that receives whatever this one's ``fit`` does not know."""
    if isinstance(estimator, TransformedTargetRegressor):
        return estimator.regressor
    wraps = isinstance(estimator, RFE | SelectFromModel) and not isinstance(estimator, RFECV)
    return estimator.estimator if wraps or _is_search(estimator) else None


def _parts_with_cv(estimator: Estimator) -> list[Estimator]:
    return [part for part in estimator.get_params().values() if hasattr(part, "cv")]


def _inner_splitters(estimator: Estimator) -> list[str]:
    return [type(part).__name__ for part in _parts_with_cv(estimator)]
