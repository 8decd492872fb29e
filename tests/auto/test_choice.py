"""What the automatic choice finds, and what it must never see."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.svm import SVC

from fewest import AutoClassifier, AutoRegressor, InputError
from fewest.auto.comparison import InnerFolds
from fewest.auto.config import Config, Point
from fewest.auto.portfolio import Portfolio
from fewest.core.arrays import default_names
from fewest.core.constraints import build_constraints
from fewest.metrics import METRICS
from tests.builders import PLAIN_MODELS, dataset_of


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


@pytest.mark.parametrize(
    ("signal", "needed"),
    [
        (lambda X: 2 * X[:, 3] - X[:, 8], {"x3", "x8"}),
        (lambda X: X[:, 5] ** 2 + np.sin(2 * X[:, 1]), {"x1", "x5"}),
        (lambda X: 2 * X[:, 2] * X[:, 9], {"x2", "x9"}),
    ],
    ids=["linear", "curved", "interacting"],
)
def test_each_kind_of_signal_is_found_in_numbers(signal, needed):
    X, new = normal(300, 12), normal(300, 12, seed=1)
    model = AutoRegressor().fit(X, signal(X) + 0.2 * normal(300, 1, seed=2)[:, 0])
    assert set(model.features_) == needed
    assert model.score(new, signal(new)) > 0.85


def test_parity_of_three_columns_is_found():
    X, new = np.sign(normal(400, 15)), np.sign(normal(200, 15, seed=1))
    model = AutoClassifier().fit(X, X[:, [2, 7, 11]].prod(axis=1))
    assert set(model.features_) == {"x2", "x7", "x11"}
    assert model.score(new, new[:, [2, 7, 11]].prod(axis=1)) == 1


def test_the_threshold_suits_a_rare_class_while_probabilities_keep_its_frequency():
    X = normal(6000, 3)
    y = X[:, 0] + normal(6000, 1, seed=1)[:, 0] > 2
    balanced = AutoClassifier(effort="quick").fit(X[:2000], y[:2000])
    plain = AutoClassifier(effort="quick", metric="error").fit(X[:2000], y[:2000])
    new, truth = X[2000:], y[2000:]
    assert balanced.predict(new)[truth].mean() > 0.75 > 0.5 > plain.predict(new)[truth].mean()
    assert balanced.predict_proba(new)[:, 1].mean() == pytest.approx(truth.mean(), abs=0.015)


@pytest.mark.parametrize("name", PLAIN_MODELS)
def test_every_model_learns_three_classes(name):
    X = normal(150, 4)
    y = np.digitize(X[:, 2], [-0.5, 0.5])
    model = AutoClassifier(models=name, effort="quick").fit(X, y)
    assert model.model_.name == name
    assert "x2" in model.features_
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("tune", ["joint", "before", "after"])
def test_a_users_grid_is_tuned(tune):
    X = normal(90, 3)
    grid = {"gamma": [1000, 1, 2000, 3000]} if tune != "after" else {"gamma": [1000, 1, 1e-2]}
    model = AutoClassifier(models=(SVC(), grid), tune=tune, effort="quick")
    assert model.fit(X, X[:, 0] * X[:, 1] > 0).model_.setting == {"gamma": "1"}


def test_the_lean_rule_gives_up_a_little_for_fewer_columns():
    X = normal(300, 30)
    y = X @ (0.8 ** np.arange(30)) + 0.9 * normal(300, 1, seed=1)[:, 0]
    sizes = [
        len(AutoRegressor(models="ridge", size_rule=rule).fit(X, y).features_)
        for rule in ("lean", "auto", "best")
    ]
    assert sizes == sorted(sizes)
    assert sizes[0] < sizes[2]


def test_a_frame_with_categories_dates_and_gaps():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue"], 90),
            "day": np.datetime64("2020-01-01") + random.integers(0, 900, 90),
            "size": np.where(random.random(90) < 0.2, np.nan, random.random(90)),
        }
    )
    y = (frame["colour"] == "green").to_numpy()
    model = AutoClassifier().fit(frame, y)
    assert model.features_ == ["colour"]
    np.testing.assert_array_equal(model.predict(frame), y)


def test_wide_sparse_counts_are_never_made_dense(monkeypatch):
    X = sparse.random_array((120, 60_000), density=0.002, format="lil", random_state=0)
    y = np.arange(120) % 2
    X[:, [77]] = y[:, None]
    shapes = []
    for kind in (sparse.csr_array, sparse.csc_array):
        original = kind.toarray
        monkeypatch.setattr(
            kind,
            "toarray",
            lambda self, *a, f=original, **k: shapes.append(self.shape) or f(self, *a, **k),
        )
    assert "x77" in AutoClassifier().fit(X.tocsr(), y).features_
    assert max(columns for _, columns in shapes) <= 10_000


def test_held_out_rows_shape_no_reference_no_path_and_no_model(monkeypatch):
    X = normal(160, 8)
    X[::7, 2] = np.nan
    X[:, 4] = np.arange(160) % 3
    y = X[:, 0] + X[:, 4] + X[:, 1] ** 2
    split = np.arange(120), np.arange(120, 160)
    monkeypatch.setattr("fewest.auto.comparison.inner_splits", lambda *_: [split])
    other_X, other_y = X.copy(), y.copy()
    other_X[121:, [0, 1, 2]], other_y[120:] = 1e3, -50
    sets = [
        dataset_of(a, default_names(8), b, kinds={4: "category"})
        for a, b in ((X, y), (other_X, other_y))
    ]
    portfolio = Portfolio.of(sets[0], Config(METRICS["rmse"], build_constraints(default_names(8))))
    one, other = (InnerFolds(data, portfolio, None) for data in sets)
    for pipeline in portfolio.at(5):
        asked = pipeline, Point(5), one.all_settings(pipeline, Point(5))
        for first, second in zip(one.outputs(*asked), other.outputs(*asked), strict=True):
            np.testing.assert_allclose(first[:, 0], second[:, 0])


def test_a_sample_of_many_rows_keeps_a_rare_class_and_its_frequency():
    y = (np.arange(100_000) < 200).astype(int)
    data = dataset_of(np.zeros((100_000, 1)), ["x0"], y, np.array([0, 1]))
    config = Config(METRICS["ber"], build_constraints(["x0"]), effort="quick")
    sample = Portfolio.of(data, config).sample(data)
    assert len(sample.target) < 7000
    assert sample.target.sum() == 200
    assert np.average(sample.target, weights=sample.rows.weights) == pytest.approx(0.002, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "forrest"}, "Did you mean 'forest'"),
        ({"models": "logistic"}, "is for classes"),
        ({"models": SVC()}, "not for regression"),
        ({"effort": "fast"}, "There is no effort"),
    ],
)
def test_bad_options_say_what_would_work(options, message):
    with pytest.raises(InputError, match=message):
        AutoRegressor(**options).fit(normal(30, 2), np.arange(30.0))
