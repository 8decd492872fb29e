from math import inf

import pytest
from pytest import approx

from fewest import InputError, theory


@pytest.mark.parametrize(
    ("method", "small", "large"),
    [
        ("one_sided", 0.240828, 0.137998),
        ("two_sided", 0.463801, 0.268910),
        ("no_error", 0.075585, 0.025881),
    ],
)
def test_known_margins_and_their_rows(method, small, large):
    assert theory.vc_bound(0, 1000, 3, method=method).margin == approx(small, abs=1e-6)
    assert theory.vc_bound(0, 10_000, 10, method=method).margin == approx(large, abs=1e-6)
    assert theory.vc_rows_needed(small + 1e-6, 3, method=method) == 1000


def test_useless_bounds_are_called_vacuous():
    assert theory.vc_bound(0, 100, 11).margin == approx(0.962388, abs=1e-6)
    assert all(theory.vc_bound(0, 100, dimension).vacuous for dimension in (11, 1000, inf))
    with pytest.raises(InputError, match="infinite"):
        theory.vc_rows_needed(0.1, inf)


def test_chosen_columns_divide_the_risk():
    count = theory.occam_count(100, 5)
    charged = theory.vc_bound(10, 5000, 6, n_candidates=count)
    assert charged.value == approx(theory.vc_bound(10, 5000, 6, risk=0.05 / count).value)


def test_known_dimensions():
    assert [theory.vc_dimension("stump", n) for n in (1, 2, 3, 4, 5, 10)] == [2, 3, 4, 4, 5, 6]
    assert theory.vc_dimension("polynomial", 2, degree=2) == 6
    assert theory.vc_dimension("polynomial", 7, degree=1) == theory.vc_dimension("linear", 7) == 8
    assert (theory.sauer_bound(10, 3), theory.sauer_bound(3, 10)) == (176, 8)
    with pytest.raises(InputError, match="one feature"):
        theory.vc_dimension("interval", 2)
