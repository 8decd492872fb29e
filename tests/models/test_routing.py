"""Groups, time and weights reach every level that can use them, or a notice says otherwise."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import RFECV, SelectKBest, SequentialFeatureSelector, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from fewest import WrapperSelector, assess

ROW = np.arange(48)
X, Y = np.column_stack([ROW, ROW, ROW]).astype(float), np.sin(ROW)
GROUPS, TIME, WEIGHTS = ROW % 12, np.random.default_rng(0).permutation(48), 1.0 + ROW
SEEN = []


class Spy(RegressorMixin, BaseEstimator):
    """Records, at each prediction, the rows that it was fitted on and is asked about."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y, sample_weight=None):
        self.rows_, self.weights_ = X[:, 0].astype(int), sample_weight
        self.coef_ = np.ones(X.shape[1])
        return self

    def predict(self, X):
        SEEN.append((self.rows_, X[:, 0].astype(int), self.weights_))
        return np.zeros(len(X))


def search(cv=2, scoring="neg_mean_squared_error"):
    return GridSearchCV(Spy(), {"setting": [0, 1]}, cv=cv, scoring=scoring)


def codes(estimator, **options):
    SEEN.clear()
    found = assess(estimator, X, Y, **({"cv": 2, "repeats": 1} | options))
    return {notice.code for notice in found.notices} & {
        "inner-splits-ignore-rows",
        "weights-not-passed",
    }


NESTED = {
    "search": search(),
    "search in a pipeline": make_pipeline("passthrough", search()),
    "pipeline in a search": GridSearchCV(Pipeline([("spy", Spy())]), {"spy__setting": [0]}, cv=2),
    "sequential": make_pipeline(SequentialFeatureSelector(Spy(), cv=2), Spy()),
    "elimination": RFECV(Spy(), cv=2),
    "wrapper": make_pipeline(WrapperSelector(Spy(), n_features=1, cv=2), Spy()),
    "list": [Spy(0), Spy(1)],
}


@pytest.mark.parametrize("estimator", NESTED.values(), ids=NESTED)
def test_groups_hold_at_every_level(estimator):
    assert not codes(estimator, groups=GROUPS)
    assert len(SEEN) > 2
    assert not any(np.isin(GROUPS[test], GROUPS[train]).any() for train, test, _ in SEEN)


@pytest.mark.parametrize("estimator", NESTED.values(), ids=NESTED)
def test_time_holds_at_every_level(estimator):
    assert not codes(estimator, time=TIME)
    assert len(SEEN) > 2
    assert all(TIME[train].max() < TIME[test].min() for train, test, _ in SEEN)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", ["search", "pipeline in a search", "wrapper", "list"])
def test_weights_reach_every_fit(name, routing):
    with config_context(enable_metadata_routing=routing):
        codes(NESTED[name], sample_weight=WEIGHTS)
    assert all(
        np.allclose(given / WEIGHTS[train], given[0] / WEIGHTS[train[0]])
        for train, _, given in SEEN
    )


def test_a_splitter_is_used_as_it_is_and_checked():
    assert not codes(search(GroupKFold(2)), groups=GROUPS)
    assert not codes(search(TimeSeriesSplit(2)), time=TIME)
    assert codes(search(KFold(2)), groups=GROUPS) == {"inner-splits-ignore-rows"}


def test_what_cannot_be_reached_is_named():
    inner = make_pipeline(SequentialFeatureSelector(Spy(), cv=2), Spy())
    deep = GridSearchCV(inner, {"spy__setting": [0]}, cv=2)
    assert codes(deep, groups=GROUPS) == {"inner-splits-ignore-rows"}
    assert not codes(make_pipeline(StandardScaler(), Ridge()), sample_weight=WEIGHTS)
    filtered = make_pipeline(SelectKBest(f_regression, k=1), Ridge())
    assert codes(filtered, sample_weight=WEIGHTS) == {"weights-not-passed"}


def test_copies_of_a_row_never_meet_across_an_inner_split():
    codes(search(), method="bootstrap", cv=None, repeats=3)
    assert not any(np.isin(test, train).any() for train, test, _ in SEEN)


@pytest.mark.parametrize("estimator", [search(5), [Spy(0), Spy(1)]], ids=["search", "list"])
def test_train_validation_test_keeps_three_parts_apart(estimator):
    codes(estimator, method="train_validation_test", cv=None, repeats=None)
    (train, validation, _), _, (refit, test, _) = SEEN
    assert sorted([*train, *validation]) == sorted(refit)
    assert sorted([*refit, *test]) == ROW.tolist()


def test_the_users_estimator_is_left_alone():
    estimator = search()
    codes(estimator, groups=GROUPS)
    assert estimator.cv == 2
    assert not hasattr(estimator, "best_params_")
