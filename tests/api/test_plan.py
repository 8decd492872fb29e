from math import exp, log
from xml.etree import ElementTree

import pytest
from pytest import approx

from fewest import InputError, stats, theory
from fewest.api.plan import Plan, plan
from fewest.core.plain import from_plain, to_plain


def test_the_test_rows_give_the_interval_that_was_asked_for():
    needed = plan(error=0.05, margin=0.01).test_rows
    highs = [stats.clopper_pearson(0.05 * n, n)[1] for n in (needed.interval, needed.interval - 1)]
    assert highs[0] <= 0.06 < highs[1]
    assert needed.upper_bound < needed.interval < needed.any_loss == 18_445
    assert needed.relative == 1900


def test_greedy_search_saves_fits_but_not_complexity():
    answer = plan(rows=1000, columns=100, max_features=5)
    costs = {cost.search: cost for cost in answer.searches}
    assert (costs["forward"].fits, costs["exhaustive"].fits) == (490, 79_375_495)
    assert costs["forward"].complexity == costs["exhaustive"].complexity == approx(18.1897)
    assert costs["forward"].guarantee.value == approx(0.167942, abs=1e-6)
    assert costs["exhaustive"].refusal and not costs["forward"].refusal
    assert costs["ranking"].rows_needed < costs["forward"].rows_needed
    assert from_plain(Plan, to_plain(answer)) == answer


def test_settings_cost_fits_and_complexity_and_folds_only_fits():
    (cost,) = plan(columns=10, search="forward", settings=3, folds=5).searches
    assert (cost.fits, cost.complexity) == (55 * 15, approx(log(3 * 2**10)))


def test_the_allowance_is_the_most_that_meets_the_margin():
    def margin(count):
        return theory.error_bound(300, 3000, n_candidates=count).margin

    allowance = plan(rows=3000, columns=100, settings=4).allowance
    assert margin(exp(allowance.complexity)) == approx(0.05)
    within, beyond = (4 * theory.count_subsets(100, allowance.max_features + n) for n in (0, 1))
    assert margin(within) <= 0.05 < margin(beyond)


def test_too_few_rows_afford_nothing():
    answer = plan(rows=30, columns=20_000)
    assert (answer.allowance.complexity, answer.allowance.max_features) == (None, 0)
    assert all(cost.guarantee.vacuous for cost in answer.searches)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 95}, "confidence is 95"),
        ({"rows": 0}, "rows is 0"),
        ({"max_features": 3}, "number of columns"),
        ({"columns": 5, "search": "foward"}, "Did you mean"),
        ({"error": 0.6, "margin": 0.5, "rows": 10}, "add up"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        plan(**options)


def test_a_plan_shows_the_same_figures_as_text_and_in_a_notebook():
    answer = plan(rows=2000, columns=100, max_features=5, search="forward")
    tables = ElementTree.fromstring(f"<div>{answer._repr_html_()}</div>").findall(".//table")
    cells = [cell.text for cell in tables[1].iter("td")]
    assert cells[:3] == ["forward", "490", "18.2"]
    assert cells in [line.split() for line in repr(answer).splitlines()]
