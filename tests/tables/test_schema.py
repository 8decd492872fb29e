import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from fewest.core.errors import InputError
from fewest.core.plain import from_plain, to_plain
from fewest.tables import Schema, encode_features
from tests.tables.samples import codes_of, columns_of, customers, save, study_of

FRAME = customers()
STUDY = study_of(FRAME, target="churn")


def encode(schema, source):
    return schema.encode(schema.read(source))


def outcome(schema, source, **more):
    return schema.encode_outcome(schema.read(source), **more)


@pytest.mark.parametrize("labels", [["a", "b"], [1, 2], [1.0, 2.0], [False, True], [0.5, 1, 2, 7]])
def test_a_schema_survives_json(labels):
    schema = study_of(FRAME, labels=labels * (40 // len(labels)), weight="age").schema
    assert schema.names
    assert repr(from_plain(Schema, json.loads(json.dumps(to_plain(schema))))) == repr(schema)


def test_a_schema_of_many_unnamed_columns_is_small():
    schema = encode_features(sparse.eye_array(3, 200_000, format="csr"))[1]
    assert len(json.dumps(to_plain(schema))) < 1000
    assert schema.select([199_999, 5]).names == ["x199999", "x5"]


def test_columns_are_matched_by_name_and_only_the_selected_are_needed(tmp_path):
    later = FRAME.select(JOINED="joined", other=pl.lit("x"), City="city").reverse()
    matrix, notices = encode(STUDY.schema.select([2, 4]), save(tmp_path, later.write_csv()))
    np.testing.assert_array_equal(matrix, STUDY.dataset.X[::-1, [2, 4]])
    assert notices == []


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match=r"needs the column 'income'.*called 'incomes'"):
        encode(STUDY.schema, FRAME.rename({"income": "incomes"}))


@pytest.mark.parametrize("source", [FRAME, np.zeros((40, 2)), sparse.eye_array(40)])
def test_no_columns_at_all(source):
    assert encode(STUDY.schema.select([]), source)[0].shape == (40, 0)


def test_unseen_levels_are_missing_and_reported():
    later = {"city": ["Oslo", "new york", None], "member": ["maybe", "TRUE", "0"]}
    matrix, notices = encode(STUDY.schema.select([2, 3]), later)
    np.testing.assert_array_equal(matrix, [[np.nan, np.nan], [0, 1], [np.nan, 0]])
    assert columns_of(notices, "unseen-levels") == ["city", "member"]
    assert "'Oslo'" in notices[0].message


def test_training_settles_what_one_row_cannot(tmp_path):
    text = "code;day;sum;y\n007;12/31/1970;1,5;a\nA1;01/05/1970;2,25;b\n7;01/06/1970;3;a\n"
    schema = study_of(save(tmp_path, text), target="y").schema
    matrix, notices = encode(schema, save(tmp_path, "code;day;sum\n7;02/01/1970;1,234\n"))
    assert (matrix.tolist(), notices) == ([[1, 31, 1.234]], [])


def test_a_spreadsheets_day_numbers_are_dates():
    matrix, notices = encode(STUDY.schema.select([4]), {"joined": [45_292]})
    assert (matrix.tolist(), codes_of(notices)) == ([[19_723]], ["serial-dates"])


def test_text_where_numbers_were():
    income = STUDY.schema.select([1])
    matrix, notices = encode(income, {"income": ["$1,200.50", "lots"]})
    np.testing.assert_array_equal(matrix[:, 0], [1200.5, np.nan])
    assert codes_of(notices) == ["unreadable-values"]
    assert codes_of(encode(income, {"income": ["5%"]})[1]) == ["percent-signs"]
    with pytest.raises(InputError, match="'lots' in row 1 of column 'income'"):
        encode(income, {"income": ["lots", "little"]})


@pytest.mark.parametrize(
    ("chosen", "text", "expected"),
    [
        ([0], "age\n30\n\n40\n", [30, np.nan, 40]),
        ([0], 'age\n30\n""\n', [30, np.nan]),
        ([2], "city\nNew York\nSão Paulo\n", [0, 1]),
        ([0, 1], "age,income\n30,1\n\n,\n40,2\n,\n\n", [30, np.nan, 40, np.nan]),
        ([2, 0], "city,age\nZürich,30\nNew York,\n", [2, 0]),
        ([0], "age,a,b\n30,1,1\n,,\n40,2,2\n,,\n", [30, np.nan, 40]),
    ],
)
def test_rows_keep_their_count_and_order(tmp_path, chosen, text, expected):
    matrix, _ = encode(STUDY.schema.select(chosen), save(tmp_path, text))
    np.testing.assert_array_equal(matrix[:, 0], expected)


def test_a_level_is_never_taken_for_a_footer(tmp_path):
    schema = study_of(
        {"loss": ["Total", "Partial"] * 2, "x": [1, 2, 4, 3]}, labels=[0, 1] * 2
    ).schema
    assert encode(schema, save(tmp_path, "loss,x\nPartial,1\nTotal,2\n"))[0].shape == (2, 2)


def test_files_without_a_header(tmp_path):
    study = study_of(save(tmp_path, "a,1,5\nb,2,7\na,3,6\nb,4,9\n"), target="first")
    schema = study.schema.select([1])
    for text in ("a,1,8\n", "1,8\n", ",,8\n", "x2\n8\n", "8\n"):
        assert encode(schema, save(tmp_path, text))[0].tolist() == [[8]]
    with pytest.raises(InputError, match=r"4 columns.*3 columns of training, or 2 without"):
        encode(schema, save(tmp_path, "1,2,3,4\n"))
    assert outcome(schema, save(tmp_path, "b,1,8\n")).target.tolist() == [1]
    with pytest.raises(InputError, match="--labels"):
        outcome(schema, save(tmp_path, "1,8\n"))


def test_an_array_after_a_frame_is_matched_by_position():
    matrix, notices = encode(STUDY.schema, FRAME.drop("churn").rows())
    np.testing.assert_array_equal(matrix, STUDY.dataset.X)
    assert codes_of(notices) == ["matched-by-position"]


@pytest.mark.parametrize(
    ("text", "expected"), [("1 2:5\n", [5, 0]), ("1 2:5 4:6 9:1\n", [5, 6]), ("1 3:1\n", [0, 0])]
)
def test_a_narrower_or_wider_sparse_file(tmp_path, text, expected):
    schema = study_of(save(tmp_path, "1 0:1 2:1\n-1 4:2\n")).schema.select([2, 4])
    assert encode(schema, save(tmp_path, text))[0].toarray().tolist() == [expected]
    assert outcome(schema, save(tmp_path, text)).target.tolist() == [1]


def test_labels_are_matched_to_the_classes_of_training():
    found = outcome(STUDY.schema, {"Churn": ["YES", "no.", None, "0", "true"]})
    assert (found.target.tolist(), found.labelled.tolist()) == ([1, 0, 0, 1], [0, 1, 3, 4])
    assert codes_of(found.notices) == ["labels-matched", "missing-target"]


def test_other_labels_need_a_map():
    later = {"churn": ["left", "stayed"]}
    with pytest.raises(InputError, match=r"'left', 'stayed'.*'no', 'yes'.*--label-map OLD=NEW"):
        outcome(STUDY.schema, later)
    found = outcome(STUDY.schema, later, label_map={"left": "yes", "stayed": "no"})
    assert found.classes[found.target].tolist() == ["yes", "no"]


def test_groups_and_weights_reach_the_outcome():
    schema = study_of(FRAME, target="income", group="city", weight="age").schema
    found = outcome(schema, FRAME.drop("city"))
    assert found.target.tolist() == FRAME["income"].to_list()
    assert (found.rows.groups, found.rows.weights.tolist()) == (None, FRAME["age"].to_list())
    assert codes_of(found.notices) == ["role-column-absent"]


def test_later_labels_are_found_in_the_column_that_training_named(tmp_path):
    labels = save(tmp_path, "id,outcome\n1,ill\n2,well\n3,well\n4,ill\n")
    schema = study_of({"dose": [1, 2, 3, 4]}, labels=labels, target="outcome").schema
    later = schema.read({"dose": [5, 6, 7, 8]})
    assert schema.encode_outcome(later, labels).target.tolist() == [0, 1, 1, 0]


def test_a_map_of_labels_is_refused_for_a_numeric_target():
    columns = {"dose": [1, 2, 3, 4], "level": [0.5, 0.7, 1.1, 1.2]}
    schema = study_of(columns, target="level").schema
    with pytest.raises(InputError, match="--label-map"):
        schema.encode_outcome(schema.read(columns), label_map={0.5: 1})
