import numpy as np
import pytest

from fewest import InputError
from fewest.core.constraints import build_constraints

NAMES = ["age", "gyro_x", "heat", "gyro_y", "id"]
COSTS = {"age": 1, "gyro": 5, "heat": 2}


def test_bundles_costs_and_kept_columns_shape_the_space():
    constraints = build_constraints(
        NAMES, keep="age", drop="id", bundles={"gyro": "gyro_*"}, costs=COSTS, budget=4
    )
    assert [constraints.name(unit) for unit in range(3)] == ["age", "gyro", "heat"]
    assert constraints.units.columns([1]).tolist() == [1, 3]
    assert constraints.space.addable((0,)).tolist() == [2]
    assert constraints.space.follow(np.array([1, 2, 0])).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"keep": "agee"}, "Did you mean 'age'"),
        ({"keep": "age", "drop": "age"}, "both kept and dropped"),
        ({"keep": ["age", "id"], "max_features": 1}, "Raise it to 2"),
        ({"keep": "age", "costs": [3, 1, 1, 1, 1], "budget": 2}, "Raise the budget to 3"),
        ({"costs": {"age": 1}}, "No cost is given for 'gyro_x'"),
        ({"budget": 1}, "needs costs"),
        ({"costs": [1] * 5, "budget": -1}, "budget is -1"),
        ({"costs": 3}, "costs is 3"),
        ({"keep": [False, False, True, False, False]}, "flatnonzero"),
        ({"keep": [[1, 2]]}, "name, position or pattern"),
        ({"drop": slice(2)}, "name, position or pattern"),
        ({"bundles": {"a": [0, 1], "b": [1, 2]}}, "Put it in one"),
    ],
)
def test_impossible_requests_say_what_would_work(request_, message):
    with pytest.raises(InputError, match=message):
        build_constraints(NAMES, **request_)


@pytest.mark.parametrize("order", [1, -1])
def test_the_narrowest_pattern_sets_the_cost(order):
    costs = dict([("gyro_y", 9), ("gyro_*", 5), ("*", 1)][::order])
    assert build_constraints(NAMES, costs=costs).space.costs.tolist() == [1, 5, 1, 9, 1]
