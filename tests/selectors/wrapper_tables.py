"""Small tables with known answers, and scorers that can tell which columns they were given."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

from fewest import WrapperSelector


def two_useful(n_rows=40, n_columns=5, seed=0):
    """Only columns 3 and 4 matter."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    return X, 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * random.normal(size=n_rows)


def select(X, y, estimator=None, *, fit=None, **options):
    estimator = LinearRegression() if estimator is None else estimator
    return WrapperSelector(estimator, **options).fit(X, y, **(fit or {}))


def chosen(selector):
    return selector.get_support(indices=True).tolist()


def codes(selector):
    return [notice.code for notice in selector.notices_]


def numbered(n_columns, n_rows=10):
    """Each column's whole part is its own number."""
    return np.arange(n_columns) + np.linspace(0, 0.5, n_rows)[:, None], np.arange(n_rows) / 7


def columns_of(X):
    return tuple(int(value) for value in X[0])


class Idle(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return np.zeros(X.shape[0])


class Unfittable(Idle):
    def fit(self, X, y):
        raise SystemExit("a request that cannot be met must be refused before any fit")
