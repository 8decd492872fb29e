import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel

from fewest import virtual_leave_one_out
from tests.engines.virtual.reference import refitted, table


@pytest.mark.parametrize(
    ("model", "leverages", "figures"),
    [
        (LinearRegression(), [0.523810, 0.295238, 0.180952], [-0.2, 1.678439, 1.807143]),
        (Ridge(), [0.504505, 0.288288, 0.180180], [-0.472727, 1.735507, 1.779022]),
    ],
)
def test_known_values(model, leverages, figures):
    X, y = np.arange(6.0)[:, None], np.array([1, 3, 2, 5, 4, 7])
    result = virtual_leave_one_out(model, X, y)
    assert result.leverages == approx(leverages + leverages[::-1], abs=1e-6)
    found = [y[0] - result.predictions[0], result.value("mse"), result.generalized_cv]
    assert found == approx(figures, abs=1e-6)
    assert result.predictions == approx(refitted(model, X, y), abs=1e-12)


@pytest.mark.parametrize("n_columns", [4, 19, 50])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        LinearRegression(fit_intercept=False),
        Ridge(3),
        Ridge(1e-9, solver="svd"),
        Ridge(fit_intercept=False),
        KernelRidge(0.1, kernel="rbf"),
        KernelRidge(kernel="poly", degree=2),
    ],
    ids=repr,
)
def test_regression_equals_refitting(model, weighted, n_columns):
    X, y, weights = table(20, n_columns)
    weights = weights if weighted else None
    result = virtual_leave_one_out(model, X, y, sample_weight=weights)
    assert result.exact and result.n_refitted == 0
    assert result.predictions == approx(refitted(model, X, y, weights), abs=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_ridge_classifier_equals_refitting(n_classes):
    X, y, weights = table(n_classes=n_classes)
    model = RidgeClassifier(class_weight={"a": 3})
    result = virtual_leave_one_out(model, X, y, sample_weight=weights)
    assert result.outputs == approx(refitted(model, X, y, weights, "decision_function"), abs=1e-8)
    assert list(result.predictions) == list(refitted(model, X, y, weights))


@pytest.mark.parametrize("n_columns", [4, 50])
def test_sparse_equals_dense(n_columns):
    X, y, _ = table(20, n_columns)
    result = virtual_leave_one_out(Ridge(), sparse.coo_array(X * (X > 0)), y)
    assert result.predictions == approx(refitted(Ridge(), X * (X > 0), y), abs=1e-8)


def test_a_row_that_alone_sets_a_coefficient_is_refitted():
    X, y, _ = table()
    X = np.column_stack([X, X[:, 0], np.full(30, 7.0), np.arange(30) == 5])
    result = virtual_leave_one_out(LinearRegression(), X, y)
    assert result.n_refitted == 1
    assert result.predictions == approx(refitted(LinearRegression(), X, y), abs=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "model", [LinearRegression(), LinearRegression(fit_intercept=False), Ridge(3)], ids=repr
)
def test_a_leverage_near_one_keeps_its_digits(model, weighted):
    X, y, weights = table()
    X[5, 2] = 5_000
    weights = weights if weighted else None
    result = virtual_leave_one_out(model, X, y, sample_weight=weights)
    assert result.n_refitted == 0 and result.leverages[5] > 1 - 1e-5
    assert result.predictions[5] == approx(refitted(model, X, y, weights)[5], rel=1e-11)


def test_a_precomputed_kernel():
    X, y, weights = table()
    given = KernelRidge(kernel="precomputed")
    result = virtual_leave_one_out(given, rbf_kernel(X), y, sample_weight=weights)
    assert result.predictions == approx(refitted(KernelRidge(kernel="rbf"), X, y, weights))


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("scale", [1e-6, 1e9, 1e17])
def test_a_badly_scaled_column(scale):
    X, y, _ = table()
    X[:, 2] *= scale
    result = virtual_leave_one_out(Ridge(), X, y)
    assert result.predictions == approx(refitted(Ridge(), X, y), abs=1e-8)


def test_balanced_classes_are_weighted_as_the_ridge_classifier_weights_them():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 3)), np.repeat([0, 1], [20, 10])
    weights = random.uniform(1, 2, 30) * (1 + 3 * y)
    models = [RidgeClassifier(class_weight=given) for given in ("balanced", {0: 0.75, 1: 1.5})]
    assert models[0].fit(X, y, weights).coef_ == approx(models[1].fit(X, y, weights).coef_)
    balanced, fixed = (virtual_leave_one_out(m, X, y, sample_weight=weights) for m in models)
    assert balanced.outputs == approx(fixed.outputs)
