from math import log

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

from fewest import InputError, theory
from fewest.core.plain import from_plain, to_plain


def test_hoeffding_risk_and_the_union_bound():
    assert theory.hoeffding_risk(0.1, 100) == approx(0.270671, abs=1e-6)
    assert theory.hoeffding_risk(0.102940, 500, n_candidates=1000) == approx(0.05, abs=1e-5)
    assert theory.hoeffding_risk(0.1, 100, n_candidates=2**5000) == 1
    assert theory.union_bound([0.4] * 3) == 1


@pytest.mark.parametrize(
    ("errors", "n_rows", "n_candidates", "method", "expected"),
    [
        (10, 100, 1, "exact", 0.163718),
        (0, 100, 1, "exact", 0.029513),
        (100, 100, 1, "exact", 1),
        (0, 500, 1000, "no_error", 0.019807),
        (0, 500, 1000, "exact", 0.019612),
        (0, 500, 1000, "hoeffding", 0.099516),
        (0, 500, 1000, "two_sided", 0.102940),
        (50, 500, 1000, "exact", 0.161571),
    ],
)
def test_known_bounds(errors, n_rows, n_candidates, method, expected):
    bound = theory.error_bound(errors, n_rows, n_candidates=n_candidates, method=method)
    assert bound.value == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("count", "complexity", "hoeffding", "exact"),
    [
        (100, 4.605170, 0.161648, 0.134775),
        (theory.count_subsets(100, 5), 18.189700, 0.202921, 0.167942),
        (theory.occam_count(100, 5), 21.538022, 0.210756, 0.174512),
        (theory.count_subsets(100), 69.314718, 0.290145, 0.246339),
        (5050, 8.527144, 0.175904, 0.145983),
    ],
)
def test_bounds_after_a_search(count, complexity, hoeffding, exact):
    assert log(count) == approx(complexity, abs=1e-6)
    loose = theory.error_bound(100, 1000, n_candidates=count, method="hoeffding")
    assert loose.value == approx(hoeffding, abs=1e-6)
    assert theory.occam_bound(100, 1000, 1 / count).value == approx(exact, abs=1e-6)
    guarantee = theory.search_guarantee(100, 1000, log(count), 5050)
    assert (guarantee.bound, guarantee.heuristic) == approx((exact, 0.145983), abs=1e-6)


def test_a_guarantee_is_plain_data_that_names_its_limits():
    guarantee = theory.search_guarantee(np.float64(20), np.int64(100), 1000 * log(2), 5000)
    assert guarantee.vacuous and guarantee.heuristic < 0.5
    assert "vacuous" in str(guarantee) and "heuristic" in str(guarantee)
    assert from_plain(theory.SearchGuarantee, to_plain(guarantee)) == guarantee
    assert theory.search_guarantee(20.5, 100, 3, 10).method == "chernoff"


def test_vacuous_depends_on_chance():
    assert "vacuous" in str(theory.error_bound(45, 100))
    assert not theory.error_bound(45, 100, chance=0.9).vacuous


def test_the_exact_bound_inverts_the_binomial_tail_and_is_the_tightest():
    random = np.random.default_rng(0)
    for _ in range(200):
        n_rows, count = int(10 ** random.uniform(1, 6)), 2 ** int(random.integers(0, 1200))
        errors = int(random.integers(n_rows))
        exact, chernoff, hoeffding = (
            theory.error_bound(errors, n_rows, n_candidates=count, method=method).value
            for method in ("exact", "chernoff", "hoeffding")
        )
        assert errors / n_rows < exact <= chernoff + 1e-12 <= hoeffding + 2e-12
        if count < 2**600 and exact < 0.999:
            assert binom.logcdf(errors, n_rows, exact) == approx(log(0.05) - log(count), rel=1e-6)


def test_occam_weights_sum_to_one():
    of_size = np.diff([0] + [theory.count_subsets(12, size) for size in range(13)])
    assert sum(n / theory.occam_count(12, size) for size, n in enumerate(of_size)) == approx(1)


def test_known_numbers_of_rows():
    assert theory.rows_needed(0.05, n_candidates=1000, method="two_sided") == 2120
    assert theory.rows_needed(0.05, n_candidates=1000, method="no_error") == 199
    assert theory.rows_needed(0.029514, error=0) == 100
    assert theory.rows_needed(0.063719, error=0.1) == 100


@pytest.mark.parametrize("method", ["exact", "chernoff", "hoeffding"])
def test_rows_without_an_expected_error_serve_every_error(method):
    def widest(n_rows):
        return max(
            theory.error_bound(errors, n_rows, n_candidates=10, method=method).margin
            for errors in range(n_rows + 1)
        )

    n_rows = theory.rows_needed(0.1, n_candidates=10, method=method)
    assert widest(n_rows) <= 0.1 < widest(n_rows - 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.error_bound(11, 10), "11 errors in 10 rows"),
        (lambda: theory.error_bound(0.1, 10), "count of errors"),
        (lambda: theory.error_bound(float("nan"), 10), "errors is nan"),
        (lambda: theory.error_bound(1, 10, risk=95), "risk is 95"),
        (lambda: theory.error_bound(1, 10, method="no_error"), "error of 0"),
        (lambda: theory.error_bound(1, 10, method="hoefding"), "Did you mean"),
        (lambda: theory.error_bound(1, 10, n_candidates=0), "n_candidates"),
        (lambda: theory.occam_bound(1, 10, 0), "prior"),
        (lambda: theory.rows_needed(1e-9, error=0.1, method="hoeffding"), "wider"),
        (lambda: theory.occam_count(3, 4), "cannot be chosen"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
