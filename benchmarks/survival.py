"""Survival times and counts: accuracy and speed.

    python benchmarks/survival.py tables --data DIR    # against a cross-validated Cox lasso
    python benchmarks/survival.py claims --data DIR    # against Poisson boosting on all columns
    python benchmarks/survival.py wide --data DIR      # against a classification of the same shape
    python benchmarks/survival.py forward              # against scikit-learn's forward selector

Times are processor seconds. Names after the job pick some of its tables.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Memory
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

import fewest
from fewest.metrics import METRICS
from fewest.models.preparation import learn_preparation
from fewest.tables import build_study, read_table
from fewest.targets import Survival

TABLES = {
    "gbsg2": ("GBSG2.arff.gz", "time", "cens", None),
    "whas500": ("whas500.arff.gz", "lenfol", "fstat", None),
    "veteran": ("veteran.arff.gz", "Survival_in_days", "Status", None),
    "flchain": ("flchain.arff.gz", "futime", "death", "chapter"),
    "metabric": ("metabric.csv.gz", "time", "event", "part"),
    "nki70": ("nki70.csv.gz", "time", "event", "pid"),
    "mcl": ("MCLcleaned.csv.gz", "time", "event", "pid"),
    "vdv": ("vdv.csv.gz", "time", "event", "pid"),
}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def timed(function, *arguments, **keywords):
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


def c_index(target, risks):
    return 1 - METRICS["c_index"].losses(target.values, np.atleast_2d(risks))


def read(folder, name):
    file, target, event, drop = TABLES[name]
    roles = {"target": target, "event": event, "positive": 1 if event == "cens" else None}
    return build_study(read_table(folder / name / file), drop=drop, **roles).dataset


def as_frame(data):
    frame = pl.DataFrame(data.X, schema=list(data.names), orient="row").fill_nan(None)
    levels = [data.names[at] for at, kind in data.kinds.items() if kind == "category"]
    return frame.with_columns(pl.format("level {}", pl.col(name)).alias(name) for name in levels)


def splits(data, seed):
    return list(
        StratifiedKFold(5, shuffle=True, random_state=seed).split(data.X, data.response.strata)
    )


def lasso(train, test):
    """The penalty with the best C-index in five inner folds, on standardised, one-hot columns."""
    preparation = learn_preparation(train, np.arange(train.X.shape[1]), "standard")
    X, new, y = preparation.apply(train.X), preparation.apply(test.X), train.response.y
    scale = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    X, new, least = X / scale, new / scale, 0.01 if X.shape[1] < len(X) / 4 else 0.1
    whole = CoxnetSurvivalAnalysis(l1_ratio=1, n_alphas=30, alpha_min_ratio=least).fit(X, y)
    scores = np.zeros((5, len(whole.alphas_)))
    for fold, (inner, held) in enumerate(splits(train, 0)):
        path = (
            CoxnetSurvivalAnalysis(l1_ratio=1, alphas=whole.alphas_).fit(X[inner], y[inner]).coef_
        )
        scores[fold, : path.shape[1]] = c_index(train.response.take(held), (X[held] @ path).T)
    best = whole.coef_[:, scores.mean(axis=0).argmax()]
    return c_index(test.response, new @ best)[0], len(np.unique(preparation.owners[best != 0]))


def ours(train, test):
    result = fewest.select(as_frame(train), train.response.y, assess="none", sizes=[1])
    return c_index(test.response, result.predict(as_frame(test)))[0], len(result.features)


def tables(options):
    header("Table", "Lasso's C-index", "Columns", "fewest's C-index", "Columns")
    means, methods = [], (Memory(options.cache, verbose=0).cache(lasso), ours)
    for name in options.names or TABLES:
        data = read(options.data, name)
        parts = [(data.take(a), data.take(b)) for a, b in splits(data, options.seed)]
        means.append(np.concatenate([np.mean([f(*p) for p in parts], axis=0) for f in methods]))
        row(name, *map(format, means[-1], [".3f", ".1f"] * 2))
    row("Mean", *map(format, np.mean(means, axis=0), [".4f", ".1f"] * 2))


def claims(options):
    frame = pl.read_csv(options.data / "bemtpl97/beMTPL97.csv.gz").drop(
        "id", "claim", "amount", "average"
    )
    train, test = train_test_split(frame, test_size=0.25, random_state=options.seed)
    result, seconds = timed(
        fewest.select, train, "nclaims", exposure="expo", assess="none", sizes=[1]
    )
    X, new = (
        part.drop("nclaims", "expo").to_dummies(pl.selectors.string()) for part in (train, test)
    )
    boosting = HistGradientBoostingRegressor(loss="poisson", random_state=0)
    boosting.fit(X, train["nclaims"] / train["expo"], sample_weight=train["expo"])
    header("Model", "Columns", "Held-out deviance")
    for name, columns, said in (
        ("No columns", 0, train["nclaims"].sum() / train["expo"].sum() * test["expo"]),
        (
            "HistGradientBoostingRegressor",
            frame.width - 2,
            boosting.predict(new) * test["expo"].to_numpy(),
        ),
        (f"{result.model}, in {seconds:.0f} s", ", ".join(result.features), result.predict(test)),
    ):
        row(name, columns, f"{mean_poisson_deviance(test['nclaims'], said):.5f}")


def wide(options):
    data = read(options.data, "vdv")
    header("Target", "Seconds")
    for name, y in (("Survival", data.response.y), ("Classes", data.response.strata)):
        fewest.select(data.X[:, :20], y, effort="quick", assess="holdout")  # Loads the kernels.
        row(name, f"{timed(fewest.select, data.X, y, assess=options.assess)[1]:.1f}")


def censored(rates, leaving, random):
    times, left = random.exponential(1 / rates), random.uniform(0, leaving, len(rates))
    return Survival.of(np.minimum(times, left), times <= left)


def forward(options):
    random = np.random.default_rng(options.seed)
    X, cv, model = random.normal(size=(1000, 100)), KFold(5), CoxPHSurvivalAnalysis()
    y = censored(np.exp(X[:, :8] @ np.linspace(0.6, 0.1, 8)), 4, random).y
    fewest.WrapperSelector(model, n_features=1).fit(X[:50, :2], y[:50])  # Loads the kernels.
    header("Selector", "Seconds", "Columns")
    for selector in (
        fewest.WrapperSelector(model, n_features=10, cv=cv),
        SequentialFeatureSelector(model, n_features_to_select=10, cv=cv),
    ):
        seconds = timed(selector.fit, X, y)[1]
        row(type(selector).__name__, f"{seconds:.2f}", selector.get_support(indices=True).tolist())


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (tables, claims, wide, forward)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--cache", help="A folder that keeps the lasso's results.")
    parser.add_argument("--assess", default="auto", help="For the job wide.")
    parser.add_argument("--seed", type=int, default=0)
    warnings.simplefilter("ignore")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
