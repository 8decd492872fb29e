"""How the width of an interval is shared between its ends."""

import numpy as np
import pytest
from scipy import stats

from fewest.assessment.inflation import OF_FOLDS, of_interval
from fewest.metrics import METRICS
from fewest.stats.design import SamplingDesign


def factors(errors, *, repeats=1, name="rmse"):
    """Towards the better and the worse end."""
    errors, metric = np.tile(errors, repeats), METRICS[name]
    design = SamplingDesign(np.ones(len(errors)), copies=repeats, inflation=OF_FOLDS)
    sample = np.zeros(len(errors)), errors, design.weights
    return of_interval(metric, metric.loss(*sample), design, metric.influences(*sample))


def typical(distribution, n_rows):
    return distribution.ppf((np.arange(n_rows) + 0.5) / n_rows)


def test_normal_errors_do_not_lean():
    assert factors(typical(stats.norm, 1000)) == (3, 2)


def test_large_errors_in_many_rows_leave_the_better_end_the_width_of_folds():
    assert factors(typical(stats.laplace, 5000)) == pytest.approx((2, 3))


def test_one_wild_row_takes_more_from_the_better_end():
    assert factors(np.append(typical(stats.norm, 1000), 30)) == pytest.approx((4 / 3, 3))


def test_the_better_end_recovers_gradually_with_more_rows():
    better = [factors(typical(stats.laplace, n_rows))[0] for n_rows in (100, 500, 1000, 5000)]
    assert np.all(np.diff(better) > 0)


@pytest.mark.parametrize("seed", range(5))
def test_repeats_units_and_the_root_change_nothing(seed):
    errors = np.random.default_rng(seed).laplace(size=600)
    expected = pytest.approx(factors(errors))
    assert factors(errors, repeats=3) == expected
    assert factors(errors * 1e-60) == expected
    assert factors(errors * 1e60, name="mse") == expected


def test_a_perfect_fit_does_not_lean():
    assert factors(np.zeros(50)) == (3, 2)
