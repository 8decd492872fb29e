"""The folds judge the very procedure that makes the final model."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GridSearchCV

import fewest
from fewest.models.linear import Ridge


def test_folds_may_use_no_more_columns_than_the_final_model(monkeypatch):
    monkeypatch.setattr(Ridge, "most_columns", lambda self, n_rows: 100 if n_rows <= 200 else 10)
    random = np.random.default_rng(0)
    X = random.normal(size=(2310, 40))
    y = X.sum(axis=1) / 40**0.5 + 0.15 * random.normal(size=2310)
    result = fewest.select(X[:310], y[:310], assess="holdout", models="ridge", effort="quick")
    assert len(result.features) <= 10
    assert result.estimate.low < result.evaluate(X[310:], y[310:]).value < result.estimate.high


def test_assess_judges_the_candidates_that_fit_will_have():
    X = np.random.default_rng(0).normal(size=(2105, 4))
    y, model = X[:, 0] * X[:, 1] > 0, fewest.AutoClassifier(effort="quick")
    estimate = fewest.assess(model, X[:105], y[:105], effort="quick").estimate
    true_error = np.mean(model.fit(X[:105], y[:105]).predict(X[105:]) != y[105:])
    assert estimate.low - 0.05 <= true_error <= estimate.high < 0.3


class Witness(RegressorMixin, BaseEstimator):
    """Notes whether it predicts a group that it has seen. The first column tells the group."""

    shared = None

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y):
        self.seen_ = set(np.round(X[:, 0], 9))
        return self

    def predict(self, X):
        Witness.shared.append(bool(self.seen_ & set(np.round(X[:, 0], 9))))
        return np.zeros(len(X))


SEARCH = GridSearchCV(Witness(), {"level": [0, 1]}, cv=2)
ENTRANCES = {
    "wrapper": lambda X, y, g: fewest.WrapperSelector(SEARCH, n_features=1, cv=2).fit(X, y, g),
    "ranking": lambda X, y, g: fewest.RankingSelector(estimator=SEARCH, cv=2).fit(X, y, g),
    "auto": lambda X, y, g: fewest.AutoRegressor(models=SEARCH, effort="quick").fit(X, y, g),
    "assess": lambda X, y, g: fewest.assess(SEARCH, X, y, groups=g, cv=2, repeats=1),
}


@pytest.mark.parametrize("entrance", ENTRANCES)
def test_an_inner_search_keeps_groups_whole(entrance, monkeypatch):
    monkeypatch.setattr(Witness, "shared", [])
    groups = np.arange(48) % 12
    ENTRANCES[entrance](groups[:, None] * 1.0, np.random.default_rng(0).normal(size=48), groups)
    assert Witness.shared and not any(Witness.shared)
