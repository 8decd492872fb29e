"""Later files obey what reading decided at training."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy.io import savemat

import fewest
from fewest.core.errors import InputError
from fewest.core.plain import from_plain, to_plain
from fewest.tables import ReadOptions, Schema
from tests.tables.samples import codes_of, save, study_of

X = np.random.default_rng(0).normal(size=(40, 3)).round(2)
Y = np.arange(40) % 2
BODY = "".join(f"s{at},{a},{b},{c},{Y[at]}\n" for at, (a, b, c) in enumerate(X))
HEADER = "id,a,b,c,y\n"
FAST = {"effort": "quick", "models": "ridge", "assess": "none", "jobs": 1}


def trained(source, options=None, **wishes):
    """The schema of a study, once it has been saved."""
    schema = study_of(source, options, **wishes or {"target": "last"}).schema
    return from_plain(Schema, json.loads(json.dumps(to_plain(schema))))


def later(schema, source, **options):
    matrix, notices = schema.encode(schema.read(source, ReadOptions(**options)))
    return matrix, codes_of(notices)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize(
    "odd",
    [
        *(
            "s,<0.1,<0.1,<0.1,",
            "s,pending,pending,pending,",
            "s,failed,failed,lost,",
            "s,,,,",
            "s,-,-,-,",
        ),
        *("Jan van der Berg,,,,", "Total,1,2,3,", "#7,,,,", "Lab: 12,,,,", ",,,low,"),
    ],
)
def test_no_odd_row_is_dropped_from_either_end(tmp_path, header, odd):
    schema = trained(save(tmp_path, header + BODY))
    for text in (f"{odd}\n{BODY}", f"{BODY}{odd}\n"):
        matrix, _ = later(schema, save(tmp_path, header + text))
        np.testing.assert_array_equal(matrix[1:] if text.startswith(odd) else matrix[:-1], X)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"{HEADER},kg,mg/dL,(years),\n{BODY}", "skipped-rows"),
        (f"{HEADER}{BODY}Total,{X[:, 0].sum():.2f},,,\n", "footer-rows"),
        (f"{HEADER}{BODY}\nAll values are provisional\n", "footer-rows"),
        (f"{HEADER}{BODY},,,,\nSource: the lab,,,,\n", "footer-rows"),
    ],
)
def test_what_is_plainly_no_row_is_left_out_with_a_notice(tmp_path, text, code):
    matrix, codes = later(trained(save(tmp_path, HEADER + BODY)), save(tmp_path, text))
    assert (matrix.tolist(), codes) == (X.tolist(), [code])


def test_rows_that_training_skipped_are_skipped_only_where_they_are(tmp_path):
    questions, end = "Who?,How old?,How tall?,How often?,Ill?\n", "Checked by the lab,,,,\n"
    schema = trained(save(tmp_path, HEADER + questions + BODY + end))
    assert later(schema, save(tmp_path, HEADER + questions + BODY + end))[0].tolist() == X.tolist()
    assert len(later(schema, save(tmp_path, HEADER + "s,lost,spilt,late,\n" + BODY))[0]) == 41


@pytest.mark.parametrize("n_controls", [1, 2, 3, 150])
def test_skipped_lines_are_skipped_again(tmp_path, n_controls):
    controls = HEADER + "control,1,1,1,0\n" * n_controls
    text = controls + HEADER + BODY
    schema = trained(save(tmp_path, text), {"skip_rows": n_controls + 1})
    longer = [f"{controls}blank,0,0,0,0\n{HEADER}{BODY}"] * (n_controls < 50)
    for text in (controls + HEADER + BODY, HEADER + BODY, f"A title\n{HEADER}{BODY}", *longer):
        assert later(schema, save(tmp_path, text))[0].tolist() == X.tolist()


def test_no_sample_is_dropped_where_features_are_in_rows(tmp_path):
    def write(samples, values):
        rows = [[name, 700 + at, *values[:, at]] for at, name in enumerate(("ga", "gb", "gc"))]
        lines = [",".join(map(str, row)) for row in [["gene", "Length", *samples], *rows]]
        return save(tmp_path, "\n".join(lines))

    names = [f"s{at}" for at in range(40)]
    schema = trained(write(names, X), {"features_in_rows": True}, labels=Y)
    values = np.vstack([["<1", "<2", "<3"], X])
    matrix, _ = later(schema, write([*names, "mother"], values))
    assert matrix.tolist() == [[1, 2, 3], *X.tolist()]


def test_skipped_lines_without_a_header(tmp_path):
    schema = trained(save(tmp_path, "7,12\nrun,4\n" + BODY), {"skip_rows": 2})
    for text in ("8,11\nrun,5\n" + BODY, BODY):
        assert later(schema, save(tmp_path, text))[0].tolist() == X.tolist()
    schema = trained(path := save(tmp_path, "c,1,1,1,0\n" + BODY), {"skip_rows": 1})
    assert (later(schema, path)[0].tolist(), later(schema, path)[1]) == (
        X.tolist(),
        ["skipped-rows"],
    )
    assert len(later(schema, path, skip_rows=0)[0]) == 41


def test_sheets_and_their_skipped_rows(tmp_path):
    def rows(values):
        return [
            ["a", "b", "c", "y"],
            [1, 1, 1, 0],
            ["a", "b", "c", "y"],
            *np.c_[values, Y].tolist(),
        ]

    path = workbook(tmp_path / "one.xlsx", raw=rows(2 * X), clean=rows(X))
    by_name, by_number = (trained(path, {"sheet": at, "skip_rows": 2}) for at in ("clean", 2))
    renamed = workbook(tmp_path / "two.xlsx", may_raw=rows(2 * X), may_clean=rows(X))
    alone = workbook(tmp_path / "three.xlsx", notes=[["none"]], data=rows(X))
    for schema, source in ((by_name, path), (by_number, renamed), (by_name, alone)):
        assert later(schema, source)[0].tolist() == X.tolist()
    with pytest.raises(InputError, match=r"sheet 'clean'.*'may_raw', 'may_clean'.*--sheet"):
        later(by_name, renamed)


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_the_array_of_training(tmp_path, suffix):
    def write(name, **arrays):
        path = tmp_path / f"{name}.{suffix}"
        np.savez(path, **arrays) if suffix == "npz" else savemat(path, arrays)
        return path

    schema = trained(path := write("all", X=2 * X, clean=X), {"sheet": "clean"}, labels=Y)
    assert later(schema, path)[0].tolist() == later(schema, X)[0].tolist() == X.tolist()
    with pytest.raises(InputError, match=r"array 'clean'.*--sheet"):
        later(schema, write("raw", X=X))
    assert later(schema, write("raw", X=X), sheet="X")[0].tolist() == X.tolist()


def test_the_layer_of_training():
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(2 * X, layers={"clean": X})
    schema = trained(cells, {"sheet": "clean"}, labels=Y)
    assert later(schema, cells)[0].tolist() == X.tolist()
    with pytest.raises(InputError, match=r"layer 'clean'.*'X'.*--sheet"):
        later(schema, anndata.AnnData(X))
    assert later(schema, cells, sheet="X")[0].tolist() == (2 * X).tolist()


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_of_codes(tmp_path, suffix):
    pyreadstat = pytest.importorskip("pyreadstat")
    labels = {
        "pain": {1: "none", 5: "worst"},
        "site": {1: "arm", 2: "leg"},
        "y": {0: "ok", 1: "ill"},
    }

    def write(labels, **columns):
        writer = getattr(pyreadstat, f"write_{suffix}")
        writer(pd.DataFrame(columns), path := tmp_path / "table", variable_value_labels=labels)
        return path

    schema = trained(write(labels, pain=[1, 2, 5, 3], site=[1, 2, 2, 1], y=[0, 1, 0, 1]))
    columns, expected = (
        {"pain": [1, 5, 5], "site": [2, 1, 9], "y": [1, 0, 0]},
        [[1, 1], [5, 0], [5, np.nan]],
    )
    reworded = labels | {"site": {1: "Upper limb", 2: "Lower limb", 9: "?"}}
    for given in (labels, {}, reworded, None):
        source = columns if given is None else write(given, **columns)
        np.testing.assert_array_equal(later(schema, source)[0], expected)
        outcome = schema.encode_outcome(schema.read(source))
        assert outcome.classes[outcome.target].tolist() == ["ill", "ok", "ok"]


@pytest.mark.parametrize("spelling", ["%m.%d.%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%Y %H:%M"])
def test_the_order_of_day_and_month(spelling):
    days = pd.date_range("1970-01-01", periods=400)
    schema = trained({"day": days.strftime(spelling)}, labels=np.arange(400) % 2)
    early = days[days.day <= 12]
    cells, expected = early.strftime(spelling).tolist(), (early - days[0]).days.tolist()
    assert later(schema, {"day": cells})[0].ravel().tolist() == expected
    swapped = spelling.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m")
    matrix, codes = later(schema, {"day": [*cells, days[20].strftime(swapped)]})
    assert (matrix[:-1, 0].tolist(), codes) == (expected, ["unreadable-values"])
    matrix, codes = later(schema, {"day": days.strftime(swapped)})
    assert (matrix.ravel().tolist(), codes) == (list(range(400)), ["other-date-order"])
    with pytest.raises(InputError, match=r"of training\. Use --date-order"):
        later(schema, {"day": [days[1].strftime(swapped), days[20].strftime(swapped)]})


def test_a_given_order_holds_though_training_did_not_need_it():
    schema = trained({"day": ["1970-01-05", "1970-03-01"]}, {"date_order": "mdy"}, labels=[0, 1])
    assert later(schema, {"day": ["01.02.1970"]})[0].item() == 1


def table_text(delimiter, **columns):
    return pl.DataFrame(columns | {"y": Y[: len(columns["a"])]}).write_csv(separator=delimiter)


AMOUNTS = ["3,285", "850", "1,200", "12,500"] * 3
TAGS, PRICES = ["1,2", "2", "1,3", "3"] * 3, ["1,5", "2,25", "3", "0,5"] * 3


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "others", [{"b": ["1,2", *"01201201201"]}, {"b": TAGS}, {"b": TAGS, "c": PRICES}]
)
def test_no_other_column_makes_thousands_a_fraction(tmp_path, delimiter, others):
    path = save(tmp_path, table_text(delimiter, a=AMOUNTS, **others))
    if delimiter == "," and others["b"] != TAGS:
        assert study_of(path, target="y").dataset.X[:2, 0].tolist() == [3285, 850]
    else:
        with pytest.raises(InputError, match=r"'3,285' in row 1 of column 'a'.*--decimal"):
            study_of(path, target="y")


def test_each_column_has_its_own_mark_and_several_show_a_convention(tmp_path):
    text = table_text(";", a=["1.5", "2.125"] * 6, b=PRICES)
    assert study_of(save(tmp_path, text), target="y").dataset.X[1].tolist() == [2.125, 2.25]
    text = table_text(
        ";", a=["1,234", "2,125"] * 6, b=PRICES, c=PRICES[::-1], d=["1.200", "850", "9"] * 4
    )
    assert study_of(save(tmp_path, text), target="y").dataset.X[0].tolist() == [
        1.234,
        1.5,
        0.5,
        1200,
    ]


def test_text_in_a_workbook_does_not_change_its_numbers(tmp_path):
    rows = [
        ["a", "b", "c", "y"],
        [1.234, "1,5", "2,5", 0],
        [2.345, "2,25", 3.125, 1],
        [7, "3", "?", 0],
    ]
    schema = trained(path := workbook(tmp_path / "book.xlsx", data=rows))
    np.testing.assert_array_equal(
        later(schema, path)[0], [[1.234, 1.5, 2.5], [2.345, 2.25, 3.125], [7, 3, np.nan]]
    )
    path = workbook(
        tmp_path / "later.xlsx", data=[rows[0], ["1,5", "1,234", 1.125], [1.234, 2.125, "?"]]
    )
    np.testing.assert_array_equal(
        later(schema, path)[0], [[1.5, 1.234, 1.125], [1.234, 2.125, np.nan]]
    )


@pytest.mark.parametrize(
    ("delimiter", "training", "cells", "expected"),
    [
        (",", {"a": ["3,285.5", "850"]}, [*AMOUNTS[:8], "1,2"], 3285),
        (",", {"a": ["285", "850"]}, [*AMOUNTS[:8], "1,2"], 3285),
        (",", {"a": ["1.234,5", "850"]}, ["1.234", "850"], 1234),
        ("\t", {"a": ["1.234,5", "850"]}, ["1.234", "2.500"], 1234),
        (";", {"a": ["1,5", "2"], "b": ["2,5", "1"]}, ["3,285", "850"], 3.285),
        (";", {"a": ["1.5", "2"], "b": ["2,5", "1"]}, ["3.285", "850"], 3.285),
    ],
)
def test_the_mark_of_training(tmp_path, delimiter, training, cells, expected):
    schema = trained(save(tmp_path, table_text(delimiter, **training))).select([0])
    path = save(tmp_path, table_text(delimiter, a=cells, tags=TAGS[: len(cells)]))
    assert later(schema, path)[0][0, 0] == later(schema, {"a": cells})[0][0, 0] == expected


def test_a_file_that_was_saved_again_in_another_locale(tmp_path):
    values = np.column_stack([X[:, :2], 1.001 + np.arange(40) / 100]).round(3)
    point = pl.DataFrame(values, ["a", "b", "c"]).with_columns(y=Y).write_csv()
    comma = point.replace(",", ";").replace(".", ",")
    for first, second in ((point, comma), (comma, point)):
        schema = trained(save(tmp_path, first))
        np.testing.assert_array_equal(later(schema, save(tmp_path, second))[0], values)


@pytest.mark.parametrize("given", [None, "cp1251"])
def test_the_encoding_of_training(tmp_path, given):
    text = "город,y\nМосква,0\nКиев,1\nда,0\n"  # noqa: RUF001
    schema = trained(save(tmp_path, text.encode("cp1251")), {"encoding": given})
    assert schema.names == ["город"]
    for encoding in ("cp1251", "utf-8", "utf-16"):
        matrix, codes = later(schema, save(tmp_path, "город\nда\n".encode(encoding)))  # noqa: RUF001
        assert (matrix.item(), codes) == (schema.types[0].levels.index("да"), [])


def test_a_run_knows_the_range_of_a_plain_column():
    share = np.linspace(10, 90, 40)
    result = fewest.select({"a": share, "y": share + X[:, 0]}, "y", **FAST)
    with pytest.warns(fewest.FewestWarning):
        found = [result.predict({"a": cells}) for cells in (["<LOD", ">95"], [-np.inf, 95])]
    np.testing.assert_allclose(found, [result.predict({"a": [10, 95]})] * 2)
    with pytest.raises(InputError, match=r"'45%' in row 1 of column 'a' has a percent sign"):
        result.predict({"a": ["45%"]})


def test_percentages_that_lose_their_sign():
    schema = trained({"a": ["10%", "90%", "35%"]}, labels=[0, 1, 0])
    for cells in ([45, 12], ["45", "12%"]):
        with pytest.raises(InputError, match="no percent sign"):
            later(schema, {"a": cells})
    assert later(schema, {"a": [0.45]})[0].item() == 0.45


def test_a_run_without_a_recipe_reads_as_it_did(tmp_path):
    schema = replace(trained(save(tmp_path, HEADER + BODY)), recipe=None)
    text = f"{HEADER}Who?,How old?,How tall?,How often?,Ill?\n{BODY}s,<0.5,inf,1,0\n"
    np.testing.assert_array_equal(later(schema, save(tmp_path, text))[0], [*X, [np.nan, np.nan, 1]])


def test_a_run_without_a_recipe_finds_the_names_that_it_knows(tmp_path):
    schema = replace(trained(save(tmp_path, HEADER + BODY)), recipe=None)
    schema = replace(schema, found=replace(schema.found, encoding=None))
    garbled = "Москва".encode("cp1251").decode("cp1252")
    for names, top in (
        (("two b", "c c", "d d"), "a a, two b, c c, d d, e e\n" + HEADER),
        ((garbled, "b", "c"), "id,Москва,b,c,y\n"),
    ):
        path = save(tmp_path, (top + BODY).encode("cp1251"))
        assert later(replace(schema, given_names=names), path)[0].tolist() == X.tolist()
