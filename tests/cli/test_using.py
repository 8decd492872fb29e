from io import StringIO
from pathlib import Path

import polars as pl
import pytest

SAVED = Path(__file__).parents[1] / "storage" / "saved_runs" / "version-2"


def test_select_takes_costs_and_subgroups(fewest):
    line = "select train.csv --target left --models ridge --effort quick --assess holdout --jobs 1"
    out = fewest(f"{line} --error-costs fn=4,fp=1 --by plan --details").out
    assert "Its errors cost" in out and "By plan: " in out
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
    line = f"predict {SAVED / 'ridge-number'} {SAVED / 'rows.csv'} --interval 0.9"
    sheet = pl.read_csv(StringIO(fewest(line).out))
    assert sheet.columns == ["prediction", "low", "high"]
    assert sheet["prediction"].is_between(sheet["low"], sheet["high"], closed="none").all()


def test_export_writes_the_query_for_a_size_and_a_threshold(fewest, run, tmp_path):
    ran = fewest(f"export {run} --out a.sql --size 1 --sensitivity 0.9 --table t --id customer_id")
    query = (tmp_path / "a.sql").read_text()
    assert ran.out == "a.sql\n" and '"t"."customer_id"' in query
    assert ('"t"."plan"' in query) != ('"t"."calls"' in query)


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


def test_evaluate_saves_a_recalibrated_run(fewest, run, tmp_path):
    out = fewest(f"evaluate {run} train.csv --recalibrate anew").out
    assert "training-rows" in out and "Gains" in out and "PSI" in out
    assert "prediction" in fewest("predict anew later.csv").out
    assert "--overwrite" in fewest(f"evaluate {run} later.csv --recalibrate anew").err
    assert "another folder" in fewest("evaluate anew later.csv --recalibrate anew --overwrite").err
