"""How wide an interval is, and how its width is shared between the ends."""

import numpy as np
import pytest
from scipy import stats

from fewest.assessment.inflation import UNKNOWN, excess_kurtosis, instability, of_interval
from fewest.metrics import METRICS

RMSE, MSE = METRICS["rmse"], METRICS["mse"]


def typical(distribution, n_rows=2000):
    return distribution.ppf((np.arange(n_rows) + 0.5) / n_rows)


def test_instability_is_the_variance_of_the_change_in_loss():
    target, held_out, final = np.random.default_rng(0).normal(size=(3, 500))
    own, other = (held_out - target) ** 2, (final - target) ** 2
    found = instability(MSE, target, held_out, final, np.ones(500))
    assert found == pytest.approx(np.var(own - other) / (2 * np.var(own)))
    assert instability(MSE, target, held_out, held_out, np.ones(500)) == 0
    assert instability(MSE, target, held_out, final * np.nan, np.ones(500)) == UNKNOWN


@pytest.mark.parametrize("name", ["ber", "auc", "f1"])
def test_a_model_that_learns_its_rows_by_heart_gets_the_full_width(name):
    random = np.random.default_rng(0)
    target = random.integers(0, 2, 400)
    held_out = np.where(random.random(400) < 0.2, 1 - target, target)
    found = instability(METRICS[name], target, held_out, target, np.ones(400))
    assert of_interval(METRICS[name], 10, found) == of_interval(METRICS[name], 10, UNKNOWN)


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_the_factors_grow_with_the_instability(metric):
    factors = np.array([of_interval(metric, 10, each) for each in (0, 0.01, 0.1, UNKNOWN)])
    assert factors[0].tolist() == [1.25, 1.25] and (np.diff(factors, axis=0) > 0).all()
    assert (factors[:, 0] >= factors[:, 1]).all()


def test_heavy_tails_move_width_to_the_worse_end():
    normal, heavy = (
        excess_kurtosis(typical(each), np.ones(2000)) for each in (stats.norm, stats.t(3))
    )
    assert of_interval(RMSE, 10, 0, normal) == (1.25, 1.25)
    assert of_interval(RMSE, 10, 0, heavy) == pytest.approx((1, 4))
    assert of_interval(RMSE, 10, UNKNOWN, heavy) == pytest.approx((2.5, 4))


@pytest.mark.parametrize("unit", [1e-120, 1, 1e120])
def test_the_kurtosis_has_no_unit(unit):
    errors = typical(stats.laplace)
    assert excess_kurtosis(errors * unit, np.ones(2000)) == pytest.approx(stats.kurtosis(errors))
    assert excess_kurtosis(errors * 0, np.ones(2000)) == 0
