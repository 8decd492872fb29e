"""Inputs survive, private files stay private, and users' text neither steers nor gives away."""

import os
import shlex
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import fewest
from fewest.cli.app import dispatch
from fewest.core.files import write_file
from fewest.record.sharing import without_folders
from fewest.tables import write_csv
from tests.api.samples import customers, quickly

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
on_posix = pytest.mark.skipif(os.name == "nt", reason="needs modes, links or terminals")
CLEAR = "\x1b[2J\x9b2J\r"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = customers(80).select("customer_id", "plan", "calls", "left")
    for name in ("train.csv", "later.csv", "table.html", "table.svg", "table.sql"):
        table.write_csv(name)
    table.drop("left").write_csv("rows.csv")
    table.select("customer_id", "left").write_csv("labels.htm")
    return tmp_path


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    customers(80).select("plan", "calls", "left").write_csv(folder / "train.csv")
    quickly(folder / "train.csv", "left", out=folder / "run")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "call",
    [
        lambda result: result.evaluate("later.csv", report="later.csv"),
        lambda result: result.evaluate(Path("table.html"), report="./table.html"),
        lambda result: result.evaluate("rows.csv", ["labels.htm"], report="labels.htm"),
        lambda result: result.report(result.record.data.source),
        lambda result: result.report("later.csv"),
        lambda result: quickly("table.sql", "left").export("table.sql"),
    ],
)
def test_no_call_writes_over_its_input(call, files, saved):
    before = contents(files) | contents(saved)
    with pytest.raises(fewest.InputError, match="would replace"):
        call(fewest.load(saved / "run"))
    assert contents(files) | contents(saved) == before


@on_posix
@pytest.mark.parametrize(
    "line",
    [
        "predict {saved}/run later.csv --out link.csv",
        "predict {saved}/run later.csv --out {saved}/train.csv",
        "predict {saved}/run later.csv --out {saved}/run/arrays.npz",
        "rank table.svg --target left --plot table.svg",
        "select fewest.journal --target left --out . --overwrite --models ridge --assess none",
    ],
)
def test_no_command_writes_over_its_input(line, files, saved, capsys):
    Path("link.csv").symlink_to("later.csv")
    Path("fewest.journal").hardlink_to("train.csv")
    before = contents(files) | contents(saved)
    with pytest.raises(SystemExit):
        dispatch(shlex.split(line.format(saved=saved)))
    assert "would replace an input" in capsys.readouterr().err
    assert contents(files) | contents(saved) == before


@on_posix
def test_a_file_on_standard_input_is_an_input(files, saved):
    command = [sys.executable, "-m", "fewest", "predict", saved / "run", "-", "--out", "later.csv"]
    with Path("later.csv").open("rb") as rows:
        ran = subprocess.run(command, stdin=rows, capture_output=True, text=True, check=False)
    assert "would replace an input" in ran.stderr


def test_a_file_that_an_earlier_call_read_may_be_written(files, saved):
    fewest.load(saved / "run").evaluate("later.csv")
    write_csv({"a": [1]}, "later.csv")
    assert Path("later.csv").read_text() == "a\n1\n"


@on_posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_a_replaced_file_keeps_its_mode(mode, tmp_path):
    (path := tmp_path / "scores.csv").touch()
    path.chmod(mode)
    os.utime(path, (0, 0))
    write_file(path, b"new")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (mode, b"new")
    assert path.stat().st_mtime > 0


@on_posix
def test_a_replaced_run_stays_private_even_in_files_that_are_new(saved, tmp_path):
    fewest.load(saved / "run").save(tmp_path / "run")
    for path in (tmp_path / "run").iterdir():
        path.chmod(0o600)
    own = quickly(customers(80).select("calls", "left"), "left", models=LogisticRegression())
    own.save(tmp_path / "run", overwrite=True)
    modes = {path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "run").iterdir()}
    assert modes["estimator.skops"] == 0o600
    assert set(modes.values()) == {0o600}


@pytest.mark.parametrize("start", [b"\0" * 300 + b"\n", b"deadbeef []\nmore\n", b"\xff\xfe"])
def test_overwrite_starts_again_over_a_damaged_journal(start, files):
    Path("run").mkdir()
    Path("run/fewest.journal").write_bytes(start)
    with pytest.raises(fewest.InputError, match="damaged"):
        quickly("train.csv", "left", out="run", resume=True)
    assert quickly("train.csv", "left", out="run", overwrite=True).features


def test_nothing_that_python_shows_holds_an_escape_code(capsys, tmp_path):
    table = customers(80).select(
        (pl.col("plan") + CLEAR + "!").alias(f"plan{CLEAR}!"),
        pl.col("calls").alias(f"calls{CLEAR}!"),
        (pl.col("left") + CLEAR + "!").alias(f"left{CLEAR}!"),
    )
    plan, calls, left = table.columns
    result = quickly(table, left, assess="holdout", by=plan, verbose=True)
    X, y, model = table.select(calls), table[left], LogisticRegression()
    shown = [result, result.formula(), result.evaluate(table, by=plan), capsys.readouterr().err]
    shown += [fewest.compare({CLEAR: model, "other": LogisticRegression(C=0.01)}, X, y, cv=2)]
    table.with_columns(pl.col(calls) * 100).write_parquet(path := tmp_path / "later.parquet")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result.predict(path)
        warnings.warn(CLEAR, fewest.FewestWarning, stacklevel=1)
    shown += [warning.message for warning in caught] + [fewest.InputError(CLEAR)]
    assert "calls\\x1b" in repr(result)
    assert all(str(text).replace("\n", "").isprintable() for text in shown)


@on_posix
@pytest.mark.parametrize("is_named", [False, True])
def test_csv_is_defused_on_a_terminal_and_exact_in_a_file(is_named, monkeypatch, tmp_path):
    screen, terminal = os.openpty()
    with os.fdopen(terminal, "w") as stream, os.fdopen(screen, "rb", 0) as seen:
        monkeypatch.setattr(sys, "stdout", stream)
        write_csv({"id": ["a\x1b[2J"]}, os.ttyname(terminal) if is_named else None)
        stream.flush()
        assert seen.readline() + seen.readline() == b"id\r\na\\x1b[2J\r\n"
    write_csv({"id": ["a\x1b[2J"]}, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"id\na\x1b[2J\n"


def test_a_report_names_files_without_their_folders(tmp_path, monkeypatch):
    (folder := tmp_path / "Secret's client").mkdir()
    table = customers(80).select("customer_id", "plan", "calls", "left")
    table.drop("left").write_csv(rows := folder / "rows.csv")
    for name in ("labels.csv", "later.csv"):
        table.select("customer_id", "left")[2:].write_csv(folder / name)
    (folder / "costs.csv").write_text("plan,1\ncalls,2\n")
    line = ["select", rows, "--target=left", f"--labels={folder / 'labels.csv'}", "--out"]
    line += [folder / "run", "--costs", folder / "costs.csv", "--models=ridge", "--assess=none"]
    monkeypatch.setattr(sys, "argv", ["fewest", *map(str, line), "--effort=quick"])
    dispatch(sys.argv[1:])
    result = quickly(rows, "left", labels=[folder / "labels.csv"], costs=folder / "costs.csv")
    result.report(folder / "python.html")
    result.evaluate(rows, folder / "later.csv", report=folder / "cohort.html")
    pages = [path.read_text(encoding="utf-8") for path in folder.rglob("*.html")]
    assert len(pages) == 3
    for page in pages:
        assert "rows.csv" in page
        assert "Secret" not in page
        assert tmp_path.name not in page


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (r'fewest select "C:\Users\A B\t.csv" --delimiter /', "fewest select t.csv --delimiter /"),
        ("fewest select data/t.csv --out /home/a/run/", "fewest select data/t.csv --out run"),
        (r"fewest.select('\\\\host\\a\\t.csv', keep='a/b')", "fewest.select('t.csv', keep='a/b')"),
    ],
)
def test_paths_of_any_system_lose_their_folders(command, shown, saved):
    record = fewest.load(saved / "run").record
    record = replace(record, provenance=replace(record.provenance, command=command))
    assert without_folders(record).provenance.command == shown
