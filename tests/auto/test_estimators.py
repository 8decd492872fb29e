import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewest import AutoClassifier, AutoRegressor


def expected_failures(estimator):
    reason = "a repeated row can fall on both sides of a random fold, and a weighted one cannot"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [AutoClassifier(models="ridge", effort="quick"), AutoRegressor(models="ridge", effort="quick")],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_bundle_is_chosen_whole():
    X = np.random.default_rng(0).normal(size=(60, 4))
    model = AutoRegressor(models="ridge", effort="quick", bundle={"pair": [0, 2]})
    assert model.fit(X, X[:, 0]).features_ == ["x0", "x2"]
