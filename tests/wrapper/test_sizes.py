import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from fewest import WrapperSelector
from tests.search.tables import run


@pytest.mark.parametrize("n_features", ["auto", "best"])
@pytest.mark.parametrize("scoring", ["r2", "rmse"])
def test_rounding_adds_no_column_to_a_perfect_fit(n_features, scoring):
    selector = WrapperSelector(LinearRegression(), n_features=n_features, scoring=scoring)
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(60, 8))
        selector.fit(X, 3 * X[:, 3] + 2 * X[:, 4] + 5)
        assert np.flatnonzero(selector.support_).tolist() == [3, 4]


def test_a_plateau_is_judged_only_on_sizes_that_are_finished():
    archive = run("generalized", 8, lambda subset: float(not {5, 6} <= set(subset)), patience=1)
    assert archive.best().subset == (5, 6)
    assert list(archive.best_by_size()) == [0, 2, 4]
