import numpy as np
import polars as pl
import pytest

from fewest import InputError
from tests.api.samples import quickly

COSTS = {"flat": 1, "gyro_*": 2, "heat": 9, "spare": 1, "other": 1}


@pytest.fixture(scope="module")
def sensors():
    """The target comes first and a constant second, so candidates and columns are out of step."""
    random = np.random.default_rng(0)
    names = ["gyro_x", "gyro_y", "heat", "spare", "other"]
    columns = dict(zip(names, random.normal(size=(5, 80)), strict=True))
    wear = 3 * columns["heat"] + 2 * columns["gyro_x"] + 0.1 * random.normal(size=80)
    return pl.DataFrame({"wear": wear, "flat": np.ones(80), **columns})


@pytest.mark.parametrize("how", [{}, {"search": "floating"}, {"assess": "bbc"}], ids=str)
@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        ({"max_features": 1}, {"heat"}),
        ({"max_features": 0}, set()),
        ({"keep": "spare", "max_features": 3}, {"spare", "heat", "gyro_x"}),
        ({"keep": [5], "max_features": 1}, {"spare"}),
        ({"drop": ["heat"], "max_features": 1}, {"gyro_x"}),
        ({"bundle": {"gyro": "gyro_*"}, "max_features": 2}, {"heat", "gyro_x", "gyro_y"}),
        ({"bundle": "g=gyro_*", "keep": "g", "max_features": 1}, {"gyro_x", "gyro_y"}),
        ({"bundle": ["g=gyro_*", "f=flat"], "drop": "g", "max_features": 1}, {"heat"}),
        ({"costs": COSTS, "budget": 2}, {"gyro_x"}),
        ({"costs": [0, 2, 2, 9, 1, 1], "budget": 2}, {"gyro_x"}),
        ({"bundle": "g=gyro_*", "costs": COSTS | {"g": 1}, "budget": 1}, {"gyro_x", "gyro_y"}),
        ({"costs": COSTS, "budget": 0.5}, set()),
    ],
)
def test_constraints_are_honoured(sensors, constraints, expected, how):
    assert set(quickly(sensors, "wear", **constraints, **how).features) == expected


def test_constraints_hold_in_every_outer_fold(sensors):
    result = quickly(sensors, "wear", keep="spare", costs=COSTS, budget=3, assess="nested")
    assert result.record.evidence.frequencies == {"spare": 1, "gyro_x": 1}
    assert result.curve_frame()["cost"].max() <= 3


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ({"keep": "haet"}, "Did you mean 'heat'"),
        ({"keep": "heat", "drop": "h*"}, "both kept and dropped"),
        ({"keep": "gyro_*", "max_features": 1}, "Raise it to 2"),
        ({"keep": "heat", "costs": COSTS, "budget": 5}, "Raise the budget to 9"),
        ({"budget": 5}, "needs costs"),
        ({"costs": {"heat": 1}}, "No cost is given"),
        ({"costs": [1, 2]}, "2 costs for 6 columns"),
        ({"bundle": "gyro_*"}, "NAME=COLUMNS"),
    ],
)
def test_impossible_constraints_are_refused(sensors, constraints, words):
    with pytest.raises(InputError, match=words):
        quickly(sensors, "wear", **constraints)
