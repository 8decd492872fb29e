import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from fewest import InputError, virtual_leave_one_out
from tests.engines.virtual.reference import refitted, table

X, VALUES, _ = table()
LABELS = table(n_classes=2)[1]


def test_steps_that_learn_nothing_keep_it_exact():
    model = make_pipeline(PolynomialFeatures(), Ridge())
    result = virtual_leave_one_out(model, pl.DataFrame(X), VALUES)
    assert result.exact and not hasattr(model[-1], "coef_")
    assert result.predictions == approx(refitted(model, X, VALUES))


@pytest.mark.parametrize(
    "model",
    [make_pipeline(StandardScaler(), RidgeClassifier()), RidgeClassifier(class_weight="balanced")],
)
def test_what_is_learned_once_makes_it_approximate(model):
    result = virtual_leave_one_out(model, X, LABELS)
    assert not result.exact and "approximate" in repr(result)
    assert [notice.code for notice in result.notices] == ["virtual-fixed-steps"]


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (Lasso(), VALUES, "Lasso has no virtual"),
        (Ridge(positive=True), VALUES, "positive"),
        (LogisticRegression(solver="saga", l1_ratio=0.5), LABELS, "L1"),
        (MLPRegressor(hidden_layer_sizes=(3, 3)), VALUES, "one hidden layer"),
        (make_pipeline(SelectKBest(k=1), Ridge()), VALUES, "SelectKBest"),
        (SVC(), np.arange(30) == 0, "fewer than 2 rows"),
        (SVC(), np.zeros(30), "only class"),
        (Ridge(), VALUES[:5], "inconsistent"),
        (Ridge(), np.full(30, np.nan), "NaN"),
    ],
)
def test_refusals(model, y, message):
    if "penalty" in vars(model) and model.penalty == "l2":
        model.set_params(penalty="elasticnet")
    with pytest.raises(InputError, match=message):
        virtual_leave_one_out(model, X, y)


def test_a_metric_that_needs_probabilities_is_refused_without_them():
    with pytest.raises(InputError, match="no probabilities"):
        virtual_leave_one_out(SVC(), X, LABELS).value("log_loss")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fit_that_stops_early_is_noticed():
    (notice,) = virtual_leave_one_out(LogisticRegression(max_iter=1), X, LABELS).notices
    assert notice.code == "virtual-loose-minimum"
    assert not virtual_leave_one_out(SVC(), X, LABELS).notices
