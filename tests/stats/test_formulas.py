"""Worked values, each computed from the published formula."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, chi2, norm

from fewest import InputError, stats, theory
from fewest.metrics import METRICS
from fewest.stats.design import SamplingDesign
from fewest.stats.intervals import Intervals

P_VALUES = [0.001, 0.008, 0.039, 0.041, 0.042, 0.06, 0.074, 0.205, 0.212, 0.216]


def six(value):
    return approx(value, abs=1e-6)


def half_sample(name, target, predictions):
    metric, design = METRICS[name], SamplingDesign(np.ones(len(target)), inflation=2)
    return Intervals(design).around(metric.loss(target, predictions), metric, target, predictions)


def test_standard_errors():
    assert stats.standard_error(10, 100) == approx(0.03)
    assert stats.standard_error([6, 18], [20, 180]) == six(0.052440)


def test_rows_for_a_relative_standard_error():
    assert theory.rows_for_relative_error(0.05) == 1900
    assert stats.standard_error(95, 1900) / 0.05 == approx(0.1)


def test_binomial_intervals():
    assert stats.wilson(10, 100) == six((0.055229, 0.174366))
    assert stats.wilson(0, 100) == six((0, 0.036993))
    assert stats.clopper_pearson(10, 100) == six((0.049005, 0.176223))
    assert stats.clopper_pearson(100, 100)[1] == stats.wilson(100, 100)[1] == 1


def test_one_sided_bounds():
    assert stats.clopper_pearson(10, 100, confidence=0.9)[1] == six(0.163718)
    assert stats.clopper_pearson(0, 100, confidence=0.9)[1] == six(0.029513)
    assert theory.hoeffding_risk(0.1, 100) == six(0.270671)


@pytest.mark.parametrize("rows", [1, 7, 40])
def test_the_exact_interval_never_covers_too_little(rows):
    low, high = np.transpose([stats.clopper_pearson(e, rows) for e in range(rows + 1)])
    for rate in np.linspace(0, 1, 101):
        chances = binom.pmf(np.arange(rows + 1), rows, rate)
        assert chances[(low <= rate) & (rate <= high)].sum() >= 0.95


def test_mcnemar():
    assert stats.mcnemar(5, 15, alternative="less") == six(0.020695)
    assert stats.mcnemar(15, 5, alternative="greater") == six(0.020695)
    normal = stats.mcnemar(5, 15, alternative="less", method="normal")
    assert (normal, norm.isf(normal)) == six((0.012674, 2.236068))
    corrected = stats.mcnemar(5, 15, method="corrected")
    assert (corrected, chi2.isf(corrected, 1)) == six((0.044171, 4.05))
    assert stats.mcnemar(0, 0) == stats.mcnemar(4, 4) == 1


def test_the_gap_that_mcnemar_needs_shrinks_with_the_rows_not_their_root():
    normal = stats.mcnemar(5, 15, alternative="less", method="normal")
    assert normal > 0.01
    assert 0.05 * 2.326348 / norm.isf(normal) == six(0.052019)


@pytest.mark.parametrize(
    ("method", "first_three"),
    [
        ("bonferroni", [0.01, 0.08, 0.39]),
        ("holm", [0.01, 0.072, 0.312]),
        ("bh", [0.01, 0.04, 0.084]),
        ("by", [0.029290, 0.117159, 0.246033]),
    ],
)
def test_adjusted_p_values_keep_their_places(method, first_three):
    adjusted = stats.adjust_p_values(P_VALUES, method)
    assert adjusted[:3] == six(first_three)
    assert adjusted.max() <= 1
    assert stats.adjust_p_values(P_VALUES[::-1], method)[::-1] == approx(adjusted)
    assert stats.adjust_p_values([], method).size == 0


def test_twenty_tests_raise_a_false_alarm_unless_corrected():
    p = np.random.default_rng(0).random((3000, 20))
    assert np.mean(p.min(axis=1) <= 0.05) == approx(0.641514, abs=0.025)
    assert np.mean([stats.adjust_p_values(row).min() <= 0.05 for row in p]) == approx(
        0.05, abs=0.012
    )


def test_preference_order():
    assert stats.first_within([0.20, 0.16, 0.15], 0.02) == 1
    assert stats.first_within([0.20, 0.16, 0.15], 0) == 2


def test_half_sample_interval_of_an_error_rate():
    target = np.zeros(100, dtype=int)
    assert half_sample("error", target, np.repeat([1, 0], [20, 80])) == six((0.112438, 0.330371))
    assert half_sample("error", target, target) == six((0, 0.071348))


def test_half_sample_interval_of_a_balanced_error():
    target, labels = np.repeat([0, 1], [20, 180]), np.repeat([1, 0, 0, 1], [6, 14, 18, 162])
    assert half_sample("ber", target, labels) == six((0.101124, 0.356703))


def test_half_sample_interval_of_a_squared_error():
    values = np.sqrt(np.tile([0.0, 1, 2, 5], 25))
    assert half_sample("mse", np.zeros(100), values) == six((1.541201, 2.595378))
    assert half_sample("mse", values, values) == (0, 0)


def test_corrected_t():
    scores = [0.1, 0.2, 0.1, 0.3, 0.2, 0, 0.1, 0.2, 0.3, 0.1]
    assert stats.corrected_t(scores, 0).standard_error == six(0.030551)
    test = stats.corrected_t(scores, 1 / 9)
    assert (test.standard_error, test.low, test.high) == six((0.044389, 0.059585, 0.260415))
    assert stats.corrected_t([0, 0, 0], 0.5).p_value == 1


def test_point_632():
    assert stats.point_632(0.05, 0.3) == approx(0.208)
    plus = stats.point_632(0.05, 0.3, 0.5)
    weight = (plus - 0.05) / 0.25
    assert (plus, weight, (1 - 0.632 / weight) / 0.368) == six((0.248603, 0.794413, 0.555556))
    assert stats.point_632(0, 0.6, 0.5) == approx(0.5)


def test_stability():
    found = stats.stability([[0, 1], [0, 2], [0, 1], [0, 1, 2]], 5)
    assert (found.index, found.variance) == six((0.528620, 0.008201))
    assert stats.stability([[3], [3]], 9).index == 1
    random = np.random.default_rng(0)
    by_chance = [random.choice(50, 5, replace=False) for _ in range(100)]
    assert stats.stability(by_chance, 50).index == approx(0, abs=0.02)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stats.wilson(1, 10, confidence=95), "0.95"),
        (lambda: stats.wilson(1, 10, confidence=float("nan")), "between 0 and 1"),
        (lambda: stats.clopper_pearson(11, 10), "not possible"),
        (lambda: stats.standard_error(0, 0), "not possible"),
        (lambda: stats.adjust_p_values([0.1, float("nan")]), "between 0 and 1"),
        (lambda: stats.adjust_p_values([0.1], "holms"), "Did you mean 'holm'"),
        (lambda: stats.mcnemar(-1, 3), "counts"),
        (lambda: stats.corrected_t([0.1], 0.1), "2 or more"),
        (lambda: stats.stability([[], []], 4), "undefined"),
        (lambda: stats.stability([[0], [4]], 4), "0 to 3"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()
