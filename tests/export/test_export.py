import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
import sqlglot
from sklearn.linear_model import Ridge

import fewest
from tests.api.samples import quickly, two_of_five
from tests.explaining.runs import counts_run, later, run

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
FORMAT_1 = Path(__file__).parents[1] / "storage" / "saved_runs" / "version-1"


def in_duckdb(query, data):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("data", data.to_arrow())
        return database.execute(query).fetchall()


def in_sqlite(query, data):
    with closing(sqlite3.connect(":memory:")) as database:
        names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in data.columns)
        database.execute(f"CREATE TABLE data ({names})")
        rows = data.with_columns(pl.selectors.temporal().cast(pl.String)).rows()
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * data.width)})", rows)
        return database.execute(query).fetchall()


def in_onnxruntime(path, data):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feed = {
        each.name: data[each.name].cast(pl.String).fill_null("").to_numpy()
        if each.type == "tensor(string)"
        else data[each.name].cast(pl.Float64, strict=False).to_numpy()
        for each in session.get_inputs()
    }
    said, *chances = session.run(None, feed)
    return list(zip(said.tolist(), *(chances[0].T if chances else ()), strict=True))


def assert_agrees(rows, result, data):
    said, *chances = zip(*rows, strict=True)
    if result.classes is None:
        assert said == pytest.approx(result.predict(data), abs=1e-7)
    else:
        assert list(said) == result.predict(data).tolist()
        assert np.transpose(chances) == pytest.approx(result.predict_proba(data), abs=1e-7)


def check_sql(result, data, folder, dialects=(None,)):
    for dialect in dialects:
        result.export(folder / "model.sql", dialect=dialect)
        query = (folder / "model.sql").read_text(encoding="utf-8")
        for engine in {None: (in_duckdb, in_sqlite), "duckdb": [in_duckdb], "sqlite": [in_sqlite]}[
            dialect
        ]:
            assert_agrees(engine(query, data), result, data)


def check_onnx(result, data, folder):
    result.export(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    assert_agrees(in_onnxruntime(folder / "model.onnx", data), result, data)


IN_SQL = [("number", "ridge"), ("two", "logistic"), ("three", "lda"), ("two", "bayes"),
          ("number", "polynomial"), ("number", "tree"), ("two", "tree"), ("three", "tree"),
          ("two", "boosting")]  # fmt: skip
OTHERS = [("number", "forest"), ("three", "kernel"), ("two", "neighbours"), ("two", "average")]


@pytest.mark.parametrize(("target", "model"), IN_SQL)
def test_the_query_agrees_with_predict(target, model, tmp_path):
    check_sql(run(target, model), later(), tmp_path)


@pytest.mark.parametrize(("target", "model"), IN_SQL + OTHERS)
def test_the_graph_agrees_with_predict(target, model, tmp_path):
    check_onnx(run(target, model), later(), tmp_path)


def test_dialects_thresholds_and_unit_rows_are_exported(tmp_path):
    moved = run("two", "logistic").with_threshold(0.9)
    for result, data in ((moved, later()), counts_run()):
        check_sql(result, data, tmp_path, ["duckdb", "sqlite"])
        check_onnx(result, data, tmp_path)


def test_roots_bounds_and_emphasis_are_exported(tmp_path):
    record = run("number", "ridge").record
    old = record.predictor.preparation
    bounds = np.array([old.fill - old.scale, old.fill + old.scale])
    new = replace(old, rooted=old.numbers < 2, bounds=bounds).weighted(np.arange(1.0, 7))
    result = fewest.Result(replace(record, predictor=replace(record.predictor, preparation=new)))
    check_sql(result, later(), tmp_path)
    check_onnx(result, later(), tmp_path)


def test_the_query_reads_text_as_predict_does(tmp_path):
    random = np.random.default_rng(0)
    price, share, day, code = random.integers(1, [9000, 99, 28, 4], size=(60, 4)).T
    data = pl.DataFrame(
        {
            "price": [f"${each:,}.50" for each in price],
            "share": [f"{each},5%" for each in share],
            "day": [f"{each}/{each % 12 + 1:02}/2024" for each in day],
            "code": [f"00{each}" for each in code],
            "lab": np.where(code == 1, -999, share),
        }
    )
    options = {"keep": data.columns, "types": {"code": "category"}, "missing": ["-999"]}
    result = quickly(data, price / 3000 + share / 30 + day / 9 + code % 2, **options)
    data[0, "price"], data[1, "price"], data[2, "day"], data[3, "code"] = " ", "n/a", "soon", "2"
    data[4, "day"], data[5, "day"] = "2024-02-29T23:30:15.5+05:30", "1999-12-31 01:00"
    check_sql(result, data, tmp_path)


def test_a_model_without_columns_is_a_constant_query(tmp_path):
    X, y = two_of_five()
    data = pl.DataFrame({"a": X[:, 0]})
    check_sql(quickly(data, y, size_rule="lean"), data, tmp_path)


@pytest.mark.parametrize("name", ["logistic", "kernel"])
def test_a_format_1_run_is_exported(name, tmp_path):
    data = pl.read_csv(FORMAT_1 / "rows.csv")
    check_onnx(fewest.load(FORMAT_1 / name), data, tmp_path)


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "bigquery", "snowflake", "tsql", "spark"])
def test_names_and_levels_stay_text_in_other_dialects(dialect, tmp_path):
    result, table = run("two", "logistic"), 'my.ta"b`le]; --'
    result.export(tmp_path / "a.sql", dialect=dialect, table=table, id="score_\n; id")
    [query] = sqlglot.parse((tmp_path / "a.sql").read_text(encoding="utf-8"), dialect)
    assert query.named_selects == [
        "score_\n; id",
        "prediction",
        "probability_no",
        "probability_o'k",
    ]
    assert table[3:] in {each.name for each in query.find_all(sqlglot.exp.Table)}
    assert set(result.features) < {each.name for each in query.find_all(sqlglot.exp.Column)}
    texts = {each.name for each in query.find_all(sqlglot.exp.Literal)}
    assert set(result.record.schema.types[2].levels) < texts


def test_what_cannot_be_exported_is_refused_with_what_would_work(tmp_path):
    own, ridge = quickly(*two_of_five(), models=Ridge()), run("number", "ridge")
    for result, name, options, words in (
        (run("three", "kernel"), "a.sql", {}, r"\.onnx"),
        (own, "a.onnx", {}, "fewest predict"),
        (ridge, "a.pmml", {}, r"\.sql or \.onnx"),
        (ridge, "a.onnx", {"table": "t"}, r"for \.sql"),
        (ridge, "a.sql", {"dialect": "postgress"}, "Did you mean 'postgres'"),
        (ridge, "a.sql", {"table": ""}, "Give a name"),
    ):
        with pytest.raises(fewest.InputError, match=words):
            result.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
