import io
import re
import sys
from pathlib import Path

import polars as pl
import pytest

from fewest import load
from tests.api.samples import customers, quickly, two_of_five

QUICK = "--effort quick --models ridge --jobs 1"
SELECT = f"select train.csv --target left {QUICK} --assess holdout"


def test_json_is_one_document_with_the_answer_of_python(fewest):
    ran = fewest(f"{SELECT} --json")
    document = ran.json
    assert {"features", "model", "metric", "selection_score", "baseline"} <= set(document)
    assert {"value", "low", "high", "method"} <= set(document["estimate"])
    assert {"code", "message"} <= set(document["warnings"][0])
    assert (
        document["estimate"] == quickly("train.csv", "left", assess="holdout").to_dict()["estimate"]
    )
    assert ran.err.startswith("Plan: 200 rows")


def test_the_screen_gives_the_answer_and_a_flag_the_details(fewest):
    ran = fewest(f"{SELECT} --quiet --out run")
    headings = re.findall(r"^\w+", ran.out, re.MULTILINE)
    assert headings == ["With", "New", "Columns", "Size", "Model", "Data", "Audit", "Next"]
    assert len(ran.out.splitlines()) <= 20 and "fewest predict run NEW.csv" in ran.out
    details = fewest(f"{SELECT} --quiet --details").out
    assert all(text in details for text in ("Warning [identifier]", "penalty", "Against chosen"))
    assert ran.err == "" and "\x1b" not in ran.out


def test_every_flag_reaches_the_run(fewest):
    Path("costs.csv").write_text("name,cost\nwho,2\nplan,1\ncalls,1\n")
    flags = (
        "--task classification --positive no --metric f1 --search forward --size-rule best "
        "--tune before --max-features 2 --keep age --drop noise --bundle who=age,joined "
        "--costs costs.csv --budget 3 --group customer_id --seed 4 --time-limit 1h "
        "--max-evaluations 50 --types plan=category --out run"
    )
    document = fewest(f"{SELECT} {flags} --json").json
    assert set(document["features"]) - {"plan", "calls"} == {"age", "joined"}
    assert len(document["features"]) == 3
    assert (document["metric"], document["classes"], document["seed"]) == ("f1", ["yes", "no"], 4)
    assert load("run").record.provenance.command == f"fewest {SELECT} {flags} --json"


def test_labels_in_a_file_and_data_on_standard_input(fewest, monkeypatch):
    X, y = two_of_five()
    Path("y.txt").write_text("\n".join(map(str, y)))
    text = "\n".join(" ".join(map(str, row)) for row in X)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    ran = fewest(f"select - --labels y.txt {QUICK} --assess none --quiet --json")
    assert ran.json["features"] == ["x3", "x4"] and ran.json["estimate"] is None


def test_a_dry_run_gives_the_plan_and_writes_nothing(fewest):
    assert fewest(f"{SELECT} --dry-run --json --out run").json["choices"] == 2
    assert re.search(r"(?s)Candidates.*Fits.*Time.*Memory", fewest(f"{SELECT} --dry-run").out)
    assert not Path("run").exists()


def test_a_run_is_replaced_only_when_asked(fewest):
    fewest(f"{SELECT} --quiet --out run")
    refused = fewest(f"{SELECT} --quiet --out run --max-features 1")
    assert refused.code == 2 and "--overwrite" in refused.err and len(load("run").features) == 2
    fewest(f"{SELECT} --quiet --out run --max-features 1 --overwrite")
    assert len(load("run").features) == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("select absent.csv --target left", "absent.csv"),
        ("select empty.csv --target left", "empty"),
        ("select . --target left", "Name a data file"),
        ("select train.csv", "--target"),
        ("select train.csv --target lefd", "Did you mean 'left'?"),
        ("select stayers.csv --target left", "one"),
        ("select train.csv --labels three.txt", "200"),
        ("select train.csv --target left --group left", "both the target and the group"),
        ("select train.csv --target left --max-features -1", "zero or more"),
        ("select train.csv --target left --max-features few", "--max-features"),
        ("select train.csv --target left --costs absent.csv", "absent.csv"),
        ("select train.csv --target left --types age", "zip=category"),
        ("select train.csv --target left --out later.csv", "is a file"),
        ("select train.csv --targt left", "Did you mean --target?"),
        ("select", "See fewest select --help."),
        ("selct train.csv", "Did you mean 'select'?"),
        ("predict . later.csv", "no run.json"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(fewest, line, words):
    Path("empty.csv").touch()
    Path("three.txt").write_text("1\n0\n1\n")
    customers().filter(left="no").write_csv("stayers.csv")
    ran = fewest(line if "--out" in line else f"{line} --out new")
    assert (ran.code, ran.out) == (2, "") and not Path("new").exists()
    assert ran.err.startswith("Error: ") and ran.err.count("\n") == 1 and words in ran.err


def test_our_own_fault_is_one_line_too(fewest, monkeypatch):
    monkeypatch.setattr("fewest.api.selection.set_up", lambda *_: 1 / 0)
    ran = fewest(SELECT)
    assert ran.code == 1 and ran.err.count("\n") == 1 and "FEWEST_DEBUG" in ran.err


def test_an_interruption_in_compiled_code_is_no_fault(fewest, monkeypatch):
    def interrupted(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("fewest.api.selection.set_up", interrupted)
    ran = fewest(SELECT)
    assert (ran.code, ran.err) == (130, "Interrupted. With --out, a run can be resumed.\n")


def test_markup_and_control_characters_stay_text(fewest):
    names = {"calls": "[red]calls[/]", "plan": ":smile:\x1b[2J", "customer_id": "[b]\x07id"}
    customers().rename(names).write_parquet("odd.parquet")
    ran = fewest(f"select odd.parquet --target left {QUICK} --assess none --quiet")
    assert "[red]calls[/]" in ran.out and r":smile:\x1b[2J" in ran.out
    assert ran.out.replace("\n", "").isprintable()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_on_a_terminal_lines_are_folded_and_like_warnings_counted(fewest, monkeypatch, no_colour):
    leaks = {f"leak{n}": (pl.col("left") == "yes") + pl.col("noise") ** n / 1e4 for n in (1, 2, 3)}
    customers().with_columns(**leaks).write_csv("train.csv")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"COLUMNS": "60", "TERM": "xterm", "NO_COLOR": no_colour}.items():
        monkeypatch.setenv(name, value)
    screen = fewest(f"{SELECT} --quiet").out
    assert ("\x1b[33m" in screen) == (not no_colour)
    assert screen.count("may leak") == 1 and "Likewise" in screen
    assert max(map(len, re.sub(r"\x1b\[\d+m", "", screen).splitlines())) <= 60


def test_the_demo_finds_real_measurements(fewest):
    document = fewest("demo --effort quick --jobs 1 --json").json
    assert document["estimate"]["high"] < 0.12
    assert sum(name.startswith("noise") for name in document["features"]) <= 1
