"""Leave-one-out the slow way."""

import numpy as np
from sklearn.base import clone


def refitted(estimator, X, y, weights=None, method="predict"):
    held_out = []
    for row in range(len(y)):
        others = np.arange(len(y)) != row
        options = {} if weights is None else {"sample_weight": weights[others]}
        model = clone(estimator).fit(X[others], y[others], **options)
        held_out.append(getattr(model, method)(X[[row]])[0])
    return np.array(held_out)


def table(n_rows=30, n_columns=4, n_classes=0, seed=0):
    """Columns, a noisy target with text labels if it has classes, and weights with one zero."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, n_columns))
    y = X[:, 0] - X[:, 1] + random.standard_normal(n_rows)
    if n_classes:
        y = np.array(list("cab"))[y.argsort().argsort() * n_classes // n_rows]
    weights = random.uniform(0.3, 2, n_rows)
    weights[3] = 0
    return X, y, weights
