"""The part of the speed benchmark for models that have no engine.

scikit-learn's own search takes up to half an hour a row. Unless ``--whole`` is given, its time is
therefore calculated: at each of its ten steps two candidates are cross-validated as it would do it,
and their mean counts for all the candidates of that step.
"""

from time import process_time

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from speed_timing import duration, fewest_search, make_data, make_folds, times

MODELS = {
    "SVC": SVC(),
    "HistGradientBoosting": HistGradientBoostingClassifier(random_state=0),
    "random forest": RandomForestClassifier(random_state=0),
}


def shortlist(wanted, whole=False):
    """Forward search with shortlist=5, 1,000 x 100, keep 10, with errors on 20,000 fresh rows"""
    errors = "Error: fewest", "scikit-learn", "The ten strongest columns"
    yield "Model", "fewest", "scikit-learn", "Speed-up", *errors
    table, labels = make_data(21_000, 100, "classes")
    X, y = table[:1000], labels[:1000]
    strongest = np.argsort(-abs((labels - labels.mean()) @ table))[:10]

    def error(model, subset):
        fitted = clone(model).fit(X[:, subset], y)
        return f"{1 - fitted.score(table[1000:, subset], labels[1000:]):.1%}"

    for name in wanted(MODELS):
        model = MODELS[name]
        ours, subset = _spent(fewest_search(model, X, y, shortlist=5))
        if whole:
            search = SequentialFeatureSelector(model, n_features_to_select=10, cv=make_folds(X))
            theirs, _ = _spent(search.fit, X, y)
            their_error = error(model, search.get_support(indices=True))
        else:
            theirs, their_error = _calculated(model, X, y, subset), ""
        speed = duration(ours), duration(theirs) + "*" * (not whole), times(theirs / ours)
        yield name, *speed, error(model, subset), their_error, error(model, np.sort(strongest))


def _spent(call, *arguments, **options):
    started = process_time()
    answer = call(*arguments, **options)
    return process_time() - started, answer


def _calculated(model, X, y, subset):
    random, total = np.random.default_rng(0), 0.0
    for size in range(len(subset)):
        others = np.setdiff1d(np.arange(X.shape[1]), subset[:size])
        for column in random.choice(others, 2, replace=False):
            part = X[:, [*subset[:size], column]]
            total += len(others) / 2 * _spent(cross_val_score, model, part, y, cv=make_folds(X))[0]
    return total
