"""Five ways to get a model with k columns from scikit-learn and LightGBM."""

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, MultiTaskLasso, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR


def rival_predictions(X, y, new, caps):
    """``{cap: {pipeline: predictions for new}}``. Every choice is made on ``X`` and ``y``."""
    scaler = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    scaled = scaler.fit_transform(X).clip(-6, 6), scaler.transform(new).clip(-6, 6)
    relevance = np.nan_to_num(
        (f_regression if y.dtype == float else f_classif)(scaled[0], y)[0], posinf=0
    )
    pool = np.argsort(-relevance)[:1000]
    by_mrmr = pool[mrmr(scaled[0][:, pool], relevance[pool], max(caps))]
    by_lasso = pool[lasso(scaled[0][:, pool], y, max(caps))]

    def predict(model, columns, tables=scaled):
        if y.dtype == float:
            model = TransformedTargetRegressor(model, transformer=StandardScaler())
        return model.fit(tables[0][:, columns], y).predict(tables[1][:, columns])

    found, left = {}, pool
    for cap in sorted(caps, reverse=True):
        left = eliminate(X, y, left, cap)
        found[cap] = {
            "mrmr + svm": predict(svm(y, cap), by_mrmr[:cap]),
            "lasso + linear": predict(linear(y), by_lasso[:cap]),
            "lasso + svm": predict(svm(y, cap), by_lasso[:cap]),
            "elimination + lightgbm": predict(boosting(y, 250, 0.05), left, (X, new)),
            "elimination + svm": predict(svm(y, cap), left),
        }
    return found


def mrmr(X, relevance, count):
    chosen, redundancy = [0], np.zeros(X.shape[1])
    for _ in range(count - 1):
        redundancy += np.abs(X[:, chosen[-1]] @ X / len(X)).clip(1e-3)
        chosen.append(
            next(
                at for at in np.argsort(-relevance / redundancy, kind="stable") if at not in chosen
            )
        )
    return chosen


def lasso(X, y, count):
    """The columns in the order in which they enter the path."""
    responses = ((y - y.mean()) / y.std())[:, None] if y.dtype == float else np.eye(y.max() + 1)[y]
    first = np.linalg.norm(X.T @ (responses - responses.mean(axis=0)), axis=1).max() / len(X)
    model, seen = MultiTaskLasso(warm_start=True, tol=1e-3), {}
    for share in np.geomspace(0.99, 1e-3, 120):
        sizes = np.linalg.norm(
            model.set_params(alpha=share * first).fit(X, responses).coef_, axis=0
        )
        seen |= dict.fromkeys(at for at in np.argsort(-sizes) if sizes[at])
        if len(seen) >= count:
            break
    return list(seen)


def eliminate(X, y, columns, count):
    target = (y - y.mean()) / y.std() if y.dtype == float else y
    while (size := len(columns)) > count:
        gains = boosting(y, 40, 0.2).fit(X[:, columns], target).feature_importances_
        staying = max(count, min(size - 1, int(size * (0.4 if size > 100 else 0.8))))
        columns = columns[np.argsort(-gains, kind="stable")[:staying]]
    return columns


def boosting(y, rounds, rate):
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = LGBMRegressor() if y.dtype == float else LGBMClassifier(class_weight="balanced")
    model.set_params(n_estimators=rounds, learning_rate=rate, num_leaves=15, max_bin=63)
    model.set_params(colsample_bytree=0.5, subsample=0.8, subsample_freq=1, random_state=0)
    model.set_params(min_child_samples=min(20, len(y) // 20), importance_type="gain")
    return model.set_params(n_jobs=1, verbose=-1)


def svm(y, width):
    model = SVR() if y.dtype == float else SVC(class_weight="balanced")
    return tuned(model, y, C=[1, 10, 100], gamma=[each / width for each in (0.2, 1, 4)])


def linear(y):
    if y.dtype == float:
        return RidgeCV()
    return tuned(LogisticRegression(class_weight="balanced", max_iter=300), y, C=[0.1, 1, 10])


def tuned(model, y, **grid):
    return GridSearchCV(
        model, grid, cv=3, scoring="r2" if y.dtype == float else "balanced_accuracy"
    )
