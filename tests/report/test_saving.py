from dataclasses import replace
from xml.etree import ElementTree

import pytest

from fewest import FewestWarning, InputError
from fewest.report import save_picture
from tests.report.runs import ODD_NAMES, run
from tests.report.studies import study

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def texts(result, folder):
    save_picture(result, folder / "picture.svg")
    return {each.text for each in ElementTree.parse(folder / "picture.svg").findall(".//{*}text")}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("diagnose", {"Training rows", "alpha", "Variance"}),
        ("compare", {"$\\bad{$", "stiff \N{MINUS SIGN} mean"}),
        ("rank", {*ODD_NAMES[:5], "bell\N{REPLACEMENT CHARACTER}"}),
        ("plan", {"forward", "Your 2,000 rows"}),
    ],
)
def test_each_result_gets_its_pictures_with_text_as_text(kind, expected, tmp_path):
    assert expected <= texts(study(kind), tmp_path)


def test_a_diagnosis_leaves_out_the_parts_that_it_lacks(tmp_path):
    bare = replace(study("diagnose"), complexity_curve=None, decomposition=None)
    assert {"Training rows", "alpha", "Variance"} & texts(bare, tmp_path) == {"Training rows"}


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_ending_gives_the_format(name, start, tmp_path):
    save_picture(run("numbers"), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_characters_that_no_font_has_cause_one_warning(tmp_path):
    table, private = study("rank"), "\U0010fff0\U0010fff1"
    table = replace(table, columns=(replace(table.columns[0], name=private),))
    with pytest.warns(FewestWarning, match=r"Save as \.svg") as caught:
        save_picture(table, tmp_path / "rank.png")
    assert len(caught) == 1
    assert private in texts(table, tmp_path)


@pytest.mark.parametrize(
    ("kind", "name", "reason"),
    [
        ("plan", "plan.gif", r"\.png, \.svg or \.pdf"),
        ("plan", "/dev/null/plan.svg", "Cannot write"),
        (None, "plan.svg", "no picture of a dict"),
    ],
)
def test_a_refusal_is_clear_and_leaves_no_file(kind, name, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        save_picture(study(kind) if kind else {}, tmp_path / name)
    assert not list(tmp_path.iterdir())
