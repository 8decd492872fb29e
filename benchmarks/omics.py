"""The default on wide tables with few rows, beside a cross-validated lasso, in five folds.

python benchmarks/omics.py --data DIR
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import print_table
from capped import SETS, load
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

import fewest
from fewest.metrics import METRICS

SETS |= {"colon": "colon/colon.arff", "lymphoma": "lymphoma/lymphoma.mat"}


def labour(folder, part=""):
    X = pd.read_csv(folder / f"stabl_labor/Proteomics{part}.csv.gz", index_col=0)
    return X, pd.read_csv(folder / f"stabl_labor/DOS{part}.csv", index_col=0).DOS[X.index].astype(
        float
    )


def women(folder, X):
    return pd.read_csv(folder / "stabl_labor/ID.csv", index_col=0).Id[X.index].to_numpy()


def table(folder, name):
    if name == "stabl_labor":
        X, y = labour(folder)
        return X.to_numpy(float), y.to_numpy(), women(folder, X)
    X, y = load(folder, name)
    common = np.bincount(y)[y] > 2
    return X[common], y[common], None


def lasso(X, y, new):
    scaler = StandardScaler().fit(X)
    X, new = scaler.transform(X), scaler.transform(new)
    if y.dtype == float:
        model = LassoCV(alphas=20, eps=0.02, cv=3, tol=1e-2).fit(X, y)
        return model.predict(new), np.count_nonzero(model.coef_)
    sparse = LogisticRegression(l1_ratio=1, solver="liblinear", class_weight="balanced", tol=1e-2)
    grid = {"estimator__C": [0.03, 0.1, 0.3, 1, 10]}
    model = GridSearchCV(OneVsRestClassifier(sparse), grid, cv=3, scoring="neg_log_loss").fit(X, y)
    used = np.any([each.coef_[0] for each in model.best_estimator_.estimators_], axis=0)
    return model.predict(new), used.sum()


def five_folds(X, y, groups):
    """The mean error and number of columns: ours, then the lasso's."""
    metric, found = METRICS["rmse" if y.dtype == float else "ber"], []
    folds = StratifiedKFold(5, shuffle=True, random_state=0) if groups is None else GroupKFold(5)
    for train, test in folds.split(X, y, groups):
        group = None if groups is None else groups[train]
        ours = fewest.select(
            X[train], y[train], task=metric.task, group=group, assess="none", sizes=[]
        )
        said, size = lasso(X[train], y[train], X[test])
        errors = [metric.loss(y[test], each) for each in (ours.predict(X[test]), said)]
        found.append([errors[0], len(ours.features), errors[1], size])
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder, names = (
        parser.parse_args().data,
        ["colon", "arcene", "tox171", "lymphoma", "stabl_labor"],
    )
    found = np.array([five_folds(*table(folder, name)) for name in names])
    rows = (
        [name, *(f"{each:.{3 + at % 2}g}" for at, each in enumerate(own))]
        for name, own in zip(names, found, strict=True)
    )
    print_table(["Set", "Our error", "Our columns", "Its error", "Its columns"], rows)
    print(
        "Error and columns over the lasso's:",
        np.exp(np.log(found[:, :2] / found[:, 2:]).mean(axis=0)),
    )
    (X, y), (new, truth) = labour(folder), labour(folder, "_validation")
    shared = X[[name for name in X if name in new]]
    seven = fewest.select(
        shared, y, task="regression", group=women(folder, X), max_features=7, assess="none"
    )
    print(
        f"stabl_labor, {len(seven.features)} proteins, validation rows:",
        seven.evaluate(new, truth).value,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
