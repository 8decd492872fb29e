"""A select-then-fit procedure that is cheap enough to run a million times.

It orders columns by their correlation with the target, picks how many to keep by inner
cross-validation, and fits ridge regression; for classes, to class-balanced indicators.
"""

from dataclasses import dataclass

import numpy as np

MOST_COLUMNS = 10
INNER_FOLDS = 3


@dataclass
class Model:
    columns: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray
    sharpness: float
    priors: np.ndarray | None

    def predict(self, X, needs):
        """Predictions in the form that a metric needs."""
        outputs = X[:, self.columns] @ self.slopes + self.intercepts
        if needs == "value":
            return outputs[:, 0]
        if needs == "label":
            return outputs.argmax(axis=1)
        logits = self.sharpness * outputs + np.log(self.priors)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        proba = odds / odds.sum(axis=1, keepdims=True)
        return proba[:, 1] if needs == "score" and proba.shape[1] == 2 else proba


def fit(X, target, n_classes, rows, random):
    weights = np.ones(len(X)) if rows.weights is None else rows.weights
    Y, priors = target[:, None], None
    if n_classes:
        totals = np.bincount(target, weights, n_classes) + 1e-9
        Y, priors, weights = (
            np.eye(n_classes)[target],
            totals / totals.sum(),
            weights / totals[target],
        )
    weights = weights / weights.mean()
    errors = sum(
        _errors_by_size(X, Y, weights, held) for held in _inner_folds(rows, len(X), random)
    )
    size = int(errors.argmin()) + 1
    columns, centre, mean, whiten, effects = _path(X, Y, weights)
    slopes = whiten[:size, :size].T @ effects[:size]
    # Discriminant analysis turns these outputs into log odds by dividing by their noise.
    sharpness = (1 - 1 / max(n_classes, 2)) / max(errors.min() / len(X), 1e-3) * n_classes
    return Model(columns[:size], slopes, mean - centre[:size] @ slopes, sharpness, priors)


def _inner_folds(rows, n_rows, random):
    if rows.time is not None:
        fold = np.arange(n_rows) * INNER_FOLDS // n_rows
    else:
        owners = np.arange(n_rows) if rows.groups is None else rows.groups
        fold = (random.permutation(owners.max() + 1) % INNER_FOLDS)[owners]
    return [fold == number for number in range(INNER_FOLDS)]


def _errors_by_size(X, Y, weights, held):
    columns, centre, mean, whiten, effects = _path(X, Y, weights * ~held)
    parts = (X[:, columns][held] - centre) @ whiten.T
    fitted = mean + np.cumsum(parts[:, :, None] * effects, axis=1)
    return weights[held] @ np.square(fitted - Y[held, None]).sum(axis=2)


def _path(X, Y, weights):
    """The best columns, and one factorisation that serves every prefix of them."""
    shares = weights / weights.sum()
    mean = shares @ Y
    covariances = X.T @ ((Y - mean) * weights[:, None])
    columns = np.argsort(-np.square(covariances).sum(axis=1))[:MOST_COLUMNS]
    best = X[:, columns]
    centre = shares @ best
    best = best - centre
    gram = best.T @ (best * weights[:, None]) + 3 * np.eye(len(columns))
    whiten = np.linalg.inv(np.linalg.cholesky(gram))
    return columns, centre, mean, whiten, whiten @ covariances[columns]
