import numpy as np
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier

from fewest import InputError
from fewest.theory import minimize_empirical_risk


def test_the_winner_carries_the_guarantees_of_the_whole_class():
    x = np.arange(500)
    rules = [lambda x, cut=cut: x >= cut for cut in range(150, 1150)]
    best = minimize_empirical_risk(rules, x, x >= 100)
    assert (best.index, best.errors[:2]) == (0, (50, 51))
    assert (best.bound.value, best.regret) == approx((0.161571, 0.205880), abs=1e-6)


def test_fitted_classifiers_are_rules():
    rules = [DummyClassifier().fit([[0]], [label]) for label in "abb"]
    assert minimize_empirical_risk(rules, np.zeros((3, 1)), list("abb")).index == 1


@pytest.mark.parametrize(("rules", "message"), [([], "no rules"), ([len], "Rule 0")])
def test_refusals(rules, message):
    with pytest.raises(InputError, match=message):
        minimize_empirical_risk(rules, [1, 2], [0, 1])
