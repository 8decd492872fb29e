import io
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewest import load
from fewest.cli.options import pairs
from tests.api.samples import customers, quickly, two_of_five


def test_predictions_keep_the_rows_and_carry_the_id(fewest, run):
    ran = fewest(f"predict {run} later.csv --id customer_id --out scores.csv")
    scores, later = pl.read_csv("scores.csv"), customers(50, seed=1)
    assert (ran.out, ran.err) == ("", "Wrote 50 predictions to scores.csv\n")
    assert scores.columns == ["customer_id", "prediction", "probability_no", "probability_yes"]
    assert scores["customer_id"].equals(later["customer_id"])
    assert scores["prediction"].to_list() == load(run).predict(later).tolist()
    assert np.array_equal(scores[:, 2:].to_numpy(), load(run).predict_proba(later))


def test_a_number_is_predicted_for_one_row_from_standard_input(fewest, monkeypatch):
    quickly(*two_of_five(), out="run")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x4,x3\n1,0\n")))
    header, value = fewest("predict run -").out.split()
    assert header == "prediction" and float(value) == pytest.approx(2, abs=0.1)


def test_formulas_stay_text_and_warnings_stay_out_of_the_table(fewest, run):
    Path("new.csv").write_text("prediction,calls,plan\n=1+1,0.5,gold\n007,,plus\n")
    ran = fewest(f"predict {run} new.csv --id prediction")
    assert [line.split(",")[0] for line in ran.out.splitlines()] == [
        "id_prediction",
        "'=1+1",
        "007",
    ]
    assert "gold" in ran.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predict {run} lacking.csv", "needs the column 'calls'"),
        ("predict {run} later.csv --id custmer_id", "Did you mean 'customer_id'?"),
        ("predict {run} later.csv --out later.csv", "would replace an input"),
        ("report {run} --out {run}/run.json", "would replace an input"),
        ("predict later.csv {run}", "later.csv is a file"),
        ("report {run} --out report.pdf", ".html"),
        ("report {run} --out .", "Cannot write"),
        ("evaluate {run} unlabelled.csv", "'left'"),
        ("evaluate {run} later.csv --metric rmse", "is for regression"),
    ],
)
def test_bad_input_gets_one_line(fewest, run, line, words):
    customers(20).drop("calls").write_csv("lacking.csv")
    customers(20).drop("left").write_csv("unlabelled.csv")
    ran = fewest(line.format(run=run))
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1) and words in ran.err


def test_evaluate(fewest, run):
    document = fewest(f"evaluate {run} later.csv --json").json
    assert (document["metric"], document["rows"]) == ("ber", 50)
    assert document["low"] < document["value"] == load(run).evaluate("later.csv").value
    assert document["high"] > document["value"]
    assert "than expected" in fewest(f"evaluate {run} later.csv").out


def test_evaluate_with_labels_of_another_spelling(fewest, run):
    later = customers(50, seed=1)
    Path("labels.txt").write_text("\n".join(later["left"].replace({"yes": ">=1", "no": "here"})))
    maps = "--label-map >=1=yes --label-map here=no"
    document = fewest(f"evaluate {run} later.csv --labels labels.txt {maps} --json").json
    assert document["value"] == load(run).evaluate(later).value


def test_the_report_is_drawn_again_the_same(fewest, run):
    assert fewest(f"report {run} --out new/again.html").out == "new/again.html\n"
    assert Path("new/again.html").read_bytes() == (run / "report.html").read_bytes()


def test_a_label_may_hold_a_comparison():
    found = pairs(["0=<=50K", "<=50K.=<=50K", "a=b=c", "more>=1"], "--label-map", "Yes=1")
    assert found == {"0": "<=50K", "<=50K.": "<=50K", "a=b": "c", "more>": "1"}
