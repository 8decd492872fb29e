"""Bias and variance without refitting, for models that are linear in the training targets.

The training inputs are held fixed, and only their noise is drawn anew.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors

from fewest.assessment.diagnosis.decomposition import Decomposition
from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.theory.checks import check_at_least, check_count

TrueFunction = Callable[[Floats], ArrayLike]


def neighbours_terms(
    X: ArrayLike,
    at: ArrayLike,
    *,
    truth: TrueFunction,
    noise_variance: float,
    n_neighbors: int = 5,
) -> Decomposition:
    """The expected squared loss of nearest-neighbour regression, averaged over the points ``at``.

    Parameters
    ----------
    X, at : arrays of shape (n_rows, n_columns) and (n_points, n_columns)
        The training inputs, and where the model is asked.
    truth : function
        Maps such an array to the true mean of the target in each row.
    noise_variance : float
    n_neighbors : int, default=5

    Examples
    --------
    >>> X = [[-1], [-0.5], [0], [0.5], [1]]
    >>> print(neighbours_terms(X, [[0]], truth=lambda X: X[:, 0] ** 2, noise_variance=1))
    Squared loss 1.45 = noise 1 + bias 0.25 + variance 0.2
    """
    inputs, points = _tables(X, at)
    check_count("n_neighbors", n_neighbors)
    if n_neighbors > len(inputs):
        raise InputError(f"{len(inputs)} rows have no {n_neighbors} neighbours. Ask for fewer.")
    nearest = NearestNeighbors(n_neighbors=n_neighbors).fit(inputs).kneighbors(points)[1]
    biases = _means(truth, inputs)[nearest].mean(axis=1) - _means(truth, points)
    return _terms(noise_variance, float(np.mean(biases**2)), 1 / n_neighbors)


def least_squares_terms(
    X: ArrayLike,
    at: ArrayLike | None = None,
    *,
    noise_variance: float,
    truth: TrueFunction | None = None,
    intercept: bool = True,
) -> Decomposition:
    """The expected squared loss of least squares, averaged over the points ``at``.

    By default those are the training inputs. Only there is the variance the familiar
    ``noise_variance * coefficients / rows``. Without ``truth``, the true function is taken to be
    linear, so that there is no bias. The parameters are as in :func:`neighbours_terms`.

    Examples
    --------
    >>> print(least_squares_terms([0, 1, 2, 3, 4, 5], [10], noise_variance=1))
    Squared loss 4.381 = noise 1 + bias 0 + variance 3.381
    """
    inputs, points = _tables(X, X if at is None else at)
    design, asked = (
        np.column_stack([table - inputs.mean(axis=0), np.ones(len(table))]) if intercept else table
        for table in (inputs, points)
    )
    lengths = np.linalg.norm(design, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(design / lengths) < len(lengths):
        raise InputError("These rows do not determine the coefficients. Drop dependent columns.")
    basis, triangle = np.linalg.qr(design)
    # A prediction is this mixture of the targets' coordinates along the basis.
    mixtures, bias = np.linalg.solve(triangle.T, asked.T).T, 0.0
    if truth is not None:
        biases = mixtures @ (basis.T @ _means(truth, inputs)) - _means(truth, points)
        bias = float(np.mean(biases**2))
    return _terms(noise_variance, bias, float(np.square(mixtures).sum(axis=1).mean()))


def _terms(noise: float, bias: float, share_of_noise: float) -> Decomposition:
    check_at_least("noise_variance", noise, 0)
    variance = float(noise * share_of_noise)
    return Decomposition("squared", noise + bias + variance, bias, variance, variance, float(noise))


def _tables(X: ArrayLike, at: ArrayLike) -> tuple[Floats, Floats]:
    inputs, points = (np.column_stack([np.asarray(values, dtype=np.float64)]) for values in (X, at))
    is_usable = all(table.size and np.isfinite(table).all() for table in (inputs, points))
    if not is_usable or inputs.shape[1] != points.shape[1]:
        raise InputError(
            f"X has shape {inputs.shape} and the points {points.shape}. "
            "Give both the same columns of finite numbers."
        )
    return inputs, points


def _means(truth: TrueFunction, table: Floats) -> Floats:
    means = np.ravel(np.asarray(truth(table), dtype=np.float64))
    if len(means) != len(table) or not np.isfinite(means).all():
        raise InputError("truth must give one finite number for each row. Check what it returns.")
    return means
