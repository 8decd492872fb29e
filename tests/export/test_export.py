from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sqlglot
from sklearn.linear_model import Ridge

import fewest
from fewest.models.points import CardModel
from fewest.models.registry import FAMILIES
from tests.api.samples import quickly, two_of_five
from tests.explaining.runs import counts_run, later, run
from tests.export.engines import assert_agrees, check

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
FORMAT_1 = Path(__file__).parents[1] / "storage" / "saved_runs" / "version-1"


MODELS = [("number", "ridge"), ("two", "logistic"), ("three", "lda"), ("two", "bayes"),
          ("number", "polynomial"), ("number", "tree"), ("two", "tree"), ("three", "tree"),
          ("two", "boosting"), ("number", "forest"), ("three", "kernel"), ("number", "kernel"),
          ("two", "neighbours"), ("two", "average")]  # fmt: skip


@pytest.mark.parametrize(("target", "model"), MODELS)
def test_an_export_agrees_with_predict(target, model, engine, tmp_path):
    if (model, engine.dialect) == ("neighbours", "mysql"):
        with pytest.raises(fewest.InputError, match="another --dialect"):
            run(target, model).export(tmp_path / "model.sql", dialect="mysql")
    else:
        check(engine, run(target, model), later(), tmp_path)


def test_those_are_all_the_forms_in_which_a_model_is_saved():
    tested = {type(run(*pair).record.predictor.model) for pair in MODELS}
    assert tested >= {family.model for family in FAMILIES} - {CardModel}  # See test_card.py.


def test_thresholds_and_unit_rows_are_exported(engine, tmp_path):
    moved = run("two", "logistic").with_threshold(0.9)
    for result, data in ((moved, later()), counts_run()):
        check(engine, result, data, tmp_path)


def test_roots_bounds_and_emphasis_are_exported(engine, tmp_path):
    record = run("number", "ridge").record
    old = record.predictor.preparation
    bounds = np.array([old.fill - old.scale, old.fill + old.scale])
    new = replace(old, rooted=old.numbers < 2, bounds=bounds, emphasis=old.owners + 1.0)
    result = fewest.Result(replace(record, predictor=replace(record.predictor, preparation=new)))
    check(engine, result, later(), tmp_path)


def test_the_query_reads_text_as_predict_does(database, tmp_path):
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
    check(database, result, data, tmp_path)


def test_a_model_without_columns_is_a_constant_query(database, tmp_path):
    X, y = two_of_five()
    data = pl.DataFrame({"a": X[:, 0]})
    check(database, quickly(data, y, size_rule="lean"), data, tmp_path)


@pytest.mark.parametrize("name", ["logistic", "kernel"])
def test_a_format_1_run_is_exported(name, engine, tmp_path):
    data = pl.read_csv(FORMAT_1 / "rows.csv")
    check(engine, fewest.load(FORMAT_1 / name), data, tmp_path)


def test_the_names_of_the_table_and_the_key_stay_text(database, tmp_path):
    result, table, key = run("two", "logistic"), "ta\"b`le]'; --\\", "x_1\n; id"
    data = later().with_row_index(key)
    result.export(tmp_path / "a.sql", dialect=database.dialect, table=table, id=key)
    rows = database.run((tmp_path / "a.sql").read_text(encoding="utf-8"), data, table)
    assert [row[0] for row in rows] == data[key].to_list()
    assert_agrees([row[1:] for row in rows], result, data)


def test_names_that_differ_only_in_case_are_refused_unless_the_database_can_tell(
    database, tmp_path
):
    X, y = two_of_five()
    data = pl.DataFrame({"T": X[:, 0], "t": X[:, 3], "other": X[:, 4]})
    result = quickly(data, y, keep=["t", "other"], max_features=2)
    if database.dialect == "postgres":
        check(database, result, data, tmp_path)
    else:
        with pytest.raises(fewest.InputError, match="cannot tell 't'"):
            result.export(tmp_path / "model.sql", dialect=database.dialect)


def test_a_wide_model_reads_bare_numbers_and_says_so(database, tmp_path, monkeypatch):
    monkeypatch.setattr("fewest.export.sql.MOST_COLUMNS_IN_FULL", 1)
    cells = ["1.5", " -2E1", "+.5", "5.", "10-20", "1e", "1.2.3", "--1", ".", "e5", "-inf", None]
    with pytest.warns(fewest.FewestWarning, match="only bare numbers"):
        check(
            database,
            run("number", "ridge"),
            later()[:12].with_columns(dose=pl.Series(cells)),
            tmp_path,
        )


@pytest.mark.parametrize("model", ["logistic", "kernel"])
def test_bigquery_gets_one_statement_with_names_that_it_allows(model, tmp_path):
    X, y = two_of_five(120)
    result = quickly(X, np.where(y > 0, "I/II", "i.ii"), models=model)
    result.export(tmp_path / "a.sql", dialect="bigquery", table="my-project.sales.rows", id="key")
    [query] = sqlglot.parse((tmp_path / "a.sql").read_text(encoding="utf-8"), "bigquery")
    names = [name.lower() for name in query.named_selects]
    assert names == ["key", "prediction", "probability_i_ii", "probability_i_ii_"]


def test_what_cannot_be_exported_is_refused_with_what_would_work(tmp_path):
    own, ridge = quickly(*two_of_five(), models=Ridge()), run("number", "ridge")
    for result, name, options, words in (
        (own, "a.sql", {}, "fewest predict"),
        (ridge, "a.sql", {"dialect": "oracle"}, "Choose from 'sqlite', 'duckdb'"),
        (own, "a.onnx", {}, "fewest predict"),
        (ridge, "a.pmml", {}, r"\.sql or \.onnx"),
        (ridge, "a.onnx", {"table": "t"}, r"for \.sql"),
        (ridge, "a.sql", {"dialect": "postgress"}, "Did you mean 'postgres"),
        (ridge, "a.sql", {"table": ""}, "Give a name"),
    ):
        with pytest.raises(fewest.InputError, match=words):
            result.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
