import datetime as dt

import numpy as np
import polars as pl
import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, encode_features
from fewest.tables.values.dates import parse_dates
from fewest.tables.values.numbers import parse_numbers


@pytest.mark.parametrize(
    ("cell", "decimal", "expected"),
    [
        ("-$1,200.50", ".", -1200.5),
        ("$(1,200)", ".", -1200),
        ("12,34,567.5", ".", 1234567.5),
        ("CHF 1'234.5", ".", 1234.5),
        ("1 234,5 €", ",", 1234.5),
        ("1.234,5-", ",", -1234.5),
        ("\N{MINUS SIGN}2,5E-2", ",", -0.025),
        ("12.5 %", ".", 0.125),
        ("\N{FULLWIDTH DIGIT SEVEN}", ".", 7),
        ("1,5", ".", None),
        ("13 15", ".", None),
        ("1.2.3", ",", None),
        ("5 kg", ".", None),
    ],
)
def test_numbers(cell, decimal, expected):
    assert parse_numbers(pl.Series([cell]), decimal)[0] == expected


@pytest.mark.parametrize(
    ("spelling", "order"),
    [
        ("%Y-%m-%dT%H:%M:%S", "mdy"),
        ("%Y/%m/%d %H:%M:%S.000Z", "dmy"),
        ("%d.%m.%Y %H:%M:%S", "dmy"),
        ("%m/%d/%y %I:%M:%S %p", "mdy"),
        ("%a, %d %b %Y %H:%M:%S GMT", "mdy"),
        ("%B %d, %Y, %H:%M:%S", "dmy"),
        ("%y-%m-%d %H:%M:%S", "ymd"),
    ],
)
def test_dates_agree_with_the_standard_library(spelling, order):
    seconds = np.random.default_rng(0).integers(0, 2 * 10**9, 200)
    moments = [dt.datetime(1970, 1, 1) + dt.timedelta(seconds=int(second)) for second in seconds]
    days = parse_dates(pl.Series([moment.strftime(spelling) for moment in moments]), order)
    np.testing.assert_allclose(days.to_numpy(), seconds / 86_400, rtol=1e-14)


def test_time_zones_and_what_is_no_date():
    cells = pl.Series(["1970-01-02T06:00+06:00", "1.2.10", "2023-02-30", "12-15"])
    assert parse_dates(cells, "dmy").to_list() == [1, None, None, None]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1.5", " ", "NA", "-", "2"], None, [1.5, np.nan, np.nan, np.nan, 2]),
        (["EU", "NA", "", "?", "None"], "category", [0, 1, np.nan, np.nan, 2]),
        (["North", " north", "South", "North"], "category", [0, 0, 1, 0]),
        (["Yes", "n", "TRUE", "NA", "0"], None, [1, 0, 1, np.nan, 0]),
        (["F", "M", "F"], "category", [0, 1, 0]),
        (["0", "1", "2"] * 4 + ["3+"], "category", [0, 1, 2] * 4 + [3]),
        (["1970-01-03", "n/a"], "date", [2, np.nan]),
        ([dt.timedelta(hours=36), None], None, [1.5, np.nan]),
        ([None, None], "category", [np.nan, np.nan]),
    ],
)
def test_the_type_of_a_column(cells, kind, expected):
    matrix, schema = encode_features({"column": cells})
    assert schema.kinds.get(0) == kind
    np.testing.assert_array_equal(matrix[:, 0], expected)


@pytest.mark.parametrize(
    "options",
    [{"format": "cvs"}, {"delimiter": ";;"}, {"encoding": "utf-9"}, {"types": {"a": "text"}}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        ReadOptions(**options)
