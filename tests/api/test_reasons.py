"""What `predict` says of each row besides its prediction."""

import numpy as np
import polars as pl
import pytest

from fewest.api.rows import score_sheet
from fewest.tables import write_csv
from tests.api.samples import quickly


def applicants(n_rows=500):
    random = np.random.default_rng(0)
    debt, income = random.gamma(2, 5, n_rows).round(2), random.normal(50, 10, n_rows).round()
    job = random.choice(["employed", "student"], n_rows)
    risk = debt / 4 - income / 8 + 1.5 * (job == "student") + random.logistic(size=n_rows)
    frame = pl.DataFrame({"debt": debt, "income": income, "job": job})
    return frame.with_columns(loan=pl.Series(np.where(risk > -2, "bad", "not bad")))


def sheet_of(result, frame, path, count):
    write_csv(score_sheet(result.record, frame, {}, n_reasons=count)[0], path)
    return pl.read_csv(path, schema_overrides={f"value_{k}": pl.String for k in (1, 2, 3)})


def test_a_row_in_the_positive_class_gets_only_what_counted_against_it(tmp_path):
    frame = applicants()
    result = quickly(frame, "loan", models="logistic", keep=["debt", "income", "job"])
    sheet, explained = sheet_of(result, frame, tmp_path / "s.csv", 3), result.explain(frame)
    total = sheet.select(pl.col("^contribution_.*$"), "baseline").sum_horizontal()
    assert total.to_numpy() == pytest.approx(sheet["probability_bad"])
    declined = np.flatnonzero(sheet["prediction"] == "bad").tolist()
    assert 50 < sheet[declined]["reason_3"].null_count() < len(declined)
    for row in declined:
        shares = explained.drop("baseline").row(row, named=True)
        against = sorted((name for name in shares if shares[name] > 0), key=shares.get)[::-1]
        given = [(sheet[row, f"reason_{k}"], sheet[row, f"value_{k}"]) for k in (1, 2, 3)]
        assert [name for name, _ in given if name] == against
        assert all(type(frame[row, n])(value) == frame[row, n] for n, value in given if n)


def test_values_of_bundles_and_missing_values_are_spelled_out(tmp_path):
    frame = applicants()
    result = quickly(frame, "loan", bundle={"means": ["debt", "income"]}, keep="means", sizes=[1])
    later = pl.DataFrame({"debt": ["45.50", "40"], "income": [None, "31"], "job": "employed"})
    values = score_sheet(result.record, later, {}, n_reasons=1)[0]["value_1"]
    assert values.tolist() == ["debt=45.50; income=missing", "debt=40; income=31"]


@pytest.mark.parametrize("sign", [1, -1])
def test_an_interval_does_not_cross_zero_where_no_true_value_does(sign):
    X = np.random.default_rng(0).normal(size=(1200, 3))
    costs = sign * np.exp(X[:, 0] + 0.5 * X[:, 2])
    result = quickly(X[:200, :2], costs[:200], assess="nested")
    low, high = result.predict_interval(X[200:, :2], 0.9).T
    assert (sign * np.array([low, high])).min() == 0 and (low < high).all()
    assert np.mean((low <= costs[200:]) & (costs[200:] <= high)) > 0.85
    shifted = quickly(X[:200, :2], costs[:200] - sign, assess="nested")
    assert (sign * shifted.predict_interval(X[200:, :2], 0.9)).min() < -1
