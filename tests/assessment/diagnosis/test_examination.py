import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, validation_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fewest import InputError, diagnose
from fewest.assessment.diagnosis import Diagnosis
from fewest.core.plain import from_plain, to_plain

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.standard_normal((300, 3)), RANDOM.standard_normal(300)
Y = X[:, 0] + NOISE
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.6, 0.6])]
QUICK = {"cv": 3, "n_resamples": 4, "shares": [0.5]}


@pytest.mark.parametrize(
    ("model", "y", "fit", "more_rows_help", "larger"),
    [
        (LinearRegression(), X[:, 0] ** 2 + 0.1 * NOISE, "underfitting", "no", "bias and noise"),
        (DecisionTreeRegressor(random_state=0), X.sum(axis=1), "overfitting", "yes", None),
        (LinearRegression(), X[:, 0] + 0.3 * NOISE, "balanced", "no", "bias and noise"),
        (Ridge(300), X[:, 0] + 0.1 * NOISE, "underfitting", "no", "bias and noise"),
    ],
)
def test_verdicts(model, y, fit, more_rows_help, larger):
    found = diagnose(model, X, y, **QUICK)
    assert (found.verdict.fit, found.verdict.more_rows_help) == (fit, more_rows_help)
    terms = found.decomposition.terms()
    assert larger is None or terms[larger] > 0.9 * found.decomposition.loss


def test_the_true_function_tells_noise_from_bias():
    found = diagnose(LinearRegression(), X, Y, truth=lambda X: X[:, 0], **QUICK)
    assert found.decomposition.noise == approx(NOISE.var(), rel=0.1)
    assert found.decomposition.bias < 0.05 and found.verdict.fit == "balanced"


def test_text_labels_of_three_classes_and_plain_data():
    best = np.array(["low", "mid", "high"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    model, sweep = DecisionTreeClassifier(random_state=0), {"values": [np.int64(1), None]}
    found = diagnose(model, X, LABELS, truth=best, parameter="max_depth", **sweep, **QUICK)
    assert sum(found.decomposition.terms().values()) == approx(found.decomposition.loss)
    assert found.baseline == approx(2 / 3)
    assert from_plain(Diagnosis, json.loads(json.dumps(to_plain(found), allow_nan=False))) == found
    assert found.complexity_curve.to_frame()["max_depth"].to_list() == [1, None]
    assert found.to_frame().height == 7 and "Overfitting" in str(found)


def test_the_complexity_curve_is_scikit_learns():
    options = {"cv": KFold(3), "metric": "r2", "n_resamples": 0}
    curve = diagnose(KNeighborsRegressor(), X, Y, **options).complexity_curve.to_frame()
    sweep = {"param_name": "n_neighbors", "param_range": curve["n_neighbors"].to_list()}
    training, held_out = validation_curve(KNeighborsRegressor(), X, Y, cv=KFold(3), **sweep)
    assert curve["training"].to_numpy() == approx(training.mean(axis=1))
    assert curve["held_out"].to_numpy() == approx(held_out.mean(axis=1))


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, sparse.coo_array, np.ndarray.tolist])
def test_any_table_gives_the_same_figures(form):
    model, options = (
        make_pipeline(StandardScaler(with_mean=False), LogisticRegression()),
        {"cv": 2, "n_resamples": 0, "shares": []},
    )
    found = diagnose(model, form(X), LABELS, metric="auc", parameter=None, **options)
    assert found.held_out == approx(
        diagnose(model, X, LABELS, metric="auc", parameter=None, **options).held_out
    )


def test_a_pipeline_varies_its_model():
    found = diagnose(make_pipeline(StandardScaler(), Ridge()), X, Y, cv=2, n_resamples=0)
    assert found.complexity_curve.axis == "ridge__alpha"


def test_groups_hold_in_every_study():
    twins, labels = X[:100].repeat(3, axis=0), (NOISE[:100] > 0).repeat(3)
    found = diagnose(KNeighborsClassifier(1), twins, labels, groups=np.arange(300) // 3, **QUICK)
    points = found.learning_curve.points + found.complexity_curve.points
    assert min(point.held_out for point in points) > 0.3 and found.decomposition.loss > 0.3


class Latest(RegressorMixin, BaseEstimator):
    """Predicts 1 for a row that is later than all it was fitted to, and otherwise 0."""

    def fit(self, X, y):
        self.latest_ = X[:, 0].max()
        return self

    def predict(self, X):
        return (X[:, 0] > self.latest_).astype(float)


def test_training_precedes_testing_in_every_study():
    time = RANDOM.permutation(90) // 3
    found = diagnose(Latest(), time[:, None], np.ones(90), time=time, **QUICK)
    assert {point.held_out for point in found.learning_curve.points} == {0}
    assert found.decomposition.loss == 0


def test_rows_without_weight_count_nowhere():
    weights = np.arange(300) % 5 > 0
    y = np.where(weights, X[:, 0], 1000)
    found = diagnose(LinearRegression(), X, y, sample_weight=weights, **QUICK)
    assert max(found.training, found.held_out, found.decomposition.loss) < 1e-9


def test_leave_one_out_pools_its_folds():
    options = {
        "cv": LeaveOneOut(),
        "metric": "auc",
        "n_resamples": 2,
        "parameter": None,
        "shares": [0.5],
    }
    found = diagnose(GaussianNB(), X[:20], X[:20, 0] > 0, **options)
    assert found.held_out > 0.8 and found.learning_curve.points[-1].standard_error is None


def test_a_point_that_cannot_be_fitted_is_named_and_left_out():
    found = diagnose(KNeighborsRegressor(30), X, Y, cv=3, parameter=None, n_resamples=0)
    assert [point.at for point in found.learning_curve.points] == [50, 100, 150, 200]
    assert [notice.code for notice in found.notices] == ["diagnosis-gap"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": np.zeros(300)}, "one group"),
        ({"parameter": "alpah"}, "Did you mean 'alpha'"),
        ({"parameter": "tol"}, "no values"),
        ({"parameter": "alpha", "values": [-1]}, "No value"),
        ({"values": [1]}, "Name the parameter"),
        ({"truth": [1, 2]}, "truth has shape"),
        ({"shares": [50]}, "share"),
        ({"shares": 0.5}, "list"),
        ({"n_resamples": 1}, "n_resamples"),
        ({"n_resamples": 5.0}, "n_resamples"),
        ({"seed": 1.0}, "seed"),
        ({"scheduler": 8786}, "Dask client"),
        ({"metric": "auc"}, "classification"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        diagnose(Ridge(), X, Y, **options)
