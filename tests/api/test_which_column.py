"""Which column, and which row, a user means."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import fewest

FAST = {"models": "ridge", "assess": "none", "effort": "quick"}


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(90, 4)), columns=list("abcd"))
    return frame.assign(y=2 * frame.a + frame.b + 0.1 * random.normal(size=90))


@pytest.mark.parametrize("position", [0, "0", "first"])
def test_a_position_is_dropped(table, position):
    found = fewest.select(table, "4", drop=[position], **FAST)
    assert "a" not in found.features and "b" in found.features


def test_a_whole_number_label_is_a_name_before_it_is_a_position(table):
    numbered = table[["y", "b", "a", "c"]].set_axis([1, 2, 3, 4], axis=1)
    assert "3" not in fewest.select(numbered, 1, drop=[3], **FAST).features
    assert fewest.select(numbered, 1, keep=[4], max_features=1, **FAST).features == ["4"]
    costs = {2: 1, 3: 9, 4: 1}
    assert "3" not in fewest.select(numbered, 1, costs=costs, budget=2, **FAST).features


def test_a_column_never_stands_in_for_another_of_a_like_name(table):
    alike = table.rename(columns={"a": "T", "b": "t"})
    result = fewest.select(alike, "y", **FAST)
    with pytest.raises(fewest.InputError, match="'t'"):
        result.predict(alike.drop(columns="t"))


def test_a_target_taken_from_the_frame_is_no_candidate(table):
    numbered = table.set_axis(range(5), axis=1)
    assert fewest.select(numbered, numbered[4], **FAST).features == ["0", "1"]
    assert fewest.select(table, table[["y"]], **FAST).features == ["a", "b"]


def test_a_selector_matches_whole_number_labels_by_name(table):
    X = table.drop(columns="y").set_axis([3, 2, 1, 0], axis=1)
    selector = fewest.RankingSelector("f", 2).fit(X, table.y)
    assert np.array_equal(selector.transform(X.iloc[:, ::-1]), X[[3, 2]])
    dropping = fewest.RankingSelector("f", 1, drop=[3]).fit(X, table.y)
    assert dropping.get_support(indices=True).tolist() == [1]


def test_a_target_in_another_order_is_spoken_of(table):
    X, y = table.drop(columns="y"), table.y.sample(frac=1, random_state=0)
    assert "index-differs" in [each.code for each in fewest.select(X, y, **FAST).warnings]
    assert fewest.assess(Ridge(), X, y, cv=3, repeats=1).notices[0].code == "index-differs"
    with pytest.warns(fewest.FewestWarning, match="index"):
        fewest.RankingSelector("f", 1).fit(X, y)
