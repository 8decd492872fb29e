import numpy as np
import pytest

from fewest.core.errors import InputError
from tests.tables.samples import codes_of, columns_of, customers, save, study_of

X = np.random.default_rng(0).normal(size=(60, 3))


def cycle(values):
    return [values[row % len(values)] for row in range(len(X))]


@pytest.mark.parametrize(
    ("values", "classes", "is_guess"),
    [
        (["b", "a"], ["a", "b"], False),
        ([True, False], [False, True], False),
        ([1, -1], [-1, 1], False),
        ([1.0, 0.0], [0.0, 1.0], False),
        (["1", "0"], ["0", "1"], False),
        (["EU", "NA"], ["EU", "NA"], False),
        (["yes", "no", "NA", "Y", "yes"], ["no", "yes"], False),
        (range(10), list(range(10)), True),
        (range(3, 10), None, True),
        (range(21), None, False),
        ([0.5, 1.5, 2.25], None, False),
        ([f"${price},000" for price in range(1, 61)], None, False),
    ],
)
def test_the_task_and_classes_follow_the_target(values, classes, is_guess):
    study = study_of(X, labels=cycle(values))
    found = study.dataset.classes
    assert repr(None if found is None else found.tolist()) == repr(classes)
    assert ("task-guessed" in codes_of(study.notices)) == is_guess


def test_the_task_can_be_set():
    assert study_of(X, labels=cycle([0, 1, 2]), task="regression").dataset.classes is None
    assert study_of(X, labels=cycle(range(15)), task="classification").dataset.n_classes == 15


@pytest.mark.parametrize(("values", "positive"), [("abc", "A"), ([0, 1], "0"), ([False, True], 0)])
def test_the_positive_class_comes_last(values, positive):
    dataset = study_of(X, labels=cycle(values), positive=positive).dataset
    assert dataset.classes[-1] == values[0]
    assert dataset.classes[dataset.target].tolist() == cycle(values)


@pytest.mark.parametrize(
    ("wishes", "problem"),
    [
        ({"target": "chrun"}, "no column 'chrun'.*Did you mean 'churn'"),
        ({"target": 9}, "Positions run from 0 to 5"),
        ({}, "--target"),
        ({"labels": ["a"] * 40}, "only one class, 'a'"),
        ({"labels": [None] * 40}, "no values"),
        ({"labels": [0, 1] * 19}, "38 values, but the data has 40 rows"),
        ({"labels": [f"c{row}" for row in range(40)]}, "40 different values"),
        ({"target": "churn", "labels": [0, 1] * 20}, "Choose one"),
        ({"target": "city", "task": "regression"}, "Regression needs numbers"),
        ({"target": "churn", "positive": "maybe"}, "no class 'maybe'"),
        ({"target": "joined"}, "holds dates"),
        ({"target": "churn", "group": "churn"}, "both the target and the group"),
        ({"target": "churn", "keep": ["churn"]}, "is the target"),
        ({"target": "churn", "keep": "age", "drop": "a*"}, "both kept and dropped"),
        ({"target": "churn", "drop": "*"}, "no columns left"),
        ({"target": "churn", "time": "city"}, "Give it dates or numbers"),
        ({"target": "churn", "group": [None] + [1] * 39}, "no usable value in row 1"),
    ],
)
def test_a_wish_that_cannot_be_met(wishes, problem):
    with pytest.raises(InputError, match=problem):
        study_of(customers(), **wishes)


@pytest.mark.parametrize(
    "text",
    [
        "no\nyes\n" * 30,
        "cured\n" + "no\nyes\n" * 30 + "\n",
        "no yes " * 30,
        "Class A\nClass B\n" * 30,
        "-1\r\n+1\r\n" * 30,
        "01\n02\n" * 30,
    ],
)
def test_files_of_labels(tmp_path, text):
    assert study_of(X, labels=save(tmp_path, text)).dataset.target.tolist() == [0, 1] * 30


def test_a_column_of_a_file_of_labels(tmp_path):
    path = save(tmp_path, "sample,kind\n" + "".join(f"s{i},{i % 2}\n" for i in range(60)))
    dataset = study_of(X, labels=path, target="kind").dataset
    assert (dataset.target.tolist(), dataset.X.shape) == ([0, 1] * 30, X.shape)


def test_rows_without_a_target_are_left_out_of_everything():
    study = study_of(X, labels=cycle([1.5, None, 2.5, 4.25]), weight=np.arange(60))
    assert study.dataset.rows.weights.tolist() == [row for row in range(60) if row % 4 != 1]
    np.testing.assert_array_equal(study.dataset.X, X[study.labelled])
    assert "15 rows" in study.notices[0].message


def test_group_time_and_weight_are_never_candidates():
    frame = customers()
    dataset = study_of(frame, target="churn", group="City", time="joined", weight="age").dataset
    assert dataset.names == ["income", "member"]
    assert dataset.rows.time.tolist() == (frame["joined"].rank("dense") - 1).to_list()
    assert dataset.rows.groups.tolist() == (frame["city"].rank("dense") - 1).to_list()
    assert dataset.rows.weights.tolist() == frame["age"].to_list()


def test_a_column_given_by_its_values_is_no_candidate_either():
    frame = customers()
    dataset = study_of(frame, labels=frame["churn"], group=frame["city"]).dataset
    assert dataset.names == ["age", "income", "member", "joined"]


def test_long_group_numbers_stay_apart(tmp_path):
    rows = "".join(f"{10**18 + row // 2},{row / 7},{row % 2}\n" for row in range(8))
    study = study_of(save(tmp_path, "g,x,y\n" + rows), target="y", group="g")
    assert study.dataset.rows.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_given_types_and_missing_values():
    columns = {"zip": [10, 20, -999, 10], "day": [19700102, 19700103, 19700105, 19700105]}
    columns |= {"x": [1, -999, 3, 4], "note": ["a", "gone", "b", "a"], "y": [0, 1, 0, 1]}
    options = {"types": {"zip": "category", "d*": "date"}, "missing": ["-999", "GONE"]}
    dataset = study_of(columns, options, target="y").dataset
    assert dataset.kinds == {0: "category", 1: "date", 3: "category"}
    expected = [[0, 1, 1, 0], [1, 2, np.nan, np.nan], [np.nan, 4, 3, 1], [0, 4, 4, 0]]
    np.testing.assert_array_equal(dataset.X, expected)


def test_numbers_with_blank_cells_are_numbers():
    charges = [" " if row < 11 else f"{row}.5" for row in range(60)]
    study = study_of({"charges": charges, "x": X[:, 0]}, labels=cycle([0, 1]))
    assert (study.dataset.kinds, np.isnan(study.dataset.X).sum()) == ({}, 11)
    assert columns_of(study.notices, "numbers-as-text") == ["charges"]


def test_a_region_called_na_is_a_level(tmp_path):
    study = study_of(save(tmp_path, "region,y\n" + "NA,1\nEU,0\nAsia,1\n" * 5), target="y")
    assert study.dataset.X[:3, 0].tolist() == [2, 1, 0]


def test_a_gap_in_headed_labels_does_not_shift_them(tmp_path):
    labels = save(tmp_path, "outcome\nill\nwell\n\nill\nwell\n")
    study = study_of({"dose": [1, 2, 3, 4, 5]}, labels=labels)
    assert study.dataset.classes[study.dataset.target].tolist() == ["ill", "well", "ill", "well"]
    assert study.labelled.tolist() == [0, 1, 3, 4]


def test_a_line_of_spaces_among_labels_is_no_label(tmp_path):
    labels = save(tmp_path, "ill\nwell\n  \nill\nwell\n")
    assert study_of({"dose": [1, 2, 3, 4]}, labels=labels).dataset.target.tolist() == [0, 1, 0, 1]
