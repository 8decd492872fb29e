import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor

from fewest import InputError, virtual_leave_one_out
from fewest.engines.virtual.newton import _linearised
from fewest.engines.virtual.sample import FitRows
from tests.engines.virtual.reference import refitted, table

TIGHT = {"solver": "lbfgs", "tol": 1e-9, "max_iter": 5000, "random_state": 0}


def share_of_gap_left(virtual, real, training):
    return np.abs(virtual - real).mean() / np.abs(training - real).mean()


def test_known_logistic_values():
    X, y = np.arange(-2, 3, 0.5)[:, None], np.array([0, 0, 0, 1, 0, 1, 0, 1, 1, 1])
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    result = virtual_leave_one_out(model, X, y)
    assert not result.exact
    assert (result.outputs[0], result.value("log_loss")) == approx((-1.796526, 0.595014), abs=1e-6)
    assert log_loss(y, refitted(model, X, y, method="predict_proba")) == approx(0.608270, abs=1e-6)
    assert refitted(model, X, y, method="decision_function")[0] == approx(-1.804942, abs=1e-6)
    model.fit(X, y)
    found = model.intercept_[0], model.coef_[0, 0], log_loss(y, model.predict_proba(X))
    assert found == approx((-0.229389, 0.917555, 0.451705), abs=1e-6)


@pytest.mark.parametrize(
    ("n_classes", "n_columns", "settings"),
    [
        (2, 4, {}),
        (3, 4, {}),
        (2, 90, {"C": 0.02}),
        (2, 4, {"solver": "liblinear", "C": 0.1}),
        (3, 4, {"fit_intercept": False, "class_weight": {"a": 2}}),
    ],
)
def test_logistic_regression_is_close_to_refitting(n_classes, n_columns, settings):
    X, y, weights = table(45, n_columns, n_classes)
    model = LogisticRegression(tol=1e-8, **settings)
    virtual = virtual_leave_one_out(model, X, y, sample_weight=weights).held_out("proba")
    real = refitted(model, X, y, weights, "predict_proba")
    assert share_of_gap_left(virtual, real, model.fit(X, y, weights).predict_proba(X)) < 0.1


def test_known_network_values():
    x = np.linspace(-3, 3, 20)
    y = np.tanh(x) + 0.1 * np.sin(7 * np.arange(20))
    model = MLPRegressor(hidden_layer_sizes=(1,), activation="tanh", alpha=0, **TIGHT)
    result = virtual_leave_one_out(model, x[:, None], y)
    assert not result.exact
    assert (result.leverages.max(), result.leverages.sum()) == approx((0.352851, 4), abs=1e-4)
    assert result.evenness == approx(0.983369, abs=1e-5)
    assert result.value("mse") == approx(0.004145, abs=1e-6)
    assert np.mean((refitted(model, x[:, None], y) - y) ** 2) == approx(0.004173, abs=1e-6)
    curve = -0.001462 + 0.945779 * np.tanh(1.294181 * x + 0.030290)
    assert model.fit(x[:, None], y).predict(x[:, None]) == approx(curve, abs=1e-4)
    assert np.mean((model.predict(x[:, None]) - y) ** 2) == approx(0.002867, abs=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_network_closes_most_of_the_gap_to_refitting(n_classes):
    X, y, _ = table(40, 2, n_classes)
    kind, method = (MLPClassifier, "predict_proba") if n_classes else (MLPRegressor, "predict")
    model = kind(hidden_layer_sizes=(2,), activation="tanh", alpha=1, **TIGHT | {"tol": 1e-5})
    virtual = virtual_leave_one_out(model, X, y).held_out("proba" if n_classes else "value")
    training = getattr(clone(model).fit(X, y), method)(X)
    assert share_of_gap_left(virtual, refitted(model, X, y, method=method), training) < 0.5


def test_a_linear_network_is_least_squares():
    X, y, _ = table()
    result = virtual_leave_one_out(
        MLPRegressor(hidden_layer_sizes=(1,), activation="identity", **TIGHT), X, y
    )
    assert result.predictions == approx(refitted(Ridge(0), X, y), abs=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("settings", "message"),
    [({"max_iter": 2}, "did not converge"), ({"activation": "identity"}, "do not determine")],
)
def test_networks_that_fail_their_checks_are_rejected(settings, message):
    X, y, _ = table()
    with pytest.raises(InputError, match=message):
        virtual_leave_one_out(
            MLPRegressor(hidden_layer_sizes=(3,), alpha=0, **TIGHT | settings), X, y
        )


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
def test_the_slopes_of_a_network_equal_finite_differences(activation):
    X, y, _ = table(n_classes=3)
    model = MLPClassifier(
        hidden_layer_sizes=(2,),
        activation=activation,
        alpha=1,
        solver="lbfgs",
        tol=1e-2,
        random_state=0,
    )
    fit = FitRows.checked([], model, X, y, None).fit(model, np.arange(30))
    outputs, jacobian, _ = _linearised(fit.model, fit)
    assert softmax(outputs, axis=1) == approx(fit.model.predict_proba(X))
    slopes = []
    for weights in fit.model.coefs_ + fit.model.intercepts_:
        for cell in np.ndindex(weights.shape):
            weights[cell] += 1e-7
            slopes.append((_linearised(fit.model, fit)[0] - outputs) / 1e-7)
            weights[cell] -= 1e-7
    # The order of the weights is of no consequence, so compare inner products of rows.
    numeric, analytic = np.reshape(slopes, (-1, 90)).T, jacobian.reshape(90, -1)
    assert numeric @ numeric.T == approx(analytic @ analytic.T, abs=1e-4)
