"""The data as each fold's model sees it, after a pipeline's column-wise steps."""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    Binarizer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from fewest.core.arrays import Bools, Estimator, Floats, Matrix
from fewest.data import Problem
from fewest.engines.step_fits import (
    AFFINE,
    column_sums,
    rescaled,
    shift_and_scale,
    standardisation_by_fold,
    transformed,
    with_values,
)

COLUMN_WISE = (SimpleImputer, StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, Binarizer)
"""Steps that treat a column the same way whichever columns stand beside it."""


def steps_obstacle(steps: Sequence[Estimator], X: Matrix) -> str | None:
    """Why ``steps`` cannot be fitted once for all subsets, or None if they can."""
    for step in steps:
        name = type(step).__name__
        if type(step) not in COLUMN_WISE:
            return f"the step {name} is not known to work column by column"
        if type(step) is SimpleImputer and not _fills_nan_in_place(step):
            return "SimpleImputer does more than fill NaN with a built-in strategy"
        if not _works(step, sparse.issparse(X)):
            return f"{name} refuses its parameters or this kind of data"
    return None


class FoldViews:
    """Fits column-wise steps once a fold, on all columns, since no subset can change them.

    ``doubtful`` marks the columns that would not reach the model as finite numbers in every fold,
    such as one that an imputer drops for having no value. They are zero in ``X``, and the
    evaluator refits every subset that holds one.
    """

    def __init__(self, problem: Problem, X: Matrix, steps: Sequence[Estimator] = ()) -> None:
        self.problem = problem
        incomplete = ~np.isfinite(column_sums(X))
        self.doubtful = _beyond_repair(X, incomplete, steps, problem)
        self.X = _zeroed(X, self.doubtful) if self.doubtful.any() else X
        has_missing = bool((incomplete & ~self.doubtful).any())
        self.steps = [step for step in steps if has_missing or type(step) is not SimpleImputer]

    @property
    def is_shared(self) -> bool:
        """Whether every fold sees ``X`` itself."""
        return not self.steps

    @cached_property
    def is_affine(self) -> bool:
        """Whether each fold sees ``X`` with its columns only shifted and scaled."""
        return all(type(step) in AFFINE and not getattr(step, "clip", False) for step in self.steps)

    def matrix(self, fold: int) -> Matrix:
        """All rows as float64 (dense, or CSC), through steps fitted on the fold's training rows."""
        if self._standardisations is not None:
            return rescaled(self.X, *self.affine(fold))
        X, train = self.X, self.problem.folds.train(fold)
        for step in self.steps:
            X = transformed(step, X, train)
        return X

    def affine(self, fold: int) -> tuple[Floats, Floats]:
        """Where ``is_affine``: ``shift`` and ``scale``, for a view of ``(X - shift) / scale``."""
        if self._standardisations is not None:
            return self._standardisations[0][fold], self._standardisations[1][fold]
        shift, scale = np.zeros(self.X.shape[1]), np.ones(self.X.shape[1])
        seen = self.X[self.problem.folds.train(fold)]
        for position, step in enumerate(self.steps, start=1):
            step_shift, step_scale = shift_and_scale(step, seen)
            shift, scale = shift + step_shift * scale, scale * step_scale
            if position < len(self.steps):
                seen = rescaled(seen, step_shift, step_scale)
        return shift, scale

    @cached_property
    def _standardisations(self) -> tuple[Floats, Floats] | None:
        """Every fold's shift and scale from one pass over ``X``, if that is all the steps do."""
        if [type(step) for step in self.steps] != [StandardScaler]:
            return None
        if not (self.steps[0].with_mean and self.steps[0].with_std):
            return None
        folds = self.problem.folds
        return standardisation_by_fold(self.X, folds) if len(folds) * folds.n_rows < 2**24 else None


def _fills_nan_in_place(imputer: SimpleImputer) -> bool:
    marker, fill = imputer.missing_values, imputer.fill_value
    return (
        isinstance(marker, float)
        and np.isnan(marker)
        and not imputer.add_indicator
        and isinstance(imputer.strategy, str)
        and (fill is None or (isinstance(fill, Real) and np.isfinite(float(fill))))
    )


_VERDICTS: dict[str, bool] = {}


def _works(step: Estimator, on_sparse: bool) -> bool:
    """Let the step itself judge its parameters, on a tiny table, once for each setting."""
    key = repr((type(step), on_sparse, vars(step) if not hasattr(step, "n_features_in_") else step))
    if key not in _VERDICTS:
        table = np.array([[0.0], [1.0], [3.0]])
        try:
            clone(step).fit_transform(sparse.csc_array(table) if on_sparse else table)
            _VERDICTS[key] = True
        except (TypeError, ValueError):
            _VERDICTS[key] = False
    return _VERDICTS[key]


def _beyond_repair(
    X: Matrix, incomplete: Bools, steps: Sequence[Estimator], problem: Problem
) -> Bools:
    """Of the incomplete columns, those that no imputer fills in every fold."""
    kinds = [type(step) for step in steps]
    if not incomplete.any() or SimpleImputer not in kinds:
        return incomplete
    if Binarizer in kinds[: kinds.index(SimpleImputer)]:
        return incomplete
    part = X[:, np.flatnonzero(incomplete)]
    is_missing = _marks(part, np.isnan)
    hopeless = column_sums(_marks(part, np.isinf)) > 0
    for train, _ in problem.folds:
        hopeless |= np.bincount(train, minlength=X.shape[0]) @ is_missing == len(train)
    doubtful = incomplete.copy()
    doubtful[incomplete] = hopeless
    return doubtful


def _marks(X: Matrix, test: Callable[[Floats], Bools]) -> Matrix:
    """One where ``test`` holds and zero elsewhere, in the form of ``X``."""
    if sparse.issparse(X):
        return with_values(X, test(X.data).astype(np.float64))
    return test(X).astype(np.float64)


def _zeroed(X: Matrix, columns: Bools) -> Matrix:
    if sparse.issparse(X):
        return with_values(X, np.where(np.repeat(columns, np.diff(X.indptr)), 0.0, X.data))
    return np.where(columns, 0.0, X)
