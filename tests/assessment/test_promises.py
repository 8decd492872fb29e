"""What every method promises, whatever the metric and the rows' roles."""

from itertools import product

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import fewest
from fewest.assessment.schemes import BOOTSTRAPS, METHODS
from fewest.metrics import METRICS
from fewest.targets import Classes
from tests.api.samples import codes, quickly

N_ROWS = 120
ROLES = ("none", "group", "time", "weight")
NAMES = ("ber", "error", "auc", "average_precision", "f1", "log_loss", "brier", "rmse", "mae", "r2")


def cases(methods):
    """Every pair of a method, a metric and a role occurs."""
    pairs = product(enumerate(methods), enumerate(NAMES))
    return [(method, name, ROLES[(i + j) % 4]) for (i, method), (j, name) in pairs]


def noise(name, role):
    random = np.random.default_rng([NAMES.index(name), ROLES.index(role)])
    X, y, place = random.normal(size=(N_ROWS, 6)), random.normal(size=N_ROWS), np.arange(N_ROWS)
    values = {"group": place // 3, "time": random.permutation(place), "weight": 1.0 + place % 3}
    return X, y if METRICS[name].task == "regression" else 1 * (y > 0.5), values.get(role)


class Watchful(BaseEstimator):
    """Least squares that fails if asked about a group that it saw, or about its past.

    The first column holds the row's group or time.
    """

    def __init__(self, width=2, role="none"):
        self.width, self.role = width, role

    def fit(self, X, y, sample_weight=None):
        self.seen_, self.mean_, self.classes_ = X[:, 0], y.mean(), np.arange(2)
        self.slopes_ = np.linalg.lstsq(X[:, 1 : self.width], y - self.mean_)[0]
        return self

    def fitted(self, X):
        assert self.role != "time" or X[:, 0].min() > self.seen_.max()
        assert self.role != "group" or not np.isin(X[:, 0], self.seen_).any()
        return self.mean_ + X[:, 1 : self.width] @ self.slopes_


class Regressor(RegressorMixin, Watchful):
    predict = Watchful.fitted


class Classifier(ClassifierMixin, Watchful):
    def predict_proba(self, X):
        chances = np.clip(self.fitted(X), 0.05, 0.95)
        return np.column_stack([1 - chances, chances])

    def predict(self, X):
        return 1 * (self.fitted(X) > self.mean_)


@pytest.mark.parametrize(("method", "name", "role"), cases(METHODS))
def test_assess_finds_nothing_in_noise_and_shows_no_fit_its_test(method, name, role):
    X, y, values = noise(name, role)
    kind = Regressor if METRICS[name].task == "regression" else Classifier
    watched = "none" if method.startswith(".632") else role  # These also score the training rows.
    models = [kind(width, watched) for width in (3, 6)]
    is_choice = method in ("bbc", "train_validation_test")
    options = {"method": method, "metric": name, "effort": "quick"}
    if values is not None:
        X[:, 0] = values
        options[{"group": "groups", "time": "time", "weight": "sample_weight"}[role]] = values
    if method in BOOTSTRAPS:
        options["repeats"] = 10
    if role == "time" and method in ("loo", *BOOTSTRAPS):
        with pytest.raises(fewest.InputError, match="would train on the future"):
            fewest.assess(models[1], X, y, **options)
    else:
        found = fewest.assess(models if is_choice else models[1], X, y, **options)
        assert found.against_baseline.verdict != "better"


@pytest.mark.parametrize(("method", "name", "role"), cases(["nested", "holdout", "bbc"]))
def test_select_finds_nothing_in_noise(method, name, role):
    X, y, values = noise(name, role)
    roles = {} if values is None else {role: values}
    result = quickly(X, y, metric=name, assess=method, sizes=[2], **roles)
    assert "no-better-than-baseline" in codes(result)


@pytest.mark.parametrize("method", ["nested", "holdout", "bbc"])
def test_the_baseline_of_a_drifting_target_knows_only_the_past(method):
    X, when = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200)
    result = quickly(X, when + X[:, 0], time=when, assess=method)
    assert result.baseline > 75  # The mean of all rows would score under 70.


def test_the_correction_calibrates_on_earlier_rows(monkeypatch):
    """Weights that rise with time tell which rows a calibration was given."""
    learned, decide = [], Classes.decision

    def decision(self, outputs, weights, metric):
        learned.append(weights)
        return decide(self, outputs, weights, metric)

    monkeypatch.setattr(Classes, "decision", decision)
    X, y, when = noise("ber", "time")
    quickly(X, y, time=when, weight=1000.0 + when, assess="bbc")
    assert len({len(each) for each in learned}) >= 4
    assert all(np.ptp(each) / each.mean() < len(each) / 1000 for each in learned)
