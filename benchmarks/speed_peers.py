"""The same searches in other libraries. Each function returns a call that gives the columns."""

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from speed_timing import make_folds


def scikit_learn_search(model, X, y, keep):
    selector = SequentialFeatureSelector(model, n_features_to_select=keep, cv=make_folds(X))
    return lambda: np.flatnonzero(selector.fit(X, y).support_).tolist()


def mlxtend_search(model, X, y, keep, search="forward"):
    from mlxtend.feature_selection import SequentialFeatureSelector

    selector = SequentialFeatureSelector(
        model,
        k_features=keep,
        forward="backward" not in search,
        floating="floating" in search,
        cv=make_folds(X),
    )
    return lambda: sorted(selector.fit(X, y).k_feature_idx_)


def fastcan_search(model, X, y, keep):
    """Forward least squares without cross-validation."""
    from fastcan import FastCan

    return lambda: sorted(FastCan(keep, verbose=0).fit(X, y).indices_.tolist())


def abess_search(model, X, y, keep):
    """Best-subset least squares of one size, without cross-validation."""
    from abess import LinearRegression

    selector = LinearRegression(support_size=[keep], thread=1)
    return lambda: np.flatnonzero(selector.fit(X, y).coef_).tolist()
