"""What every selector shares: input checks, constraints, folds, size rules and ``transform``."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.arrays import Bools, Data, Estimator, default_names, is_frame, take_columns
from fewest.core.errors import InputError, Notice, listing, unknown
from fewest.core.folds import Folds, draw_hold_out, resolve_folds
from fewest.core.metrics import Task
from fewest.core.problem import Problem
from fewest.core.rows import Rows
from fewest.core.space import Menu, Space, build_menu
from fewest.core.units import Subset
from fewest.evaluation.archive import Record
from fewest.evaluation.sizes import lowest_loss, within_error_bar
from fewest.search.counting import free_units, largest_size, unit_costs
from fewest.selectors.inputs import (
    Inputs,
    checked_table,
    checked_target,
    non_numeric_columns,
    refuse_gaps,
)
from fewest.selectors.scoring import positive_class_notices, resolve_scoring

SIZE_RULES = {"auto": within_error_bar, "best": lowest_loss}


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
    bundles: Any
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
        if is_frame(X):
            chosen = self._chosen_from_frame(X)
            return chosen if self._keeps_frames else chosen.to_numpy()
        allow_nan = get_tags(self).input_tags.allow_nan
        X = check_array(
            X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=not allow_nan
        )
        validate_data(self, X, reset=False, skip_check_array=True)
        return X[:, np.flatnonzero(self.support_)]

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
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse = inner.sparse
            tags.input_tags.positive_only = inner.positive_only
            tags.input_tags.allow_nan = inner.allow_nan or is_composite(self.estimator)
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
        vars(self).pop("support_", None)
        self.notices_: list[Notice] = []
        tags = get_tags(self.estimator) if hasattr(self.estimator, "__sklearn_tags__") else None
        takes_anything = is_composite(self.estimator)
        X = checked_table(X, keep_text=takes_anything)
        names = self._learn_columns(X)
        if tags is not None and not (takes_anything or tags.input_tags.allow_nan):
            refuse_gaps(X, names, type(self.estimator).__name__)
        task = task or _TASKS.get(tags and tags.estimator_type)
        target, classes = checked_target(y, X.shape[0], task)
        X = sparse.csc_array(X) if sparse.issparse(X) else X
        rows = Rows.checked(len(target), groups, time, sample_weight)
        return Inputs(X, names, target, classes, rows)

    def _learn_columns(self, X: Data) -> Sequence[str]:
        self._keeps_frames = bool(non_numeric_columns(X))
        if type(X) is np.ndarray:
            vars(self).pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
        else:
            validate_data(self, X, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return default_names(X.shape[1])

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _menu(self, inputs: Inputs) -> Menu:
        return build_menu(
            inputs.names,
            keep=self.keep,
            drop=self.drop,
            bundles=self.bundles,
            costs=self.costs,
            budget=self.budget,
            max_features=self.max_features,
        )

    def _problem(
        self, inputs: Inputs, menu: Menu, seed: int, folds: Folds | None = None
    ) -> Problem:
        """The question to answer, from ``estimator``, ``scoring`` and ``cv``."""
        metric = resolve_scoring(self.scoring, self.estimator, inputs)
        folds = folds or draw(self.cv, inputs, seed)
        self.notices_ += [*folds.notices, *positive_class_notices(self.scoring, inputs.classes)]
        weights = inputs.rows.weights
        return Problem(inputs.X, inputs.target, inputs.classes, weights, folds, metric, menu.units)

    def _select(self, menu: Menu, subset: Subset) -> None:
        """Record the answer."""
        support = np.zeros(self.n_features_in_, dtype=bool)
        support[menu.units.columns(subset)] = True
        self.n_features_to_select_ = len(subset)
        self.support_ = support


_TASKS: Mapping[Any, Task] = {"classifier": "classification", "regressor": "regression"}


def is_composite(estimator: Estimator) -> bool:
    """Whether ``estimator`` holds others, which may impute or encode whatever its tags say."""
    return any(
        hasattr(estimator, name) for name in ("steps", "estimator", "estimators", "regressor")
    )


def draw(cv: Any, inputs: Inputs, seed: int) -> Folds:
    """Folds from a count, a share to hold out, a splitter or a list of splits."""
    classes = None if inputs.classes is None else inputs.target
    if isinstance(cv, float):
        return draw_hold_out(len(inputs.target), cv, classes=classes, rows=inputs.rows, seed=seed)
    return resolve_folds(5 if cv is None else cv, inputs.X, inputs.y, classes, inputs.rows, seed)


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
