"""The kernel criterion against plain algebra, and the searches that it serves."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fewest import WrapperSelector
from fewest.core.batches import Subsets
from fewest.core.folds import Folds
from fewest.core.units import Units
from fewest.data import make_dataset
from fewest.wrapper.criteria.kernel import KernelEvaluator

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 12))
Y = X[:, 2] * X[:, 9] + 0.1 * RANDOM.normal(size=150)


def evaluator(n_rows, weights, **options):
    data = make_dataset(X[:n_rows], Y[:n_rows], "regression")
    return KernelEvaluator(data.X, data, weights, Units.single(12), **options)


@pytest.mark.parametrize("folds", [None, Folds(60, tuple(np.arange(60).reshape(3, 20)))])
def test_the_loss_is_that_of_refitting_without_the_held_out_rows(folds):
    weights, Z = RANDOM.random(60) + 0.5, X[:60, [2, 5, 9]]
    weights /= weights.mean()
    kernel = np.exp(-cdist(Z, Z, "sqeuclidean") / Z.var(axis=0).sum())
    y, loss = Y[:60] - np.average(Y[:60], weights=weights), 0.0
    for train, test in folds or Folds.leave_one_out(60):
        duals = np.linalg.solve(
            kernel[np.ix_(train, train)] + np.diag(0.3 / weights[train]), y[train]
        )
        loss += weights[test] @ (y[test] - kernel[np.ix_(test, train)] @ duals) ** 2
    found = evaluator(60, weights, folds=folds).evaluate(Subsets([(2, 5, 9)]))
    assert found.item() == pytest.approx(loss / (weights @ y**2), rel=0.01)


@pytest.mark.parametrize("search", ["elimination", "swaps"])
def test_a_selector_finds_an_interaction_without_an_estimator(search):
    selector = WrapperSelector(None, search, n_features=2, criterion="kernel")
    assert selector.fit(X[:, 2:10], Y).get_support(indices=True).tolist() == [0, 7]
