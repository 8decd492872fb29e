"""Small tables and quick estimators for the tests of assessment."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline


def table(n_rows=60, n_columns=5, signal=2.0, n_classes=2, seed=0):
    """Only column 0 matters. With no classes, the target is a number."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    y = np.arange(n_rows) % n_classes if n_classes else random.normal(size=n_rows)
    X[:, 0] += signal * y
    return X, y


def selecting(k=2):
    return make_pipeline(SelectKBest(k=k), GaussianNB())


class Centroids(ClassifierMixin, BaseEstimator):
    """Nearest class mean on one column, without scikit-learn's checks and their cost."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == name, self.column].mean() for name in self.classes_])
        return self

    def predict_proba(self, X):
        odds = np.exp(-np.square(X[:, [self.column]] - self.means_) / 2) + 1e-12
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Line(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.line_ = np.polyfit(X[:, 0], y, 1)
        return self

    def predict(self, X):
        return np.polyval(self.line_, X[:, 0])
