"""Which estimators have a formula, and under which settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import preprocessing
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC

from fewest.core.arrays import Estimator
from fewest.engines.logistic_penalty import has_l1_penalty
from fewest.engines.virtual.fit import Fit, LeftOut
from fewest.engines.virtual.newton import logistic_held_out, network_held_out
from fewest.engines.virtual.span import span_held_out
from fewest.engines.virtual.squares import kernel_ridge_held_out, ridge_held_out


@dataclass(frozen=True)
class Method:
    name: str
    held_out: Callable[[Fit], LeftOut]
    obstacle: Callable[[Estimator], str | None] = lambda model: None
    exact: bool = False
    gives_logits: bool = False


def _ridge_obstacle(model: Estimator) -> str | None:
    return "positive=True constrains the coefficients" if model.positive else None


def _logistic_obstacle(model: Estimator) -> str | None:
    if has_l1_penalty(model):
        return "an L1 penalty is not smooth"
    if getattr(model, "multi_class", None) in ("ovr", "multinomial"):
        return "multi_class is set"
    return None


def _network_obstacle(model: Estimator) -> str | None:
    if np.size(model.hidden_layer_sizes) != 1:
        return "it needs exactly one hidden layer"
    if model.early_stopping and model.solver != "lbfgs":
        return "early stopping ends short of a minimum"
    if getattr(model, "loss", "log_loss") not in ("squared_error", "log_loss"):
        return f"its loss is {model.loss}"
    return None


_LEVERAGE = Method("leverage formula", ridge_held_out, _ridge_obstacle, exact=True)
_NETWORK = Method("linearised network", network_held_out, _network_obstacle, gives_logits=True)

METHODS: dict[type, Method] = {
    LinearRegression: _LEVERAGE,
    Ridge: _LEVERAGE,
    RidgeClassifier: _LEVERAGE,
    KernelRidge: Method("kernel leverage formula", kernel_ridge_held_out, exact=True),
    LogisticRegression: Method(
        "Newton step", logistic_held_out, _logistic_obstacle, gives_logits=True
    ),
    SVC: Method("span rule", span_held_out),
    MLPRegressor: _NETWORK,
    MLPClassifier: _NETWORK,
}

ROW_WISE_STEPS = (preprocessing.Normalizer, preprocessing.PolynomialFeatures)
"""Pipeline steps that learn nothing from the rows, so that an exact formula stays exact."""

TARGET_BLIND_STEPS = (
    SimpleImputer,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
"""Steps that learn a few figures a column and never see the target. They are held fixed."""
