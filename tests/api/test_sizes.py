"""Every size has its own model and estimate."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import fewest
from fewest.record.curve import size_lines
from tests.storage.make_saved_runs import SAVED_RUNS

X = np.random.default_rng(0).normal(size=(2200, 8))
Y = X[:, :4] @ [4.0, 2.0, 1.0, 0.5] + 0.2 * np.random.default_rng(1).normal(size=2200)


def run(**options):
    return fewest.select(X[:200], Y[:200], **{"models": "ridge", "effort": "quick"} | options)


@pytest.fixture(scope="module")
def result():
    return run()


def test_each_size_has_the_best_columns_and_an_estimate_that_holds(result):
    assert result.sizes == [1, 2, 3, 4, 5, 8]
    for size in (1, 2, 3):
        own = result.at(size)
        assert sorted(own.features) == [f"x{column}" for column in range(size)]
        assert own.estimate.low < own.evaluate(X[200:], Y[200:]).value < own.estimate.high
    assert result.at(7).features == result.at(5).features
    assert result.at(1).at(2).features == result.at(2).features


def test_a_cap_just_above_a_usual_size_does_not_hide_it():
    assert run(max_features=6, assess="none").sizes == [1, 2, 3, 4, 5, 6]


def test_the_frame_the_document_and_the_text_agree(result):
    frame, listed = result.size_frame(), result.to_dict()["sizes"]
    assert frame["value"].to_list() == [each["estimate"]["value"] for each in listed]
    assert frame["difference"].to_numpy() == pytest.approx(frame["value"] - result.estimate.value)
    assert (
        listed[0]["against_chosen"]["verdict"] == "worse"
        and ", worse" in size_lines(result.record)[1]
    )


@pytest.mark.parametrize("models", ["ridge", LinearRegression()])
def test_a_saved_run_keeps_every_size(models, tmp_path):
    made = run(models=models, sizes=[1, 3], assess="holdout", out=tmp_path / "run")
    loaded = fewest.load(tmp_path / "run")
    for size in (1, 3):
        assert np.array_equal(loaded.at(size).predict(X), made.at(size).predict(X))
        assert loaded.at(size).estimate == made.at(size).estimate
    loaded.at(1).report(tmp_path / "one.html")
    assert "Against chosen" in (tmp_path / "one.html").read_text()


def test_sizes_keep_the_constraints():
    found = run(keep="x7", costs=np.arange(8.0, 0, -1), budget=16, assess="none").size_frame()
    assert all("x7" in names for names in found["features"]) and found["cost"].max() <= 16
    with pytest.raises(fewest.InputError, match="2 or more"):
        run(keep=["x6", "x7"], sizes=[1])


def test_a_run_of_format_1_has_its_one_size():
    old = fewest.load(SAVED_RUNS / "version-1/ridge")
    assert old.sizes == [len(old.features)] and old.at(100).features == old.features
    assert len(old.size_frame()) == 1
    with pytest.raises(fewest.InputError, match="--sizes 1"):
        old.at(1)
