"""Small tables, and the short ways in which the tests look at them."""

import datetime as dt

import numpy as np
import polars as pl

from fewest.core.arrays import dense
from fewest.tables import ReadOptions, build_study, read_table


def customers(n_rows=40):
    generator = np.random.default_rng(1)
    days = generator.integers(0, 500, n_rows).tolist()
    return pl.DataFrame(
        {
            "age": generator.integers(18, 80, n_rows),
            "income": generator.uniform(500, 90_000, n_rows).round(2),
            "city": generator.choice(["Zürich", "São Paulo", "New York"], n_rows),
            "member": generator.random(n_rows) < 0.5,
            "joined": [dt.date(2023, 1, 1) + dt.timedelta(day) for day in days],
            "churn": generator.choice(["yes", "no"], n_rows),
        }
    )


def save(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def study_of(source, options=None, **wishes):
    return build_study(read_table(source, ReadOptions(**options or {})), **wishes)


def values_of(table):
    return dense(table.numbers(np.arange(len(table.names)), {})).tolist()


def codes_of(notices):
    return [notice.code for notice in notices]


def columns_of(notices, code):
    return [name for notice in notices if notice.code == code for name in notice.columns]


def assert_same_data(study, expected):
    assert [name.lower() for name in study.dataset.names] == list(expected.dataset.names)
    assert study.dataset.kinds == expected.dataset.kinds
    np.testing.assert_allclose(dense(study.dataset.X), dense(expected.dataset.X), rtol=1e-14)
    np.testing.assert_array_equal(study.dataset.target, expected.dataset.target)
