"""Virtual against real leave-one-out, on the data sets that come with scikit-learn.

    python benchmarks/virtual_loo.py [--only SVC]

The last column is a ratio of processor times.
"""

import argparse
import time

import numpy as np
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from fewest import virtual_leave_one_out
from fewest.metrics import METRICS


def load_tables():
    tables = {}
    for name in ("diabetes", "breast_cancer", "wine"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        tables[name] = scale(X), scale(y) if name == "diabetes" else y
    X, y = datasets.load_iris(return_X_y=True)
    tables["two irises"] = X[50:], y[50:] - 1
    tables["150 of diabetes"] = tuple(part[:150] for part in tables["diabetes"])
    tables["60 x 500"] = datasets.make_classification(60, 500, class_sep=2, random_state=0)
    x = np.linspace(-3, 3, 20)
    tables["noisy tanh"] = x[:, None], np.tanh(x) + 0.1 * np.sin(7 * np.arange(20))
    return tables


def network(kind, units, alpha):
    settings = {"solver": "lbfgs", "tol": 1e-6, "max_iter": 20_000, "random_state": 0}
    return kind(hidden_layer_sizes=(units,), activation="tanh", alpha=alpha, **settings)


def logistic(C):
    return LogisticRegression(C=C, tol=1e-8, max_iter=10_000)


CASES = [
    ("Least squares", LinearRegression(), "diabetes", "mse"),
    ("Ridge", Ridge(), "diabetes", "mse"),
    ("Ridge classifier", RidgeClassifier(), "wine", "error"),
    ("Ridge classifier", RidgeClassifier(), "60 x 500", "error"),
    ("Kernel ridge", KernelRidge(kernel="rbf"), "diabetes", "mse"),
    ("Logistic, C=1", logistic(1), "breast_cancer", "log_loss"),
    ("Logistic, C=100", logistic(100), "breast_cancer", "log_loss"),
    ("Logistic, C=1", logistic(1), "wine", "log_loss"),
    ("Logistic, C=1", logistic(1), "60 x 500", "log_loss"),
    ("SVC, C=1", SVC(gamma=1 / 30, tol=1e-9), "breast_cancer", "error"),
    ("SVC, C=1", SVC(gamma=1 / 13, tol=1e-9), "wine", "error"),
    ("SVC, C=1", SVC(gamma=0.5, tol=1e-9), "two irises", "error"),
    ("SVC, C=10", SVC(C=10, gamma=0.5, tol=1e-9), "two irises", "error"),
    ("Network, 1 unit, alpha=0", network(MLPRegressor, 1, 0), "noisy tanh", "mse"),
    ("Network, 2 units, alpha=3", network(MLPRegressor, 2, 3), "150 of diabetes", "mse"),
    ("Network, 4 units, alpha=0.3", network(MLPRegressor, 4, 0.3), "150 of diabetes", "mse"),
    ("Network, 3 units, alpha=1", network(MLPClassifier, 3, 1), "wine", "log_loss"),
]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def measure(model, X, y, metric):
    method = "predict_proba" if metric.needs == "proba" else "predict"
    result, short = timed(virtual_leave_one_out, model, X, y)
    real, long = timed(cross_val_predict, model, X, y, cv=LeaveOneOut(), method=method)
    virtual, training = result.held_out(metric.needs), getattr(clone(model).fit(X, y), method)(X)
    if is_classifier(model) and metric.needs == "label":
        difference = f"{np.count_nonzero(virtual != real)} of {len(y)} labels"
    else:
        difference = f"{np.abs(virtual - real).max():.1g}"
    losses = [f"{metric.loss(y, predicted):.4g}" for predicted in (training, virtual, real)]
    return ["yes" if result.exact else "no", *losses, difference, f"{long / short:.0f}x"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the models whose name contains this")
    only, tables = parser.parse_args().only.lower(), load_tables()
    print("| Model | Data | Metric | Exact | Training | Virtual | Real | Largest gap | Sooner |")
    print("| --- " * 9 + "|")
    for name, model, table, metric in CASES:
        if only in name.lower():
            cells = [name, table, metric, *measure(model, *tables[table], METRICS[metric])]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
