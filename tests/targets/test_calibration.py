import numpy as np
import pytest
from scipy import optimize, special

from fewest.targets.calibration import calibrate


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_batch_matches_minimising_each_log_loss(n_classes):
    random = np.random.default_rng(0)
    target, weights = random.integers(n_classes, size=2000), random.uniform(0.5, 2, 2000)
    scores = np.eye(n_classes)[target] + random.normal(size=(3, 2000, n_classes))
    scores *= np.array([0.01, 1, 100])[:, None, None]
    evidence = np.diff(scores, axis=2) if n_classes == 2 else scores
    found = calibrate(evidence, target, weights).probabilities(evidence)
    for own, chances in zip(scores / scores.std(axis=(1, 2), keepdims=True), found, strict=True):

        def loss(theta, own=own):
            logs = special.log_softmax(theta[0] * own + theta[1:], axis=1)
            return -np.average(logs[np.arange(2000), target], weights=weights)

        theta = optimize.minimize(loss, np.zeros(n_classes + 1)).x
        np.testing.assert_allclose(
            chances, special.softmax(theta[0] * own + theta[1:], axis=1), atol=0.005
        )


def test_a_perfect_split_stays_short_of_certainty_and_noise_is_not_turned_around():
    target = np.arange(40) % 2
    evidence = np.array([target - 0.5, 0.5 - target])[:, :, None]
    perfect, backward = calibrate(evidence, target, np.ones(40)).probabilities(evidence)
    assert 0.95 < perfect[1, 1] < 0.999
    np.testing.assert_allclose(backward, 0.5, atol=1e-4)
