"""Logistic regression along a path of penalties, each fit starting from the last."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special
from scipy.linalg import lapack
from sklearn.linear_model import LogisticRegression

from fewest.core.arrays import Estimator, Floats, Ints
from fewest.core.effort import Effort
from fewest.models.base import (
    MANY_COLUMNS,
    Family,
    Offers,
    Pipeline,
    Setting,
    TableShape,
    Training,
)
from fewest.models.linear import LinearModel
from fewest.models.monotone import within_directions
from fewest.models.penalties import fading
from fewest.models.preparation import squared_lengths

_NEWTON_COLUMNS = 80


class Logistic(Family):
    name = "logistic"
    model = LinearModel
    tasks = ("classification",)
    title = "logistic regression"
    is_linear = True
    obeys_directions = True

    settings = tuple({"penalty": penalty} for penalty in (2.0, 0.3, 0.03, 3e-3, 2e-4))

    def most_columns(self, n_rows: int) -> int:
        return 300 if n_rows <= 2000 else 30_000

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        logistic = cls()  # On more columns, ridge does as well in a fraction of the time.
        yield Pipeline(shape.smooth, logistic, most=_NEWTON_COLUMNS), shape.n_classes == 2
        yield Pipeline(shape.smooth, logistic), False
        if shape.counts:
            yield Pipeline("counts", cls(), MANY_COLUMNS), shape.sparse and shape.rows > 1000

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        X, width = training.X, training.responses.shape[1]
        unit = max(training.weights @ squared_lengths(X) / min(X.shape), 1e-12)
        unit *= fading(training.growth * np.bincount(training.target).min(), X.shape[1])
        small = width == 1 and X.shape[1] <= _NEWTON_COLUMNS and not sparse.issparse(X)
        solve = _newton if small else _quasi_newton
        path = [np.zeros((X.shape[1] + 1, width))]
        for setting in settings:
            path.append(solve(training, setting["penalty"] * unit, path[-1]))
        solutions = np.array(path[1:])
        if (signs := training.signs) is not None:
            for solution, setting in zip(solutions[:, :, 0], settings, strict=True):
                solution[:] = _signed(training, setting["penalty"] * unit, solution, signs)
        return LinearModel(solutions[:, :-1], solutions[:, -1])

    def as_estimator(self, seed: int) -> Estimator:
        return LogisticRegression(max_iter=1000)


def _newton(training: Training, penalty: float, start: Floats) -> Floats:
    X, weights, target = training.with_intercept, training.weights, training.responses[:, 0]
    solution, ridge = start[:, 0], np.full(X.shape[1], penalty)
    ridge[-1] = 1e-8
    for _ in range(30):
        chance = special.expit(X @ solution)
        gradient = (weights * (chance - target)) @ X + ridge * solution
        rows = X * np.sqrt(weights * chance * (1 - chance))[:, None]
        hessian = rows.T @ rows
        hessian.flat[:: len(ridge) + 1] += ridge
        *_, step, has_failed = lapack.dgesv(hessian, gradient)
        if has_failed:
            raise np.linalg.LinAlgError("Logistic regression met a singular matrix.")
        solution = solution - step
        if step @ gradient < 1e-4 * len(X):
            break
    return solution[:, None]


def _signed(training: Training, penalty: float, unconstrained: Floats, signs: Ints) -> Floats:
    X, weights, target = training.X, training.weights, training.target

    def objective(solution: Floats) -> tuple[float, Floats]:
        slopes, logits = solution[:-1], X @ solution[:-1] + solution[-1]
        errors = weights * (special.expit(logits) - target)
        loss = weights @ (np.logaddexp(0, logits) - target * logits)
        gradient = np.append(X.T @ errors + penalty * slopes, errors.sum())
        return loss + penalty * (slopes @ slopes) / 2, gradient

    return within_directions(objective, unconstrained, np.append(signs, 0))


def _quasi_newton(training: Training, penalty: float, start: Floats) -> Floats:
    X, transposed, responses = training.X, training.X.T, training.responses
    shares, strength = training.weights[:, None] / len(responses), penalty / len(responses)
    # Steps of one size suit the slopes and the intercept alike once the design has unit spread.
    spread = np.sqrt(max(squared_lengths(X).mean() / min(X.shape), 1e-12))

    def objective(flat: Floats) -> tuple[float, Floats]:
        solution = flat.reshape(start.shape)
        slopes = solution[:-1] / spread
        logits = X @ slopes + solution[-1]
        top = np.maximum(logits.max(axis=1, keepdims=True), 0 if start.shape[1] == 1 else -np.inf)
        odds = np.exp(logits - top)
        total = odds + np.exp(-top) if start.shape[1] == 1 else odds.sum(axis=1, keepdims=True)
        errors = shares * (odds / total - responses)
        loss = np.vdot(shares, np.log(total) + top) - np.vdot(shares * responses, logits)
        gradient = np.vstack([(transposed @ errors + strength * slopes) / spread, errors.sum(0)])
        return loss + strength * np.vdot(slopes, slopes) / 2, gradient.ravel()

    scales = np.append(np.full(len(start) - 1, spread), 1)[:, None]
    options = {"maxiter": 100, "ftol": 1e-5}
    found = optimize.minimize(
        objective, (start * scales).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape) / scales
