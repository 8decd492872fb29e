import numpy as np
import pytest
from pytest import approx

from fewest.core.folds import Folds
from tests.builders import changed
from tests.engines.contract import make_problem


@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_columns_have_an_auc_of_one_half_under_leave_one_out(n_classes):
    problem = make_problem(n_classes=n_classes, metric="auc", splitter="leave-one-out")
    assert problem.constant_losses().item() == approx(0.5)


@pytest.mark.parametrize("metric", ["auc", "ber"])
def test_folds_are_pooled_when_one_has_no_weight_on_a_class(metric):
    problem = make_problem(n_classes=2, metric=metric, weighted=True)
    test, weights = problem.folds.tests[0], problem.weights.copy()
    weights[test[problem.target[test] == 1]] = 0
    assert not problem.is_pooled
    assert changed(problem, weights=weights).constant_losses().tolist() == [[approx(0.5, abs=0.2)]]


def test_a_row_that_is_tested_twice_stays_out_of_the_training_mean():
    problem = make_problem(n_rows=6)
    problem = changed(problem, folds=Folds.from_splits(6, [([0, 1, 2, 3], [4, 4, 5])]))
    errors = problem.target[[4, 4, 5]] - problem.target[:4].mean()
    assert problem.constant_losses().item() == approx(np.mean(errors**2))
