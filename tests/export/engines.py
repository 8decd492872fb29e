"""Real databases and a real ONNX runtime. `.ci/with-databases` starts the two servers."""

import os
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import duckdb
import numpy as np
import onnx
import onnxruntime
import pg8000.native
import polars as pl
import pymysql
import pytest

_TYPES = {
    pl.String: ("text", "text"),
    pl.Float64: ("float8", "double"),
    pl.Float32: ("real", "float"),
    pl.Boolean: ("boolean", "boolean"),
    pl.Date: ("date", "date"),
    pl.Datetime: ("timestamp", "datetime(6)"),
    pl.Duration: ("interval", "time(6)"),
    pl.Time: ("time", "time(6)"),
    pl.Decimal: ("numeric(12, 3)", "decimal(12, 3)"),
}


def _quoted(name, mark='"'):
    return mark + name.replace(mark, 2 * mark) + mark


def _definition(data, table, mark='"'):
    types = (_TYPES.get(dtype.base_type(), ["bigint"] * 2)[mark == "`"] for dtype in data.dtypes)
    columns = (
        f"{_quoted(name, mark)} {kind}" for name, kind in zip(data.columns, types, strict=True)
    )
    return f"CREATE TEMPORARY TABLE {_quoted(table, mark)} ({', '.join(columns)})"


def _port(server):
    if not (port := os.environ.get(f"FEWEST_{server}_PORT")):
        pytest.skip("needs a server: run the tests under .ci/with-databases")
    return int(port)


def in_duckdb(query, data, table="data"):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("rows", data.to_arrow())
        database.execute(f"CREATE TABLE {_quoted(table)} AS FROM rows")
        return database.execute(query).fetchall()


def in_sqlite(query, data, table="data"):
    data = data.with_columns(
        pl.selectors.duration().dt.total_microseconds() / 86_400e6,
        (pl.selectors.temporal() - pl.selectors.duration()).cast(pl.String),
        pl.selectors.decimal().cast(pl.Float64),
    )
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {_quoted(table)} ({', '.join(map(_quoted, data.columns))})")
        places = ", ".join("?" * data.width)
        database.executemany(f"INSERT INTO {_quoted(table)} VALUES ({places})", data.rows())
        return database.execute(query).fetchall()


def in_postgres(query, data, table="data"):
    port = _port("POSTGRES")
    with pg8000.native.Connection("fewest", "127.0.0.1", "postgres", port) as database:
        database.run(_definition(data, table))
        data = data.with_columns(
            pl.selectors.duration().dt.total_microseconds().cast(pl.String) + " microseconds"
        )
        lines = [data.write_csv(include_header=False)]
        database.run(f"COPY {_quoted(table)} FROM STDIN (FORMAT csv)", stream=lines)
        return database.run(query)


def in_mysql(query, data, table="data"):
    port, schema = _port("MYSQL"), f"test_{uuid.uuid4().hex}"
    # It has no infinity and no NaN.
    floats = pl.selectors.float()
    data = data.with_columns(pl.when(floats.is_not_nan()).then(floats))
    infinite = [column.name for column in data.select(floats) if column.is_infinite().any()]
    data = data.with_columns(pl.col(infinite).cast(pl.String))
    with pymysql.connect(host="127.0.0.1", port=port, user="root") as database:
        cursor = database.cursor()
        cursor.execute(f"CREATE DATABASE {schema}")
        database.select_db(schema)
        cursor.execute(_definition(data, table, "`"))
        insert = f"INSERT INTO {_quoted(table, '`')} VALUES ({', '.join(['%s'] * data.width)})"
        cursor.executemany(insert, data.rows())
        cursor.execute(query)
        return cursor.fetchall()


def in_onnxruntime(path, data):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feed = {
        given.name: data[given.name].cast(pl.String).fill_null("").to_numpy()
        if given.type == "tensor(string)"
        else data[given.name].cast(pl.Float64, strict=False).to_numpy()
        for given in session.get_inputs()
    }
    said, *chances = session.run(None, feed)
    return list(zip(said.tolist(), *(chances[0].T if chances else ()), strict=True))


@dataclass(frozen=True)
class Engine:
    run: Callable
    dialect: str | None = None


DATABASES = {
    "duckdb": Engine(in_duckdb),
    "sqlite": Engine(in_sqlite),
    "postgres": Engine(in_postgres, "postgres"),
    "mysql": Engine(in_mysql, "mysql"),
}
ONNX = Engine(in_onnxruntime)


def assert_agrees(rows, result, data):
    said, *chances = zip(*rows, strict=True)
    if result.classes is None:
        assert said == pytest.approx(result.predict(data), abs=1e-7)
    else:
        assert list(said) == result.predict(data).tolist()
        assert np.transpose(chances) == pytest.approx(result.predict_proba(data), abs=1e-7)


def scored(engine, result, data, folder):
    if engine is ONNX:
        result.export(folder / "model.onnx")
        return engine.run(folder / "model.onnx", data)
    result.export(folder / "model.sql", dialect=engine.dialect)
    return engine.run((folder / "model.sql").read_text(encoding="utf-8"), data)


def check(engine, result, data, folder):
    assert_agrees(scored(engine, result, data, folder), result, data)
