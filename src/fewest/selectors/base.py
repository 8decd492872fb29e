"""What every selector shares: input checks, constraints, folds, size rules and ``transform``."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.arrays import Bools, Data, Estimator, default_names, is_frame, take_columns
from fewest.core.errors import FewestWarning, InputError, Notice, listing, unknown
from fewest.core.folds import Folds, draw_hold_out, ignored_by, resolve_folds
from fewest.core.metrics import Metric, Task
from fewest.core.problem import Problem
from fewest.core.rows import Rows
from fewest.core.space import Menu, Space, build_menu
from fewest.core.targets import target_for_fit
from fewest.core.units import Subset
from fewest.evaluation.archive import Record
from fewest.evaluation.sizes import lowest_loss, within_error_bar
from fewest.search.counting import free_units, largest_size, unit_costs
from fewest.selectors.inputs import (
    Inputs,
    checked_table,
)
from fewest.selectors.scoring import positive_class_notices, resolve_scoring

SIZE_RULES = {"auto": within_error_bar, "best": lowest_loss}

_WARNED = ("candidates-failed", "splits-ignore-rows", "slow-refit", "weights-not-passed")
_LEAKS = {
    "groups": "puts rows of one group on both sides of a split",
    "time": "trains on rows that are no earlier than its test rows",
}


class BaseSelector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector with fewest's constraints.

    A subclass stores the parameters annotated below. Its ``fit`` calls ``_read``, ``_menu``,
    ``_problem`` if it cross-validates, and last ``_select``.
    """

    # Groups and time are asked for by default, since ignoring them leaks.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True}

    estimator: Estimator
    scoring: Any
    cv: Any
    keep: Any
    drop: Any
    bundle: Any
    costs: Any
    budget: float | None
    max_features: int | None
    random_state: Any

    def transform(self, X: Any) -> Data:
        """Keep the selected columns.

        The columns of a frame are matched by name, and only the selected ones are needed. The
        result is an array unless ``set_output`` asks otherwise, or the frame given to ``fit`` had
        columns that an array of numbers cannot hold.
        """
        check_is_fitted(self)
        if not is_frame(X):
            return super().transform(X)
        names = list(getattr(self, "feature_names_in_", ()))
        if not self._keeps_frames and list(X.columns) == names:
            # scikit-learn keeps the column types here if a frame is asked for.
            with config_context(assume_finite=True):
                return super().transform(X)
        chosen = self._chosen_from_frame(X)
        return chosen if self._keeps_frames else chosen.to_numpy()

    def _chosen_from_frame(self, X: Data) -> Data:
        positions = {name: position for position, name in enumerate(X.columns)}
        if not hasattr(self, "feature_names_in_") or not all(isinstance(n, str) for n in positions):
            validate_data(self, X, reset=False, skip_check_array=True)
            return take_columns(X, np.flatnonzero(self.support_))
        wanted = self.feature_names_in_[self.support_]
        if missing := [name for name in wanted if name not in positions]:
            raise InputError(f"X lacks the selected {listing(missing)}. Add them.")
        return take_columns(X, np.array([positions[name] for name in wanted], dtype=np.intp))

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        if isinstance(self.estimator, BaseEstimator):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse = inner.sparse
            tags.input_tags.positive_only = inner.positive_only
            tags.input_tags.allow_nan = _may_take_gaps(self.estimator)
        return tags

    def _read(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        *,
        task: Task | None = None,
    ) -> Inputs:
        """Check the arguments of ``fit``. The task is the estimator's, or else the target's."""
        self.__dict__.pop("support_", None)
        self.notices_: list[Notice] = []
        X = checked_table(X, keep_text=is_composite(self.estimator))
        names = self._learn_columns(X)
        target, classes = target_for_fit(y, X.shape[0], task or _task_of(self.estimator))
        rows = Rows.checked(len(target), groups, time, sample_weight)
        inputs = Inputs(X, names, target, classes, rows)
        self._keeps_frames = is_frame(X) and bool(inputs.coded[1].any())
        return inputs

    def _learn_columns(self, X: Data) -> Sequence[str]:
        if type(X) is np.ndarray:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
        else:
            validate_data(self, X, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return default_names(X.shape[1])

    def _menu(self, inputs: Inputs) -> Menu:
        """The units on offer. Gaps in them are refused unless the estimator may take them."""
        menu = build_menu(
            inputs.names,
            keep=self.keep,
            drop=self.drop,
            bundles=self.bundle,
            costs=self.costs,
            budget=self.budget,
            max_features=self.max_features,
        )
        if not _may_take_gaps(self.estimator):
            inputs.refuse_gaps(type(self.estimator).__name__, menu.units.members)
        return menu

    def _problem(
        self, inputs: Inputs, menu: Menu, seed: int, folds: Folds | None = None
    ) -> Problem:
        """The question to answer, from ``estimator``, ``scoring`` and ``cv``."""
        metric = resolve_scoring(self.scoring, self.estimator, inputs)
        folds = folds or draw(self.cv, inputs, seed)
        if getattr(metric, "name", None) == "r2" and (inputs.target == inputs.target[0]).all():
            raise InputError("y is constant, so no column can explain it. Check the target.")
        for notice in (*folds.notices, *positive_class_notices(self.scoring, inputs.classes)):
            self._tell(notice)
        X, weights = inputs.X, inputs.rows.weights
        if (
            isinstance(metric, Metric)
            and not self._keeps_frames
            and _ignores_frames(self.estimator)
        ):
            X = inputs.coded[0]
        return Problem(X, inputs.target, inputs.classes, weights, folds, metric, menu.units)

    def _tell(self, notice: Notice) -> None:
        """Record a notice, and warn of it too if the user cannot have meant it."""
        self.notices_.append(notice)
        if notice.code in _WARNED:
            warnings.warn(notice.message, FewestWarning, stacklevel=2)

    def _select(self, menu: Menu, subset: Subset) -> None:
        """Record the answer."""
        support = np.zeros(self.n_features_in_, dtype=bool)
        support[menu.units.columns(subset)] = True
        self.n_features_to_select_ = len(subset)
        self.support_ = support


def _task_of(estimator: Estimator) -> Task | None:
    tasks: dict[Any, Task] = {"classifier": "classification", "regressor": "regression"}
    has_tags = isinstance(estimator, BaseEstimator)
    return tasks.get(get_tags(estimator).estimator_type) if has_tags else None


def _may_take_gaps(estimator: Estimator) -> bool:
    if not isinstance(estimator, BaseEstimator) or is_composite(estimator):
        return True
    return get_tags(estimator).input_tags.allow_nan


def _ignores_frames(estimator: Estimator) -> bool:
    """Whether a frame of numbers would only be turned into an array, again for every fit."""
    return type(estimator).__module__.startswith("sklearn.") and not is_composite(estimator)


def is_composite(estimator: Estimator) -> bool:
    """Whether ``estimator`` holds others, which may impute or encode whatever its tags say."""
    return any(
        hasattr(estimator, name) for name in ("steps", "estimator", "estimators", "regressor")
    )


def draw(cv: Any, inputs: Inputs, seed: int) -> Folds:
    """Folds from a count, a share to hold out, a splitter or a list of splits."""
    rows, strata = inputs.rows, inputs.strata
    if isinstance(cv, float):
        return draw_hold_out(len(inputs.target), cv, classes=strata, rows=rows, seed=seed)
    cv = 5 if cv is None else cv
    folds = resolve_folds(cv, inputs.X, inputs.y, strata, rows, seed)
    if isinstance(cv, Integral) or not (ignored := ignored_by(folds, rows)):
        return folds
    leak = _LEAKS[ignored[0]]
    message = f"The given cv {leak}, which flatters the scores. Give a number of folds instead."
    return replace(folds, notices=(*folds.notices, Notice("splits-ignore-rows", message)))


def fixed_size(n_features: Any, space: Space) -> int | None:
    """The size that a count or a share asks for, or None for a rule. Refuses what cannot be met."""
    if isinstance(n_features, str):
        if n_features not in SIZE_RULES:
            raise unknown("size rule", n_features, SIZE_RULES)
        return None
    if (
        isinstance(n_features, Integral)
        and not isinstance(n_features, bool)
        and int(n_features) >= 0
    ):
        size = int(n_features)
    elif isinstance(n_features, float) and 0 < n_features <= 1:
        size = max(1, int(n_features * space.n_units))
    else:
        raise InputError(
            f"n_features is {n_features!r}. Use a count, a share up to 1.0, 'auto' or 'best'."
        )
    _check_size(size, space)
    return size


def sized(space: Space, n_features: Any) -> Space:
    """The space of a count, a share, a ``(smallest, largest)`` range or a size rule."""
    if not isinstance(n_features, tuple | list):
        size = fixed_size(n_features, space)
        return space if size is None else replace(space, min_size=size, max_size=size)
    is_range = len(n_features) == 2 and all(isinstance(end, Integral) for end in n_features)
    if not is_range or not 0 <= n_features[0] <= n_features[1]:
        raise InputError(f"n_features is {n_features!r}. A range is two counts, such as (2, 5).")
    smallest, largest = map(int, n_features)
    _check_size(min(max(smallest, len(space.kept)), largest), space)
    return replace(space, min_size=smallest, max_size=min(largest, space.max_size))


def _check_size(size: int, space: Space) -> None:
    if size > space.n_units:
        problem = f"there are only {space.n_units} feature(s) to choose from. Ask for fewer"
    elif size > space.max_size:
        problem = f"max_features is {space.max_size}. Give only one of them"
    elif size < len(space.kept):
        problem = f"{len(space.kept)} columns are kept. Ask for {len(space.kept)} or more"
    elif size > largest_size(space):
        cheapest = np.sort(unit_costs(space)[free_units(space)])[: size - len(space.kept)]
        needed = space.cost(space.kept) + cheapest.sum()
        problem = (
            f"the budget of {space.budget:g} buys at most {largest_size(space)}. "
            f"Ask for fewer, or raise the budget to {needed:g}"
        )
    else:
        return
    raise InputError(f"n_features is {size}, but {problem}.")


def choose_size(records: Mapping[int, Record], n_features: Any, size: int | None) -> Record:
    """The record of the fixed ``size``, or else the one that the rule ``n_features`` picks."""
    return SIZE_RULES[n_features](records) if size is None else records[size]
