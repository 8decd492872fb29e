"""No value changes without a word."""

import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy.io import savemat

from fewest.tables import ReadOptions, read_table, write_csv
from tests.tables.samples import codes_of, columns_of, save, study_of, values_of

X = np.random.default_rng(0).normal(size=(120, 2))


def column_file(folder, cells, y=(0, 1)):
    rows = (f"{cell},{X[row % 120, 0]},{y[row % len(y)]}\n" for row, cell in enumerate(cells))
    return save(folder, "c,x,y\n" + "".join(rows))


def workbook_of(folder, rows):
    with xlsxwriter.Workbook(folder / "~$book.xlsx") as workbook:
        sheet, hidden = workbook.add_worksheet(), workbook.add_worksheet()
        for row, cells in enumerate(rows):
            sheet.write_row(row, 0, cells)
        sheet.write_formula(len(rows) - 1, 1, "=nothing()", None, "#NAME?")
        hidden.write_column(0, 0, range(500))
        hidden.hide()
    return "~$book.xlsx"


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("word", "value"), [("?", np.nan), ("<LOD", 1.37e-11), ("2,5", 2.5)])
def test_a_workbooks_numbers_keep_their_digits(tmp_path, monkeypatch, turned, word, value):
    monkeypatch.chdir(tmp_path)
    numbers = [1.234, *(1.37e-11 * 2**power for power in range(20))]
    rows = [["name", "level", "y"]]
    rows += [[f"s{at}", cell, at % 2] for at, cell in enumerate([*numbers, word, 0])]
    if turned:
        rows = [*zip(*rows[:-1], strict=True), ["other", *range(22)]]
    study = study_of(workbook_of(tmp_path, rows), {"features_in_rows": turned}, target="y")
    np.testing.assert_allclose(study.dataset.X[:22, 0], [*numbers, value], rtol=1e-15)


@pytest.mark.parametrize("levels", ["ÉÀÜ", "µ°±", "×÷é", "да", "Ã©Â"])  # noqa: RUF001
@pytest.mark.parametrize("encoding", [None, "utf-8-sig"])
def test_valid_utf8_is_utf8(tmp_path, levels, encoding):
    table = read_table(column_file(tmp_path, levels * 9), ReadOptions(encoding=encoding))
    assert ("".join(table.text("c")), table.notices) == (levels * 9, ())


def test_an_undeclared_encoding_is_reported(tmp_path):
    path = save(tmp_path, "city,y\nМосква,1\nКиев,2\n".encode("cp1251"))  # noqa: RUF001
    (notice,) = read_table(path).notices
    assert all(part in notice.message for part in ("--encoding", "cp1251", "Москва"))
    assert read_table(path, ReadOptions(encoding="cp1251")).notices == ()


def test_a_very_long_cell(tmp_path):
    table = read_table(column_file(tmp_path, ["a" * 140_000, "b", "c"]))
    assert (table.names, table.n_rows) == (["c", "x", "y"], 3)


@pytest.mark.parametrize("n_before", [2, 150])
def test_leading_zeros_make_a_category(tmp_path, n_before):
    path = column_file(tmp_path, ["10001", "94105"] * n_before + ["02139"] * 4)
    study = study_of(path, target="y")
    assert study.schema.types[0].levels == ("02139", "10001", "94105")
    assert columns_of(study.notices, "padded-codes") == ["c"]
    assert study_of(path, {"types": {"c": "number"}}, target="y").dataset.X[-1, 0] == 2139


def test_padded_months_stay_numbers(tmp_path):
    study = study_of(column_file(tmp_path, ["01", "09", "12"] * 4), target="y")
    assert study.dataset.X[:3, 0].tolist() == [1, 9, 12]
    assert columns_of(study.notices, "numbers-as-text") == ["c"]


@pytest.mark.parametrize("labels", [["F", "N", "T"], ["3.1", "3.10", "3.2"], ["N", "T", "Y"]])
def test_classes_that_look_alike_stay_apart(tmp_path, labels):
    path = column_file(tmp_path, range(30), labels)
    study = study_of(path, target="y")
    assert study.dataset.classes.tolist() == labels
    assert study.schema.encode_outcome(study.schema.read(path)).target.tolist() == [0, 1, 2] * 10


def test_letters_of_two_pairs_are_no_boolean_and_synonyms_are_reported(tmp_path):
    assert study_of(column_file(tmp_path, "TNF" * 4), target="y").dataset.kinds == {0: "category"}
    study = study_of(column_file(tmp_path, ["Y", "yes", "no"] * 4), target="y")
    assert columns_of(study.notices, "merged-spellings") == ["c"]


def test_classes_of_float32_are_found_again():
    columns = {"x": X[:, 0], "y": np.float32([0, 0.1] * 60)}
    schema = study_of(columns, target="y").schema
    assert schema.encode_outcome(schema.read(columns)).target.tolist() == [0, 1] * 60


@pytest.mark.parametrize(
    ("rest", "code", "is_reported"),
    [
        (1000 + 300 * X[:, 0], -200, True),
        (X[:, 0], -999, True),
        (X[:, 0], 9999, True),
        (X[:, 0], 9.96921e36, True),
        (np.arange(120) % 5, 99, True),
        (np.arange(120), -1, True),
        (np.arange(120) % 5, -1, False),
        (np.arange(120) % 95, 99, False),
        ((10 * X[:, 0]).round(), -30, False),
        (1000 + X[:, 0], 0, False),
    ],
)
def test_a_code_for_missing_is_reported(rest, code, is_reported):
    columns = {"c": np.where(np.arange(120) % 20, rest, code), "y": X[:, 1]}
    for target in "cy":
        notices = [n for n in study_of(columns, target=target).notices if n.code == "missing-code"]
        assert [f"Read {code} as missing" in each.message for each in notices] == [
            True
        ] * is_reported
    told = study_of(columns, {"missing": code}, target="y")
    assert "missing-code" not in codes_of(told.notices)


def test_the_last_column_of_parquet_is_not_the_index(tmp_path):
    frame = pd.DataFrame(X, pd.Index(np.arange(120) // 4, name="ward"), ["x", "y"])
    frame.to_parquet(tmp_path / "table")
    dataset = study_of(tmp_path / "table", target="last", group="ward").dataset
    assert (dataset.target.tolist(), dataset.rows.groups.max()) == (X[:, 1].tolist(), 29)


def test_bare_separators_and_units_get_no_prediction(tmp_path):
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "k": ["u", "v"] * 60})
    schema = study_of(frame, labels=[0, 1, 1] * 40).schema
    text = "a,b,k\nkg,cm,\n" + frame.write_csv(include_header=False) + ",,\n,,\n"
    assert schema.read(save(tmp_path, text)).n_rows == 120


def test_arff_dates_and_classes_are_as_declared(tmp_path):
    header = '@attribute a date "MM/dd/yyyy"\n@attribute b date yyyyMMdd\n@attribute y {0,1,none}\n'
    rows = "01/02/1970,19700103,0\n02/01/1970,?,1\n01/05/1970,19700105,none\n"
    dataset = study_of(save(tmp_path, f"@relation r\n{header}@data\n{rows}")).dataset
    np.testing.assert_array_equal(dataset.X, [[1, 2], [31, np.nan], [4, 4]])
    assert dataset.classes.tolist() == ["0", "1", "none"]


def test_query_numbers_are_offered_as_groups(tmp_path):
    path = save(tmp_path, "".join(f"{row % 2} qid:{row // 2} 1:{row}\n" for row in range(6)))
    assert columns_of(study_of(path).notices, "repeated-subject") == ["qid"]
    study = study_of(path, group="qid")
    assert study.dataset.rows.groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert "repeated-subject" not in codes_of(study.notices)


def test_a_matlab_struct_is_opened(tmp_path):
    savemat(tmp_path / "data.mat", {"study": {"X": X, "Y": np.arange(120) % 2}})
    assert values_of(read_table(tmp_path / "data.mat")) == X.tolist()
    assert study_of(tmp_path / "data.mat").dataset.target.tolist() == [0, 1] * 60


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace"))
    write_csv({"id": ["Łukasz 李"]})
    assert sys.stdout.buffer.getvalue().decode() == "id\nŁukasz 李\n"
