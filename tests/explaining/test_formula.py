import math
import re
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import fewest
from tests.api.samples import quickly, two_of_five
from tests.explaining.runs import NAMES, counts_run, later, run, table

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")

WORDS = {name: getattr(math, name) for name in ("sin", "cos", "exp", "pi")} | {
    "sqrt": lambda x: math.copysign(abs(x) ** 0.5, x),
    "missing": lambda x: x is None,
    "fill": lambda x, instead: instead if x is None else x,
    "clip": lambda x, low, high: min(max(x, low), high),
}


def by_hand(formula, row):
    """Follow the formula's text as a reader would."""

    def plain(value):
        if isinstance(value, datetime):
            return (value - datetime(1970, 1, 1)).total_seconds() / 86_400
        return {"yes": 1, "TRUE": 1, "no": 0, " NORTH ": "north"}.get(value, value)

    values = {name: plain(value) for name, value in row.items()}
    scope = {**values, **WORDS, "quoted": values, "score": {}}
    exec(re.sub("`(.*?)`", lambda found: f"quoted[{found[1]!r}]", formula), scope)
    return scope


@pytest.mark.parametrize(
    ("target", "model"),
    [("number", "ridge"), ("two", "logistic"), ("three", "lda"), ("two", "bayes"),
     ("number", "polynomial"), ("three", "ridge")],
)  # fmt: skip
def test_the_formula_reproduces_the_predictions(target, model):
    result, rows = run(target, model), later()
    as_read = rows.with_columns(pl.col("dose").replace(math.inf, table()["dose"].max()))
    found = [by_hand(result.formula(), row) for row in as_read.iter_rows(named=True)]
    said = [each["prediction"] for each in found]
    if target == "number":
        assert said == pytest.approx(result.predict(rows), abs=1e-6)
        return
    assert said == result.predict(rows).tolist()
    chances = [each["probability"] for each in found]
    chances = [[1 - p, p] if target == "two" else list(p.values()) for p in chances]
    assert np.array(chances) == pytest.approx(result.predict_proba(rows), abs=1e-6)


def test_the_formula_of_rows_scaled_to_unit_length():
    result, rows = counts_run()
    found = [by_hand(result.formula(), row)["probability"] for row in rows.iter_rows(named=True)]
    assert found == pytest.approx(result.predict_proba(rows)[:, 1], abs=1e-6)


def test_coefficients_are_in_the_columns_own_units():
    X, y = two_of_five(200)
    frame = quickly(X * 100 + 7, y).coefficient_frame()
    assert dict(frame.select("term", "coefficient").rows()) == pytest.approx(
        {"(intercept)": -0.35, "x3": 0.03, "x4": 0.02}, rel=0.05
    )
    assert frame.columns == ["term", "feature", "reference", "coefficient"]


def test_an_odds_ratio_is_the_change_in_the_predicted_odds():
    result, row = run("two", "logistic"), table(1).select(NAMES)
    term = result.coefficient_frame().filter(pl.col("term").str.contains("== 'north'|== 'NA'"))[0]
    levels = term["reference"].item(), re.search("'(.*)'", term["term"].item())[1]
    no, yes = np.vstack(
        [result.predict_proba(row.with_columns(région=pl.lit(x))) for x in levels]
    ).T
    assert (yes / no)[1] / (yes / no)[0] == pytest.approx(term["odds_ratio"].item())


def test_a_model_without_columns_has_a_formula_and_a_tree_has_none():
    X, y = two_of_five()
    assert quickly(X[:, :1], y, size_rule="lean").formula() == f"prediction = {y.mean():.10g}"
    with pytest.raises(fewest.InputError, match=r"no formula.*--models ridge"):
        run("number", "tree").formula()
