"""Survival times and counts are read, explained and validated like other targets."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import fewest
from tests.api.samples import quickly
from tests.explaining.test_formula import by_hand


def patients(seed=0):
    random = np.random.default_rng(seed)
    x, years = random.normal(size=200), random.uniform(1, 3, 200)
    death = random.exponential(np.exp(-x))
    columns = {"x": x, "site": np.arange(200) % 2, "years": years}
    outcomes = {"time": np.minimum(death, years), "died": death < years}
    return pl.DataFrame(columns | outcomes | {"visits": random.poisson(years * np.exp(x))})


@cache
def run(model):
    target, options = {
        "cox": ("time", {"event": "died", "drop": ["visits", "years"]}),
        "poisson": ("visits", {"exposure": "years", "drop": ["time", "died"]}),
    }[model]
    return quickly(patients(), target, models=model, by="site", assess="holdout", **options)


@pytest.mark.parametrize(("model", "ratio"), [("cox", "hazard_ratio"), ("poisson", "rate_ratio")])
def test_formulas_and_reasons_follow_the_predictions(model, ratio):
    result, rows = run(model), patients(1).with_columns(years=1.0)
    found = [by_hand(result.formula(), row) for row in rows.head(9).iter_rows(named=True)]
    name, predict = (
        ("probability", result.predict_proba) if model == "cox" else ("prediction", result.predict)
    )
    assert [each[name] for each in found] == pytest.approx(predict(rows)[:9].ravel())
    assert result.explain(rows).sum_horizontal().to_numpy() == pytest.approx(result.predict(rows))
    assert result.coefficient_frame()[ratio][1] == pytest.approx(np.e, rel=0.3)
    assert result.effect_frame("x")["prediction"].is_sorted()


@pytest.mark.parametrize("model", ["cox", "poisson"])
def test_subgroups_and_outside_reports_work_and_the_rest_is_refused(model, tmp_path):
    result = run(model)
    found = result.evaluate(
        patients(1), by="site", report=tmp_path / "a.html" if model == "cox" else None
    )
    for each in (*found.subgroups, *result.record.validation.subgroups):
        assert each.estimate.low < each.estimate.value < each.estimate.high
    for refused in (
        lambda: result.predict_interval(patients()),
        lambda: result.with_threshold(0.5),
    ):
        with pytest.raises(fewest.InputError):
            refused()
