"""A result as a fitted scikit-learn estimator."""

import ast
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewest.core.arrays import Array, Floats
from fewest.core.columns import listed
from fewest.core.errors import InputError, listing
from fewest.record import Record

if TYPE_CHECKING:
    from fewest.api.result import Result

_OF_THE_OUTCOME = ("target", "labels", "event", "folds")
_OF_THE_ASSESSMENT = ("assess", "cv", "by", "time_limit")
_OF_THE_FILE = ("format", "sheet", "header", "skip_rows", "delimiter", "encoding", "samples")
_NOT_REPEATED = (*_OF_THE_OUTCOME, *_OF_THE_ASSESSMENT, *_OF_THE_FILE, "features_in_rows", "long")


class _Selected(BaseEstimator):
    """The model of a `Result`. It takes the table as `fewest.select` was given it.

    ``fit`` makes the whole choice again with ``options``, so that cross-validation of a clone is
    honest. To keep the model as it is, wrap it in scikit-learn's ``FrozenEstimator``.
    """

    def __init__(
        self,
        options: dict[str, Any],
        outcome_columns: tuple[str, ...] = (),
        lacking: tuple[str, ...] = (),
    ) -> None:
        self.options = options
        self.outcome_columns = outcome_columns
        self.lacking = lacking

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        time: ArrayLike | None = None,
    ) -> Self:
        """Choose and fit anew. The run's target is never a candidate, even if ``X`` holds it."""
        from fewest.api.selection import select

        about_rows = {"group": groups, "weight": sample_weight, "time": time}
        given = {name: values for name, values in about_rows.items() if values is not None}
        if lacking := [name for name in self.lacking if name not in given]:
            raise InputError(
                f"The run's {listing(lacking)} cannot be used again on other rows. Give fit the "
                "groups, sample_weight or time, or use set_params to supply options and clear "
                "lacking. FrozenEstimator keeps the model as it is."
            )
        options: dict[str, Any] = self.options | given
        names = set(getattr(X, "columns", ()))
        if unwanted := [name for name in self.outcome_columns if name in names]:
            options["drop"] = [*listed(options.get("drop")), *unwanted]
        return self._holding(select(X, y, dry_run=False, assess="none", **options))

    def _holding(self, result: "Result") -> Self:
        self.result_ = result
        self.features_ = result.features
        if result.classes is not None:
            self.classes_ = np.sort(result.classes)
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.result_.predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.sparse = inputs.allow_nan = inputs.categorical = inputs.string = True
        return tags


class SelectedClassifier(ClassifierMixin, _Selected):
    def predict_proba(self, X: Any) -> Floats:
        """In the order of ``classes_``, which is sorted, as scikit-learn's scorers assume."""
        check_is_fitted(self)
        assert self.result_.classes is not None
        return self.result_.predict_proba(X)[:, np.argsort(self.result_.classes)]


class SelectedRegressor(RegressorMixin, _Selected):
    pass


class SelectedSurvival(_Selected):
    def score(self, X: Any, y: Any) -> float:
        """The C-index. ``y`` has scikit-survival's form."""
        check_is_fitted(self)
        return self.result_.evaluate(X, y, metric="c_index").value


def as_estimator(result: "Result") -> _Selected:
    record = result.record
    kinds = {"classification": SelectedClassifier, "survival": SelectedSurvival}
    kind = kinds.get(record.metric.task, SelectedRegressor)
    roles, (options, lacking) = record.schema.roles, _options(record)
    outcome = tuple(roles[role].name for role in _OF_THE_OUTCOME if role in roles)
    return kind(options, outcome, lacking)._holding(result)


def _options(record: Record) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The options that made the run, and the names of those that cannot be had again.

    Values that were given row by row are in no record, and a saved one holds no estimator.
    """
    live = record.unsaved.options if record.unsaved else {}
    options: dict[str, Any] = {"task": record.metric.task}
    lacking = []
    for name, spelled in record.provenance.options.items():
        if name in _NOT_REPEATED:
            continue
        try:
            options[name] = ast.literal_eval(spelled)
        except (ValueError, SyntaxError):
            if name in live:
                options[name] = live[name]
            else:
                lacking.append(name)
    if record.budget is not None:
        options["budget"] = record.budget
    elif record.size is not None:
        options["max_features"] = max(record.size, 1)
    return options, tuple(lacking)
