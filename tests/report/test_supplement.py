import numpy as np
import polars as pl
import pytest

import fewest
from fewest.cli.app import dispatch
from tests.api.samples import customers, quickly
from tests.report.runs import run


@pytest.fixture
def few_figures(monkeypatch):
    monkeypatch.setattr("fewest.report.supplement._figures", lambda record: [])


def test_a_live_result_gives_all_that_a_paper_needs(tmp_path):
    table = customers().rename({"calls": "=calls"})
    table.write_csv(tmp_path / "table.csv")
    result = quickly(tmp_path / "table.csv", "left", assess="holdout", keep="age")
    result.supplement(folder := tmp_path / "paper")
    read = {path.stem: pl.read_csv(path) for path in folder.glob("*.csv")}
    assert [name.lstrip("'") for name in read["panel"]["column"]] == result.features
    assert "'=calls" in read["panel"]["column"] and read["sizes"]["size"].to_list() == result.sizes
    assert read["performance"]["value"][0] == result.estimate.value
    wanted = result.coefficient_frame()["coefficient"].to_numpy()
    assert read["coefficients"]["coefficient"].to_numpy() == pytest.approx(wanted)
    assert read["held_out_predictions"].height == result.held_out_frame().height
    cohort = {row[:2]: row[2:] for row in read["cohort"].rows()}
    leavers = table.filter(left="yes")
    assert cohort["age", "median (quartiles)"][2].startswith(f"{leavers['age'].median():g} (")
    assert cohort["age", "missing: n (%)"][0] == "12 (6.0%)"
    assert cohort["plan", "basic: n (%)"][2].startswith(f"{(leavers['plan'] == 'basic').sum()} (")
    checklist = read["tripod_ai_checklist"]
    assert (
        checklist.height == 52 and checklist.filter(item="17")["filled_in_by"][0] == "the authors"
    )
    assert f"{result.estimate.value:.1%}" in checklist.filter(item="23a")["answer"][0]
    methods = (folder / "methods.md").read_text(encoding="utf-8")
    assert "Benjamini Y" in methods and "Cox DR" not in methods
    for name in ("sizes", "roc", "calibration", "effects"):
        assert b"<image" not in (folder / f"figures/{name}.svg").read_bytes()
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in folder.rglob("*.*"))


def test_a_saved_run_gives_the_same_without_held_out_predictions(tmp_path, few_figures):
    folder = tmp_path / "paper"
    run("numbers").save(tmp_path / "run")
    run("numbers").supplement(folder)
    live = {path.name: path.read_bytes() for path in folder.glob("*.*")}
    dispatch(["report", str(tmp_path / "run"), "--supplement", str(folder)])
    del live["held_out_predictions.csv"]
    assert {path.name: path.read_bytes() for path in folder.glob("*.*")} == live


def test_an_edited_file_is_never_replaced(tmp_path, few_figures):
    run("numbers").supplement(tmp_path)
    (tmp_path / "methods.md").write_text("Ours.")
    with pytest.raises(fewest.InputError, match=r"'methods\.md', edited"):
        run("numbers").supplement(tmp_path)
    assert (tmp_path / "methods.md").read_text() == "Ours."


@pytest.mark.parametrize("kind", ["survival", "bbc", "unassessed", "nothing", "odd", "boosted"])
def test_every_kind_of_run_has_a_supplement(kind, tmp_path, few_figures):
    run(kind).supplement(tmp_path)
    assert pl.read_csv(tmp_path / "panel.csv").height == len(run(kind).features)
    assert pl.read_csv(tmp_path / "cohort.csv")["all"].cast(str)[0] == str(
        run(kind).record.data.n_rows
    )


def test_a_class_of_very_few_rows_is_not_described():
    X = np.random.default_rng(0).normal(size=(40, 2))
    training = quickly(X, np.arange(40) < 4, keep=0).record.training
    line = next(line for line in training.characteristics if line.column == "x0")
    assert [bool(cell) for cell in line.cells] == [True, True, False]
