"""Imputers and scalers fitted on a fold's training rows, without scikit-learn's overhead."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from fewest.core.arrays import Estimator, Floats, Ints, Matrix
from fewest.core.folds import Folds

EPSILON = np.finfo(np.float64).eps


def column_sums(X: Matrix) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.ones(X.shape[0]) @ X


def with_values(X: Matrix, values: Floats) -> Matrix:
    """The CSC matrix ``X`` with other stored values."""
    return sparse.csc_array((values, X.indices, X.indptr), shape=X.shape)


def rescaled(X: Matrix, shift: Floats, scale: Floats) -> Matrix:
    if sparse.issparse(X):
        return with_values(X, X.data * np.repeat(1 / scale, np.diff(X.indptr)))
    moved = X - shift
    moved /= scale
    return moved


def transformed(step: Estimator, X: Matrix, train: Ints) -> Matrix:
    """``X`` through ``step`` fitted on ``train``: the commonest steps without their overhead."""
    if not sparse.issparse(X):
        if type(step) is StandardScaler:
            return rescaled(X, *shift_and_scale(step, X[train]))
        if type(step) is SimpleImputer and step.strategy in ("mean", "median"):
            return _filled(X, train, np.nanmean if step.strategy == "mean" else np.nanmedian)
    seen = _fitted(step, X[train]).transform(X)
    return sparse.csc_array(seen) if sparse.issparse(seen) else np.asarray(seen)


def _fitted(step: Estimator, X: Matrix) -> Estimator:
    return clone(step).set_params(copy=True).set_output(transform="default").fit(X)


def _filled(X: Floats, train: Ints, average: Callable[..., Floats]) -> Floats:
    is_missing = np.isnan(X)
    columns = np.flatnonzero(is_missing.any(axis=0))
    fill = np.zeros(X.shape[1])
    if columns.size:
        fill[columns] = average(X[:, columns][train], axis=0)
    return np.where(is_missing, fill, X)


def shift_and_scale(step: Estimator, X: Matrix) -> tuple[Floats, Floats]:
    if type(step) is StandardScaler and not sparse.issparse(X):
        mean, deviation = _standardisation(X)
        shift, scale = mean if step.with_mean else None, deviation if step.with_std else None
    else:
        shift, scale = AFFINE[type(step)](_fitted(step, X))
    n_columns = X.shape[1]
    return (
        np.zeros(n_columns) if shift is None else shift,
        np.ones(n_columns) if scale is None else scale,
    )


def _standardisation(X: Floats) -> tuple[Floats, Floats]:
    """Means and standard deviations. A column that varies only by rounding keeps its scale."""
    count, mean = len(X), X.sum(axis=0) / len(X)
    if np.isnan(mean).any():
        count, mean = (~np.isnan(X)).sum(axis=0), np.nanmean(X, axis=0)
        deviations = np.nan_to_num(X - mean)
    else:
        deviations = X - mean
    squares = np.einsum("ij,ij->j", deviations, deviations)
    variance = (squares - column_sums(deviations) ** 2 / count) / count
    is_constant = variance <= count * EPSILON * variance + (count * mean * EPSILON) ** 2
    return mean, np.sqrt(np.where(is_constant, 1.0, variance))


def standardisation_by_fold(X: Floats, folds: Folds) -> tuple[Floats, Floats]:
    """As ``_standardisation``, for the training rows of every fold at once."""
    shares = np.array([np.bincount(train, minlength=len(X)) / len(train) for train, _ in folds])
    centre = X[:: max(1, len(X) // 64)].mean(axis=0)
    offsets, squares = np.zeros((2, len(folds), X.shape[1]))
    step = max(64, 2**15 // X.shape[1])
    for rows in (slice(start, start + step) for start in range(0, len(X), step)):
        deviations = X[rows] - centre
        offsets += shares[:, rows] @ deviations
        squares += shares[:, rows] @ np.square(deviations, out=deviations)
    means, variances = centre + offsets, squares - np.square(offsets)
    # Where that subtraction lost digits, or the column may count as constant, take two passes.
    is_rough = variances <= 1e-2 * squares + np.square(100 * len(X) * EPSILON * means)
    scales = np.sqrt(np.where(is_rough, 1.0, variances))
    for fold in np.flatnonzero(is_rough.any(axis=1)).tolist():
        rough = is_rough[fold]
        means[fold, rough], scales[fold, rough] = _standardisation(X[:, rough][folds.train(fold)])
    return means, scales


AFFINE: dict[type, Callable[[Estimator], tuple[Floats | None, Floats | None]]] = {
    StandardScaler: lambda fitted: (fitted.mean_ if fitted.with_mean else None, fitted.scale_),
    MinMaxScaler: lambda fitted: (-fitted.min_ / fitted.scale_, 1 / fitted.scale_),
    MaxAbsScaler: lambda fitted: (None, fitted.scale_),
    RobustScaler: lambda fitted: (fitted.center_, fitted.scale_),
}
"""How to read the shift and the scale from each fitted scaler."""
