"""The size rule, on curves that are written out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from fewest.auto.size_rule import SizeCurve, choose_size, leanest
from fewest.auto.surrogate import RowMeans

ROWS = 400
EVEN = RowMeans(np.full(ROWS, 1 / ROWS), np.arange(ROWS))


def curve(losses, noise=0.01, **more):
    """``noise`` is the standard error of each size's loss."""
    wobble = np.random.default_rng(0).normal(size=(len(losses), ROWS))
    wobble = (wobble - wobble.mean(axis=1, keepdims=True)) / wobble.std(axis=1, keepdims=True)
    rows = np.array(list(losses.values()))[:, None] + noise * ROWS**0.5 * wobble
    return SizeCurve(np.array(list(losses)), rows, EVEN, **more)


def size(found, rule="auto", tolerance=0.05, **more):
    return choose_size(found, rule, tolerance, **more).size


FALLING = {0: 1.0, 1: 0.5, 2: 0.33, 3: 0.31, 5: 0.303, 10: 0.30, 20: 0.32}


@pytest.mark.parametrize(("tolerance", "expected"), [(0, 10), (0.02, 5), (0.05, 3), (0.15, 2)])
def test_the_tolerance_moves_the_size_and_the_sentence_names_it(tolerance, expected):
    verdict = choose_size(curve(FALLING), "auto", tolerance)
    assert verdict.size == expected and f"within {tolerance:.0%} " in verdict.reason
    assert verdict.reason.count(". ") == 0 and len(verdict.reason) < 150


def test_the_tolerance_of_a_root_mean_square_is_on_its_own_scale():
    assert size(curve(FALLING, power=2)) == 2


def test_a_weak_signal_keeps_most_of_its_gain():
    weak = curve({0: 1.0, 1: 0.98, 2: 0.965, 3: 0.955, 5: 0.95}, noise=0.001)
    assert (size(weak), size(replace(weak, is_gain_the_measure=True))) == (3, 5)


def test_the_last_of_a_gain_is_left_where_only_the_criterion_shows_it():
    losses = {0: 1.0, 1: 0.97, 2: 0.95, 3: 0.9505, 5: 0.951}
    criterion = np.array([1.0, 0.97, 0.95, 0.947, 0.943])
    found = curve(losses, noise=0.001, criterion=criterion, is_gain_the_measure=True)
    choice = choose_size(found, "auto", 0.05)
    assert choice.size == 2 and "80% of its gain" in choice.reason


@pytest.mark.parametrize("base", [0, 2])
def test_a_gain_within_the_noise_gets_no_columns_beyond_the_kept(base):
    losses = {base: 1.0, 3: 0.96, 5: 0.99}
    assert size(curve(losses, noise=0.02)) == base and size(curve(losses, noise=0.01)) == 3


@pytest.mark.parametrize(
    ("long", "noise", "expected"), [(0.2, 0.005, 200), (0.27, 0.005, 10), (0.2, 0.08, 10)]
)
def test_a_long_list_needs_a_gain_that_is_both_large_and_steady(long, noise, expected):
    losses = {0: 1, 5: 0.4, 10: 0.3, 20: 0.3, 30: 0.3, 50: 0.29, 200: long + 0.005, 1000: long}
    assert size(curve(losses, noise)) == expected
    assert size(curve(losses, noise), "best") == 1000
    assert size(curve(losses, noise), most=40) == 10


@pytest.mark.parametrize(("long", "expected"), [(0.21, 10), (0.16, 200)])
def test_among_few_rows_a_long_list_must_gain_twice_as_much(long, expected):
    found = curve({0: 1, 10: 0.3, 30: 0.3, 200: long, 1000: long}, noise=0.005)
    assert (size(found), size(replace(found, has_few_rows=True))) == (200, expected)


def test_among_long_lists_a_lucky_dip_does_not_decide_but_a_clear_bend_does():
    short = {0: 1, 10: 0.6, 30: 0.6}
    flat = short | {50: 0.25, 100: 0.205, 200: 0.2, 500: 0.21, 1000: 0.19, 2000: 0.21, 5000: 0.21}
    assert size(curve(flat, noise=0.04)) == 200 and size(curve(flat, noise=0.001)) == 1000
    assert size(curve(short | {50: 0.5, 100: 0.2, 200: 0.22, 500: 0.26}, noise=0.01)) == 100


def test_the_criterion_steadies_a_lucky_dip():
    lucky = curve({0: 1.0, 1: 0.6, 2: 0.4, 3: 0.46, 4: 0.45, 5: 0.42}, noise=0.03)
    criterion = np.array([0.8, 0.5, 0.35, 0.25, 0.2, 0.2])
    assert (size(lucky), size(replace(lucky, criterion=criterion))) == (2, 4)


def test_a_clear_rise_of_the_held_out_loss_overrules_the_criterion():
    criterion = np.array([0.8, 0.5, 0.35, 0.25, 0.2, 0.2])
    assert size(curve({0: 1.0, 1: 0.6, 2: 0.4, 3: 0.46, 4: 0.5, 5: 0.55}, criterion=criterion)) == 2


def test_the_global_test_is_evidence_enough():
    doubtful = curve({0: 1.0, 1: 0.8, 2: 0.85}, noise=0.1)
    assert [size(replace(doubtful, p_value=p)) for p in (0.05, 0.001)] == [0, 1]


def test_a_perfect_fit_takes_no_idle_columns():
    perfect = curve({0: 1.0, 1: 0.4, 2: 1e-9, 3: 1e-12}, noise=0, floor=1e-6)
    assert (size(perfect), size(perfect, "best")) == (2, 3)


def test_lean_is_the_first_within_one_standard_error():
    assert leanest(np.array([0, 1, 2, 5]), np.array([1, 0.36, 0.33, 0.3]), 0.04).size == 2


def test_a_standard_error_counts_a_group_once():
    values = np.random.default_rng(0).normal(size=50)
    twice = RowMeans(np.full(100, 0.01), np.repeat(np.arange(50), 2))
    found = twice.standard_errors(np.repeat(values, 2)[None])
    assert found == pytest.approx(values.std() / 50**0.5)
