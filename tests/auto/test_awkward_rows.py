"""Models serve the metric and the rows."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import fewest

FAST = {"models": "ridge", "effort": "quick", "assess": "none"}


def draw(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    return X, 2 * X[:, 0] + X[:, 1] + 0.2 * random.normal(size=n_rows)


@pytest.mark.parametrize("slope", [0, 1])
def test_mae_fits_the_median(slope):
    X, new = draw(600)[0], draw(2000, 1)[0]
    y = slope * X[:, 0] + np.random.default_rng(2).lognormal(0, 1.5, 600)
    found = fewest.select(X, y, metric="mae", **FAST).predict(new)
    assert np.abs(found - (slope * new[:, 0] + 1)).mean() < 0.35  # The mean is 2.1 higher.


def test_a_row_of_weight_zero_is_as_good_as_absent():
    (X, y), off = draw(150), np.arange(150) % 3 == 0
    X[off, 0], y[off] = -9999, -9999
    with_them = fewest.select(X, y, weight=1.0 * ~off, **FAST)
    without = fewest.select(X[~off], y[~off], **FAST)
    assert with_them.predict(X[~off]) == pytest.approx(without.predict(X[~off]))


def test_a_split_without_any_weight_says_so():
    with pytest.raises(fewest.InputError, match="weight of zero"):
        late = 1.0 * (np.arange(100) > 70)
        fewest.select(*draw(100), weight=late, time=np.arange(100), **FAST | {"assess": "nested"})


def test_a_class_that_starts_late_is_learned_like_any_other():
    def classes(X, y, start):
        return np.where((np.arange(len(y)) >= start) & (X[:, 2] > 0.5), 2, y > 0)

    (X, y), (new, fresh) = draw(600), draw(1000, 1)
    result = fewest.select(X, classes(X, y, 500), time=np.arange(600), **FAST)
    assert 0.15 < np.mean(result.predict(new) == 2) < 0.5
    assert result.evaluate(new, classes(new, fresh, 0)).value < 0.25


@pytest.mark.parametrize("role", [{"group": np.arange(120) % 2}, {"time": np.arange(120) % 3}])
def test_two_sites_or_three_periods_give_a_model_and_an_estimate(role):
    result = fewest.select(*draw(120), **role, **FAST | {"assess": "nested"})
    assert sorted(result.features) == ["x0", "x1"] and result.estimate.value < 0.3


def test_three_classes_are_told_from_hundreds_of_levels():
    random = np.random.default_rng(0)
    class_of, shop = random.integers(0, 3, 200), random.integers(0, 200, 2000)
    frame = pl.DataFrame({"shop": [f"s{each}" for each in shop], "a": random.normal(size=2000)})
    result = fewest.select(frame, class_of[shop], effort="quick", assess="none")
    assert np.mean(result.predict(frame) != class_of[shop]) < 0.15


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["kernel", "polynomial", "average"])
def test_curved_models_level_off_far_from_the_training_rows(model):
    result = fewest.select(*draw(120), **FAST | {"models": model})
    assert np.abs(result.predict(np.array([[1e36, 0, 0], [-1e200, 0, 0]]))).max() < 20


def test_a_table_of_mostly_zeros_gives_one_answer_whether_dense_or_sparse():
    X = sparse.random_array((120, 250), density=0.05, format="csr", random_state=0)
    y = X[:, :12].sum(axis=1) > 0.2
    options = {"effort": "quick", "assess": "none", "sizes": [3]}
    ours, theirs = (fewest.select(each, y, **options) for each in (X.toarray(), X))
    assert (ours.features, ours.model) == (theirs.features, theirs.model)
    assert ours.at(3).predict_proba(X) == pytest.approx(theirs.at(3).predict_proba(X))
