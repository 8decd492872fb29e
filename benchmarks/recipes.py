"""Four ways in which a skilled scikit-learn user would choose columns and a model."""

import warnings

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import RFECV, SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from fewest.metrics import get_metric

MOST_ROWS_FOR_SVM = 3500


def run_recipes(train, test, seed):
    """Each recipe's default-metric loss on ``test``, and how many original columns it needs."""
    metric, prepared = get_metric(None, train.task), preparation(train)
    X, new = prepared.fit_transform(train.X), prepared.transform(test.X)
    owners = np.array([int(name.split("_")[0][1:]) for name in prepared.get_feature_names_out()])
    kind = StratifiedKFold if train.n_classes else KFold
    tuning = {
        "cv": kind(5, shuffle=True, random_state=seed),
        "scoring": "balanced_accuracy" if train.n_classes else "neg_root_mean_squared_error",
    }
    outcomes = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, recipe in (("SelectKBest", k_best), ("RFECV", eliminate), ("L1", lasso)):
            model, used = recipe(X, train.target, bool(train.n_classes), tuning)
            outcomes[name] = metric.loss(test.target, model.predict(new)), len(set(owners[used]))
        predictions = boosting(train, seed).fit(train.X, train.target).predict(test.X)
    outcomes["Boosting"] = metric.loss(test.target, predictions), train.X.shape[1]
    return outcomes


def categories(data):
    return [column for column, kind in data.kinds.items() if kind == "category"]


def preparation(data):
    return ColumnTransformer(
        [("levels", OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories(data))],
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
        verbose_feature_names_out=False,
    )


def k_best(X, y, classes, tuning):
    counts = [k for k in (2, 5, 10, 20, 50, 100, 300) if k < X.shape[1]] + ["all"]
    if classes:
        linear = {"model": [LogisticRegression(class_weight="balanced", max_iter=300)]}
        linear["model__C"] = [0.01, 0.1, 1, 10]
        kernel = {"model": [SVC(class_weight="balanced")], "model__C": [1, 10]}
    else:
        linear = {"model": [Ridge()], "model__alpha": [0.1, 1, 10, 100]}
        scaled = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
        kernel = {"model": [scaled], "model__regressor__C": [1, 10]}
    grids = [linear, kernel] if len(y) <= MOST_ROWS_FOR_SVM else [linear]
    ranking = SelectKBest(f_classif if classes else f_regression)
    steps = [("filter", ranking), ("model", linear["model"][0])]
    grid = [{**each, "filter__k": counts} for each in grids]
    search = GridSearchCV(Pipeline(steps), grid, **tuning).fit(X, y)
    return search, search.best_estimator_["filter"].get_support()


def eliminate(X, y, classes, tuning):
    model = LogisticRegression(class_weight="balanced", max_iter=300) if classes else Ridge()
    search = RFECV(model, step=max(1, X.shape[1] // 25), **tuning).fit(X, y)
    return search, search.support_


def lasso(X, y, classes, tuning):
    if not classes:
        model = LassoCV(cv=tuning["cv"]).fit(X, y)
        return model, model.coef_ != 0
    sparse = LogisticRegression(l1_ratio=1, solver="liblinear", class_weight="balanced", tol=1e-3)
    sparse.set_params(random_state=tuning["cv"].random_state)
    grid = {"estimator__C": [0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
    search = GridSearchCV(OneVsRestClassifier(sparse), grid, **tuning).fit(X, y)
    slopes = np.vstack([each.coef_ for each in search.best_estimator_.estimators_])
    return search, (slopes != 0).any(axis=0)


def boosting(data, seed):
    options = {"categorical_features": categories(data) or None, "random_state": seed}
    if data.n_classes:
        return HistGradientBoostingClassifier(class_weight="balanced", **options)
    return HistGradientBoostingRegressor(**options)
