from io import StringIO

import polars as pl
import pytest


def test_select_takes_costs_and_subgroups(fewest):
    line = "select train.csv --target left --models ridge --effort quick --assess holdout --jobs 1"
    out = fewest(f"{line} --error-costs fn=4,fp=1 --by plan").out
    assert "'yes' from a probability of 0.2," in out and "Error cost" in out and " basic\n" in out
    assert "fn=5,fp=1" in fewest(f"{line} --error-costs fn=dear,fp=1").err


def test_predict_takes_a_threshold_and_gives_reasons(fewest, run):
    sheet = pl.read_csv(
        StringIO(fewest(f"predict {run} later.csv --threshold 0.9 --explain 1").out)
    )
    assert ((sheet["prediction"] == "yes") == (sheet["probability_yes"] >= 0.9)).all()
    total = sheet["baseline"] + sheet["contribution_1"] + sheet["contribution_rest"]
    assert total.to_numpy() == pytest.approx(sheet["probability_yes"])
    assert set(sheet["reason_1"]) == {"plan", "calls"}
    assert (sheet["contribution_1"].abs() >= sheet["contribution_rest"].abs()).all()


def test_predict_adds_intervals_to_numbers(fewest):
    fewest("select train.csv --target calls --models ridge --effort quick --jobs 1 --out calls")
    sheet = pl.read_csv(StringIO(fewest("predict calls later.csv --interval 0.9").out))
    assert sheet.columns == ["prediction", "low", "high"]
    assert sheet["prediction"].is_between(sheet["low"], sheet["high"], closed="none").all()


def test_evaluate_gives_subgroups_and_a_report(fewest, run, tmp_path):
    found = fewest(f"evaluate {run} later.csv --by plan --report outside.html --json").json
    assert [each["name"] for each in found["subgroups"]] == ["NA", "basic", "plus"]
    assert found["decision"]["sensitivity"]["value"] > 0.5
    assert "auc" in [each["metric"] for each in found["metrics"]]
    assert "on outside rows" in (tmp_path / "outside.html").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "predict {} later.csv --interval 0.9",
        "predict {} later.csv --explain 0",
        "predict {} later.csv --threshold 0.2 --specificity 0.9",
        "evaluate {} later.csv --by nowhere",
        "evaluate {} later.csv --report later.csv",
    ],
)
def test_impossible_requests_get_one_line(fewest, run, line):
    ran = fewest(line.format(run))
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
