"""Headers of several rows, and names that are more than text."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import fewest
from fewest.core.errors import InputError
from fewest.tables import read_table
from tests.tables.samples import save, study_of

VALUES = np.random.default_rng(0).normal(50, 9, (30, 4)).round(2)
ROWS = [",".join([f"S{at}", *map(str, row), "AB"[at % 2]]) for at, row in enumerate(VALUES)]
FAST = {"effort": "quick", "models": "ridge", "assess": "none", "jobs": 1}
TWICE = "id,Before w,Before h,After w,After h,y"
HEADERS = {
    "id,Before,,After,,y\n,w,h,w,h,": TWICE,
    ",Before,,After,,\nid,w,h,w,h,y": TWICE,
    "id,Before,Before,After,After,y\n,w,h,w,h,": TWICE,
    "Study of May\n\nid,Before,,After,,y\n,w,h,w,h,\n,kg,cm,kg,cm,": TWICE,
    "id,Rate,,,Age,y\n,Price,Speed,Staff,Open-Ended Response,Response": (
        "id,Rate Price,Rate Speed,Rate Staff,Age,y"
    ),
    ",A,A,B,B,out\n,p,q,p,q,y\nsample,,,,,": "x0,A p,A q,B p,B q,y",
    ",Blood,,Urine,,\nid,Fe,Cu,pH,Cl,y": "id,Fe,Cu,pH,Cl,y",
    "id,In,,Out,,y\n,2020,2021,2020,2021,": "id,In 2020,In 2021,Out 2020,Out 2021,y",
    "id,nm,nm,nm,nm,y\n,450,460,470,480,": "id,nm 450,nm 460,nm 470,nm 480,y",
    "id,a,b,c,d,y\n,450,460,470,480,": "id,a,b,c,d,y",
    "id,a,b,c,d,y\nm/z,181.07,89.02,44.3,61.2,": "id,a,b,c,d,y",
    "id,a,b,c,d,y\nwavelength,450,460,470,480,class": "id,a,b,c,d,y",
    "id,a,b,c,d,y\n1,2,3,4,5,6": "id,a,b,c,d,y",
    "1,2,3,4,5,6\nid,a,b,c,d,y": "id,a,b,c,d,y",
    "Serum, second batch, scaled, all kept, not to share, May\nid,a,b,c,d,y": "id,a,b,c,d,y",
    "One, two, and three, four, five, six, seven\nid,a,b,c,d,y": "id,a,b,c,d,y",
}


@pytest.mark.parametrize("header", HEADERS)
def test_names_and_rows_in_training_and_later(tmp_path, header):
    path = save(tmp_path, "\n".join([header, *ROWS]))
    assert ",".join(read_table(path).names) == HEADERS[header]
    study = study_of(path, target="y")
    np.testing.assert_array_equal(study.dataset.X, VALUES)
    for columns in ([0, 1, 2, 3], [0], [3]):
        schema = study.schema.select(columns)
        for top, count in ((header, 1), (header, 30), (HEADERS[header], 2)):
            later = schema.read(save(tmp_path, "\n".join([top, *ROWS[:count]]), "later.csv"))
            np.testing.assert_array_equal(schema.encode(later)[0], VALUES[:count, columns])


@pytest.mark.parametrize(
    "first",
    ["S,41,52,53,54,", "S,1,2,3,4,A", ",48,52,50,47,A", "S,<1,<2,<1,pending,", "S,no,no,no,no,A"],
)
def test_an_odd_first_row_is_data(tmp_path, first):
    assert read_table(save(tmp_path, "\n".join(["id,a,b,c,d,y", first, *ROWS]))).n_rows == 31


@pytest.mark.parametrize("seed", range(12))
def test_random_merged_cells(tmp_path, seed):
    generator = np.random.default_rng(seed)
    top, second, names = ["ID"], [""], ["ID"]
    for group, size in enumerate([3, *generator.integers(1, 5, generator.integers(1, 6))]):
        items = generator.permutation(["left", "right", "near", "far"])[:size] if size > 1 else [""]
        top += [f"Q{group}", *[""] * (size - 1)]
        second += list(items)
        names += [f"Q{group} {item}".strip() for item in items]
    values = generator.integers(1, 6, (20, len(names)))
    rows = [top, second, *values.tolist()]
    if seed % 2:
        path = save(tmp_path, "\n".join(",".join(map(str, row)) for row in rows))
    else:
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.merge_range(0, 1, 0, 3, "Q0")
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    table = read_table(path)
    assert table.names == names
    np.testing.assert_array_equal(table.numbers(np.arange(len(names)), {}), values)


def test_a_survey_of_words_and_ticks(tmp_path):
    header = "Respondent ID,Which do you own?,,,Happy?\n,Car,Bike,Boat,Response\n"
    rows = (
        f"{9000 + i},{'Car' * (i % 2)},{'Bike' * (i % 3 > 0)},{'Boat' * (i == 4)},Yes"
        for i in range(20)
    )
    table = read_table(save(tmp_path, header + "\n".join(rows)))
    assert (table.n_rows, table.names[2], table.names[-1]) == (
        20,
        "Which do you own? Bike",
        "Happy?",
    )


SAMPLES, CLASSES = ",".join(f"s{at}" for at in range(12)), ",".join(["KO", "WT"] * 6)


@pytest.mark.parametrize(
    "header",
    [
        f"Sample,{SAMPLES}\nLabel,{CLASSES}",
        f",{SAMPLES}\nLabel,{CLASSES}",
        f"Label,{CLASSES}",
        f"Sample,{SAMPLES}\nLabel,{','.join('01' * 6)}",
    ],
)
def test_a_row_of_classes_above_masses(tmp_path, header):
    generator = np.random.default_rng(0)
    masses, values = generator.uniform(80, 900, 25).round(4), generator.lognormal(9, 1, (25, 12))
    rows = (",".join(map(str, [mass, *row])) for mass, row in zip(masses, values, strict=True))
    path = save(tmp_path, "\n".join([header, *rows]))
    with pytest.raises(InputError, match="--features-in-rows"):
        study_of(path, target="Label")
    study = study_of(path, {"features_in_rows": True}, target="Label")
    assert (study.dataset.names, study.dataset.target.tolist()) == (
        list(map(str, masses)),
        [0, 1] * 6,
    )
    np.testing.assert_array_equal(study.schema.encode(study.schema.read(path))[0], values.T)


def test_columns_named_by_tuples():
    labels = [("lab", "a"), ("lab", "b"), ("ward", 1), ("out", "y")]
    frame = pd.DataFrame(VALUES, columns=pd.MultiIndex.from_tuples(labels))
    result = fewest.select(frame, ("out", "y"), keep=[("ward", 1)], drop=[("lab", "b")], **FAST)
    assert "('ward', 1)" in result.features
    assert {"('lab', 'b')", "('out', 'y')"}.isdisjoint(result.features)
    assert len(result.predict(frame)) == 30


def test_lone_surrogates_stay_apart_and_can_be_saved(tmp_path):
    levels = np.array(["caf\udce9", "caf\udce8"] * 15, dtype=object)
    columns = {"k\udc80": levels, "x": VALUES[:, 0], "y\ud800": VALUES[:, 1] + [0, 99] * 15}
    fewest.select(columns, "y\ud800", keep="k\udc80", **FAST).save(tmp_path / "run")
    predictions = fewest.load(tmp_path / "run").predict(columns)
    assert predictions[1::2].min() > predictions[::2].max()
