import bz2
import gzip
import io
import re
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import assert_same_data, codes_of, customers, save, study_of, values_of

FRAME = customers()
CLEAN = FRAME.write_csv()
HEADER, _, BODY = CLEAN.partition("\n")


def respelled(column, spell, **options):
    cells = [spell(cell) for cell in FRAME[column]]
    return FRAME.with_columns(pl.Series(column, cells)).write_csv(**options)


def european(value):
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", text)
    return packed.getvalue()


SAVED = {
    "tabs": FRAME.write_csv(separator="\t"),
    "bars": FRAME.write_csv(separator="|"),
    "spaces": FRAME.write_csv(separator=" ").replace(" true ", "   true  "),
    "decimal commas": FRAME.write_csv(separator=";").replace(".", ","),
    "declared delimiter": "sep=;\n" + FRAME.write_csv(separator=";"),
    "all quoted": FRAME.write_csv(quote_style="always"),
    "space before quotes": FRAME.write_csv(quote_style="always").replace('","', '", "'),
    "dollars": respelled("income", lambda value: f"${value:,.2f}"),
    "euros": respelled("income", european, separator=";"),
    "spaced thousands": respelled("income", lambda value: f"{value:,.2f}".replace(",", "\xa0")),
    "percent": respelled("age", lambda value: f"{100 * value}%"),
    "yes and no": respelled("member", lambda value: "Y" if value else "no"),
    "day first": respelled("joined", lambda day: day.strftime("%d/%m/%Y")),
    "month first": respelled("joined", lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "month names": respelled("joined", lambda day: day.strftime("%B %d, %Y")),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "title": "Customers, by city\nExported today\n\n" + CLEAN,
    "padded title": "Customers,,,,,\n,,,,,\n" + CLEAN,
    "comments": "# made by hand\n# a, b\n" + CLEAN,
    "units": f"{HEADER}\nyears,EUR,,,,\n{BODY}",
    "empty rows": CLEAN.replace("yes\n", "yes\n\n,,,,,\n") + "\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "delimiter after rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " ,  "),
    "upper case": CLEAN.upper(),
    "repeated header": CLEAN.replace("yes\n", f"yes\n{HEADER}\n", 1),
    "totals": CLEAN + "Total,12345,,,,\n\nSource: the sales office\n",
    "pandas index": "".join(
        f"{row - 1 if row else ''},{line}\n" for row, line in enumerate(CLEAN.splitlines())
    ),
    "row names of R": HEADER
    + "".join(f"\nr{row},{line}" for row, line in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("manner", SAVED)
def test_a_file_as_people_save_it_reads_as_the_frame_does(tmp_path, manner):
    study = study_of(save(tmp_path, SAVED[manner]), target="churn")
    assert_same_data(study, study_of(FRAME, target="churn"))


def test_the_run_says_how_it_read_the_file(tmp_path):
    text = ("Title\n" + SAVED["decimal commas"]).encode("cp1252")
    reading = " ".join(read_table(save(tmp_path, text)).reading)
    for fact in ("40 rows", "semicolons", "cp1252", "decimal commas", "a header", "1 line above"):
        assert fact in reading


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    table = read_table("-")
    assert (table.source, table.names) == ("standard input", FRAME.columns)


def test_a_named_encoding(tmp_path):
    path = save(tmp_path, "都市,y\n東京,1\n大阪,2\n".encode("shift_jis"))
    assert read_table(path, ReadOptions(encoding="shift_jis")).text("都市")[0] == "東京"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("1.5,2,a\n2.5,3,b\n3.5,4,a\n4.5,1,b\n", False),
        ("NA,2,a\n2.5,3,b\n3.5,4,a\n4.5,1,b\n", False),
        ("a,,,,1\nb,2,3,4,5\nNA,NA,NA,NA,NA\na,4,1,2,3\n", False),
        (",x,y\nr1,1,2\nr2,NA,NA\nr3,3,4\n", True),
        ("x,z,y\n<1,<2,a\n1,2,b\n3,4,a\n5,6,b\n", True),
        ("red,a\nblue,b\nred,a\nblue,a\nred,b\n", False),
        ("colour,kind\nblue,b\nred,a\nblue,a\nred,b\n", True),
        ("0,1,2\n0.5,0.1,3\n0.2,0.3,4\n", True),
        ("shop,2021,2022,2023\na,5,3,1\nb,1,9,4\nc,4,4,4\n", True),
        ("# a b c\n1 2 3\n4 5 6\n", True),
    ],
)
def test_whether_there_is_a_header(tmp_path, text, named):
    table = read_table(save(tmp_path, text))
    assert (table.named, table.n_rows) == (named, text.count("\n") - named)


@pytest.mark.parametrize("target", ["x2", "2", 2, "-1", -1, "last"])
def test_the_target_by_position(tmp_path, target):
    study = study_of(save(tmp_path, "1,5,a\n2,3,b\n3,9,a\n4,1,b\n"), target=target)
    assert (study.dataset.names, study.dataset.classes.tolist()) == (["x0", "x1"], ["a", "b"])


@pytest.mark.parametrize("corner", ["gene\t", "\t", ""])
def test_features_in_rows(tmp_path, corner):
    text = f"{corner}s1\ts2\ts3\ts4\nTP53\t1.5\t2\t3\t4\nEGFR\t8\tNA\t6\t5\nkind\ta\tb\ta\tb\n"
    options = {"features_in_rows": True}
    dataset = study_of(save(tmp_path, text), options, target="kind", drop=0).dataset
    assert dataset.names == ["TP53", "EGFR"]
    np.testing.assert_array_equal(dataset.X, [[1.5, 8], [2, np.nan], [3, 6], [4, 5]])


def test_original_text_survives(tmp_path):
    rows = "".join(f"{row},1.50,1\n\n" for row in range(200))
    table = read_table(save(tmp_path, f"id,x,y\n{rows}007,2,0\n12345678901234567890,2,0\n"))
    assert table.text("id")[-2:].tolist() == ["007", "12345678901234567890"]
    assert table.text("x")[0] == "1.50"


def test_a_surprise_far_down_the_file(tmp_path):
    rows = "".join(f"{row}.5,{row % 2}\n" for row in range(300))
    study = study_of(save(tmp_path, f'x,y\n{rows}N/A,1\n"1,200.5",0\noops,1\n'), target="y")
    np.testing.assert_array_equal(study.dataset.X[-4:, 0], [299.5, np.nan, 1200.5, np.nan])
    assert "unreadable-values" in codes_of(study.notices)


@pytest.mark.parametrize(
    ("cells", "flag", "options", "expected"),
    [
        (("1,234", "2,500"), "--decimal", {"decimal": "comma"}, 1.234),
        (("1,234", "2,500"), "--decimal", {"decimal": "point"}, 1234),
        (("1.234", "2.500"), "--decimal", {"decimal": ","}, 1234),
        (("01/02/1970", "03/04/1970"), "--date-order", {"date_order": "dmy"}, 31),
        (("01/02/1970", "03/04/1970"), "--date-order", {"date_order": "mdy"}, 1),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(tmp_path, cells, flag, options, expected):
    path = save(tmp_path, f"x;y\n{cells[0]};a\n{cells[1]};b\n")
    with pytest.raises(InputError, match=f"{re.escape(cells[0])}' in row 1 of column 'x'.*{flag}"):
        study_of(path, target="y")
    assert study_of(path, options, target="y").dataset.X[0, 0] == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: there are 3 cells"),
        ('a,b\n1,2\n3,"x\n5,6\n', "line 3: a quote"),
        ('a,b,c\n1,"x,2\n2,y,3\n3,"z",4\n5,k,6\n', "line 2: the quote before 'x,2'.*next 2 rows"),
        ('a,b\n1,x\n2,"\n3,"\n4,y\n', "line 3: the quote"),
        ("a b c\n1 2 3\n4 5\n7 8 9\n", "line 3: there are fewer"),
        ("a,b\n1,2\n3,\0\n", "line 3: there is a NUL"),
        (gzip.compress(CLEAN.encode())[:-20], "Cannot unpack"),
    ],
)
def test_a_broken_file_gets_one_clear_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        read_table(save(tmp_path, text))


def test_no_such_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "short-rows"),
        ("a,a,c\n1,2,3\n", "repeated-names"),
        ('a,b,c\n1,"x, y\nz, w, and so on",4\n5,k,6\n', "open-quote"),
        (SAVED["totals"], "footer-rows"),
    ],
)
def test_a_doubtful_file_gets_a_notice(tmp_path, text, code):
    assert codes_of(read_table(save(tmp_path, text)).notices) == [code]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("cell", ["k__A;p__B;c__C;o__D", "sp|P04637|P53_HUMAN"])
@pytest.mark.parametrize(
    "above", ["", "Two words\n\n", "# one of many remarks on the data\n" * 150], ids=len
)
def test_marks_inside_cells_and_remarks_are_no_delimiters(tmp_path, delimiter, cell, above):
    rows = "".join(f"{cell}{delimiter}{row}\n" for row in range(30))
    table = read_table(save(tmp_path, f"{above}name{delimiter}y\n{rows}"))
    assert (table.names, table.text("name").tolist()) == (["name", "y"], [cell] * 30)


def test_inch_marks_are_not_quotes(tmp_path):
    table = read_table(save(tmp_path, 'a,b\n5" pipe,1\nbolt,2\n7" pipe,3\n'))
    assert table.text("a").tolist() == ['5" pipe', "bolt", '7" pipe']


@pytest.mark.parametrize("seed", range(12))
def test_random_numbers_come_back_exactly(tmp_path, seed):
    generator = np.random.default_rng(seed)
    shape = generator.integers(3, 150), generator.integers(2, 9)
    values = generator.normal(size=shape) * 10.0 ** generator.integers(-8, 9, shape[1])
    text = pl.DataFrame(values).write_csv(separator=",;\t "[seed % 4], include_header=seed < 6)
    text = text.replace(".", ",") if seed % 4 == 1 else text
    assert values_of(read_table(save(tmp_path, text))) == values.tolist()
