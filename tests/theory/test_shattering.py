import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from fewest import InputError, theory


@pytest.mark.parametrize(
    ("points", "labellings"),
    [
        ([[0, 0], [1, 0], [0, 1]], 8),
        ([[0, 0], [1e9, 0], [0, 1e-9]], 8),
        ([[0, 0], [1, 0], [0, 1], [2, 3]], 14),
        ([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], 6),
        ([1, 2], 4),
    ],
)
def test_lines_in_the_plane(points, labellings):
    assert theory.count_linear_labellings(points) == labellings
    assert theory.linear_rules_shatter(points) == (labellings == 2 ** len(points))


@pytest.mark.parametrize("intercept", [True, False])
def test_independence_agrees_with_trying_every_labelling(intercept):
    random = np.random.default_rng(0)
    for _ in range(20):
        points = random.integers(-1, 2, (random.integers(2, 5), 3))
        count = theory.count_linear_labellings(points, intercept=intercept)
        shattered = theory.linear_rules_shatter(points, intercept=intercept)
        assert shattered == (count == 2 ** len(points))


def test_the_search_finds_known_dimensions():
    linear = theory.vc_lower_bound(LogisticRegression(C=1e6), 3, n_tries=4)
    assert (linear.dimension, linear.reached_limit) == (4, False)
    assert theory.linear_rules_shatter(linear.points)
    assert theory.vc_lower_bound(DecisionTreeClassifier(max_depth=1), 2).dimension == 3
    assert theory.vc_lower_bound(KNeighborsClassifier(1), 1, max_points=5).reached_limit


def test_sets_too_small_for_the_classifier_are_passed_over():
    nearest_of_three = KNeighborsClassifier(3, weights="distance")
    assert theory.vc_lower_bound(nearest_of_three, 2, max_points=4).dimension == 4
    with pytest.raises(InputError, match="cannot be fitted"):
        theory.vc_lower_bound(LogisticRegression(C=-1), 2, n_tries=1)


def test_bad_points_are_refused():
    with pytest.raises(InputError, match="finite"):
        theory.linear_rules_shatter([[0, np.nan]])
    with pytest.raises(InputError, match="too many"):
        theory.count_linear_labellings(np.eye(30))
