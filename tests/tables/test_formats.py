import bz2

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse
from scipy.io import arff, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fewest.core.arrays import dense
from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import assert_same_data, customers, save, study_of, values_of

X = np.random.default_rng(0).normal(size=(12, 3))
Y = np.arange(12) % 2
ARFF_HEADER = """% A comment
@RELATION weather
@attribute 'wind speed' REAL % metres a second
@attribute sky {clear, 'rain, 50%', "it's grey"}
@attribute class{no,yes}
@data
"""


def test_parquet(tmp_path):
    customers().write_parquet(tmp_path / "table")
    expected = study_of(customers(), target="churn")
    assert_same_data(study_of(tmp_path / "table", target="churn"), expected)


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    frame = customers().with_columns(pl.col("income") / 7e9, city=pl.Series(["NA", "EU"] * 20))
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        workbook.add_worksheet("Notes").write_column(0, 0, ["Note", "See the next sheet"])
        sheet = workbook.add_worksheet("Customers")
        sheet.write(1, 1, "All customers")
        frame.write_excel(workbook, sheet, position="B4")
    study = study_of(tmp_path / "book.xlsx", target="churn")
    assert_same_data(study, study_of(frame, target="churn"))
    for sheet in ("notes", 1):
        assert read_table(tmp_path / "book.xlsx", ReadOptions(sheet=sheet)).names == ["Note"]
    with pytest.raises(InputError, match=r"no sheet 'May'.*'Customers'"):
        read_table(tmp_path / "book.xlsx", ReadOptions(sheet="May"))


def test_a_workbook_with_numbers_typed_as_text(tmp_path):
    columns = {"text": ["1,5", "2,25", "3,5"], "count": ["1.234", "2.500", "7"]}
    frame = pl.DataFrame({**columns, "real": [1.234, 2.345, 3.456], "y": ["a", "b", "a"]})
    frame.write_excel(tmp_path / "book.xlsx")
    first_row = study_of(tmp_path / "book.xlsx", {"decimal": ","}, target="y").dataset.X[0]
    assert first_row.tolist() == [1.5, 1234, 1.234]


@pytest.mark.parametrize("kind", ["npy", "npz", "sparse npz", "mat", "sparse mat"])
def test_array_files(tmp_path, kind):
    path = tmp_path / f"data.{kind.split()[-1]}"
    writers = {
        "npy": lambda: np.save(path, X),
        "npz": lambda: np.savez_compressed(path, X=X, y=Y),
        "sparse npz": lambda: sparse.save_npz(path, sparse.csc_array(X)),
        "mat": lambda: savemat(path, {"X": X, "Y": Y[:, None]}),
        "sparse mat": lambda: savemat(path, {"fea": sparse.csc_array(X), "gnd": Y}),
    }
    writers[kind]()
    table = read_table(path)
    assert (values_of(table), table.is_sparse) == (X.tolist(), "sparse" in kind)
    labels = Y if kind in ("npy", "sparse npz") else None
    assert study_of(path, labels=labels).dataset.target.tolist() == Y.tolist()
    assert values_of(read_table(path, ReadOptions(features_in_rows=True))) == X.T.tolist()


def test_several_arrays_need_a_choice(tmp_path):
    np.savez(tmp_path / "data.npz", train=X, test=2 * X)
    with pytest.raises(InputError, match=r"'train', 'test'.*--sheet"):
        read_table(tmp_path / "data.npz")
    table = read_table(tmp_path / "data.npz", ReadOptions(sheet="test"))
    assert values_of(table) == (2 * X).tolist()


def test_a_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "data.npy", np.array([[{}, 1]], dtype=object))
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "data.npy")


@pytest.mark.parametrize("start", [b"PAR1\x15", b"PK\x03\x04", b"\x93NUMPY", b"\xd0\xcf\x11\xe0"])
def test_a_damaged_binary_file(tmp_path, start):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(save(tmp_path, start + bytes(200)))


def test_dense_and_sparse_arff_agree(tmp_path):
    rows = "1.5,'rain, 50%',yes\n?, clear ,no\n% skipped\n0,\"it's grey\",no\n2,?,yes\n"
    sparse_rows = "{0 1.5, 1 'rain, 50%', 2 yes}\n{0 ?}\n{1 'it\\'s grey'}\n{0 2,1 ?,2 yes}\n"
    full = study_of(save(tmp_path, ARFF_HEADER + rows))
    np.testing.assert_array_equal(full.dataset.X, [[1.5, 2], [np.nan, 0], [0, 1], [2, np.nan]])
    assert full.dataset.classes[full.dataset.target].tolist() == ["yes", "no", "no", "yes"]
    thin = study_of(save(tmp_path, ARFF_HEADER + sparse_rows))
    assert sparse.issparse(thin.dataset.X)
    assert_same_data(thin, full)


def test_arff_agrees_with_scipy(tmp_path):
    header = "@relation r\n" + "".join(f"@attribute a{i} numeric\n" for i in range(3))
    rows = "".join(",".join(map(repr, row)) + "\n" for row in X.tolist())
    path = save(tmp_path, f"{header}@data\n{rows}")
    assert values_of(read_table(path)) == [list(row) for row in arff.loadarff(path)[0].tolist()]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_agrees_with_scikit_learn(tmp_path, zero_based):
    path = str(tmp_path / "data")
    dump_svmlight_file(X * (X > 0), 2 * Y - 1, path, zero_based=zero_based, query_id=Y, comment="x")
    expected, labels = load_svmlight_file(path)
    dataset = study_of(path).dataset
    np.testing.assert_array_equal(dataset.X.toarray(), expected.toarray())
    assert dataset.classes[dataset.target].tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("non-sparse", "0 2 0 5 \n1 0 0 0 \n", [[0, 2, 0, 5], [1, 0, 0, 0]]),
        ("sparse-integer", "2:7 \n\n1:3 3:1 \n", [[0, 7, 0, 0], [0, 0, 0, 0], [3, 0, 1, 0]]),
        ("sparse-binary", "1 2 \n2 3 \n", [[1, 1, 0, 0], [0, 1, 1, 0]]),
    ],
)
def test_the_challenge_formats(tmp_path, kind, text, expected):
    save(tmp_path, f"Data type: {kind}\nNumber of features: 4\n", "set.param")
    table = read_table(save(tmp_path, text, "set_train.data"))
    assert (values_of(table), table.is_sparse) == (expected, kind != "non-sparse")


def test_indices_are_recognised_without_a_param_file(tmp_path):
    assert values_of(read_table(save(tmp_path, "1 3\n2\n\n\n"))) == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1 1:2 2:1\n-1 1:x\n", "line 2: '1:x' is not index:value"),
        ("1 1:2\n\n-1 2:1 2:3\n", "line 3: an index occurs twice"),
        ("1 1:2\n1:2 2:3\n", "line 2: '1:2' is not a label"),
        (ARFF_HEADER + "1,clear\n", "line 7: there are 2 values, not 3"),
        (ARFF_HEADER + "1,clear,no\n1,fog,no\n", "line 8: 'fog' is not a level of 'sky'"),
        (ARFF_HEADER + "fast,clear,no\n", "line 7: 'fast' is not a number"),
        (ARFF_HEADER + "{3 1}\n", "line 7: '3 1' is not an index below 3"),
        ("@relation r\n@attribute a relational\n@data\n", "line 2: the type 'relational'"),
    ],
)
def test_our_parsers_name_the_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        read_table(save(tmp_path, text))


@pytest.mark.parametrize("library", ["pandas", "nullable", "objects", "arrow", "lazy", "records"])
def test_frames_of_any_library(library):
    frame = customers()
    frame[3, "age"] = frame[5, "city"] = frame[7, "member"] = frame[9, "joined"] = None
    others = {
        "pandas": frame.to_pandas,
        "nullable": lambda: frame.to_pandas().convert_dtypes(),
        "objects": lambda: frame.to_pandas().astype(object),
        "arrow": frame.to_arrow,
        "lazy": frame.lazy,
        "records": frame.to_dicts,
    }
    assert_same_data(study_of(others[library](), target="churn"), study_of(frame, target="churn"))


def test_a_declared_category_of_numbers_stays_one():
    frame = pd.DataFrame({"ward": pd.Categorical([3, 10, 3, None]), "y": [0, 1, 0, 1]})
    assert study_of(frame, target="y").dataset.kinds == {0: "category"}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, sparse.csr_matrix])
def test_a_float_matrix_is_not_copied(form, dtype):
    given = form(X.astype(dtype))
    kept = study_of(given, labels=Y).dataset.X
    pair = (kept.data, given.data) if sparse.issparse(given) else (kept, given)
    assert np.shares_memory(*pair)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array, sparse.csr_array])
def test_infinities_take_the_extremes_without_touching_the_original(form):
    given = form(np.where(X > 1, np.inf, X))
    study = study_of(given, labels=Y)
    highest = np.where(X > 1, -np.inf, X).max(axis=0)
    np.testing.assert_array_equal(dense(study.dataset.X), np.where(X > 1, highest, X))
    assert np.isinf(given.sum())
    assert "infinite-values" in [notice.code for notice in study.notices]


@pytest.mark.parametrize("data", [[1, 2], [[1, 2], [3]], np.zeros((2, 2, 2)), X * 1j, None, X[:0]])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError):
        read_table(data)


def test_parquet_from_pandas_with_its_own_types_and_index(tmp_path):
    months = pd.period_range("2020-01", periods=30, freq="M")
    bands = pd.arrays.IntervalArray.from_tuples([(0, 1), (1, 2), (2, 3)] * 10)
    frame = pd.DataFrame({"month": months, "band": bands, "y": [0, 1] * 15}, np.arange(30) ** 3)
    frame.to_parquet(tmp_path / "table.parquet")
    dataset = study_of(tmp_path / "table.parquet", target="y").dataset
    assert (dataset.names, dataset.kinds) == (["month", "band"], {1: "category"})
    assert np.all(np.diff(dataset.X[:, 0]) == 1)


def test_bzip2_at_any_level(tmp_path):
    packed = bz2.compress(b"a,b\n1,2\n", compresslevel=1)
    assert read_table(save(tmp_path, packed)).names == ["a", "b"]


@pytest.mark.parametrize("text", ['[{"a": 1, "b": 2}]', '{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n'])
def test_json_is_not_mistaken_for_delimited_text(tmp_path, text):
    with pytest.raises(InputError, match="is JSON"):
        read_table(save(tmp_path, text))


def test_a_mistyped_file_gets_a_suggestion(tmp_path):
    save(tmp_path, "a,b\n1,2\n", "history.csv")
    with pytest.raises(InputError, match=r"Did you mean '.*history.csv'"):
        read_table(tmp_path / "histroy.csv")


@pytest.mark.parametrize("given", [{"skip_rows": "2"}, {"types": "zip=category"}, {"delimiter": 9}])
def test_an_option_of_the_wrong_type_is_named(given):
    with pytest.raises(InputError, match=next(iter(given))):
        ReadOptions(**given)
