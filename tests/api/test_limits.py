"""Limits on time and evaluations. The clock is one that only fitting moves."""

import time

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from fewest.auto import predictor
from tests.api.samples import codes, quickly, two_of_five


class Clock:
    def __init__(self):
        self.now = 2e9

    def __call__(self):
        return self.now


CLOCK = Clock()


class MinutePerFit(LinearRegression):
    def fit(self, X, y):
        CLOCK.now += 60
        return super().fit(X, y)


@pytest.fixture(autouse=True)
def _stopped_clock(monkeypatch):
    for name in ("time.time", "time.monotonic", "fewest.wrapper.driver.monotonic"):
        monkeypatch.setattr(name, CLOCK)


def timed(**options):
    started = time.time()
    result = quickly(*two_of_five(), **{"models": MinutePerFit(), "assess": "nested"} | options)
    return result, time.time() - started


@pytest.fixture
def unlimited():
    return timed()


def test_a_limit_that_is_not_reached_changes_nothing(unlimited):
    whole, needed = unlimited
    assert timed(time_limit=2 * needed)[0].to_dict() == whole.to_dict()


def test_a_limit_in_the_assessment_keeps_the_model_and_uses_whole_folds(unlimited):
    whole, needed = unlimited
    result, taken = timed(time_limit=needed / 2, callback=lambda progress: None)
    assert taken <= needed / 2 + 4 * 60
    assert (result.features, result.selection_score) == (whole.features, whole.selection_score)
    assert result.cut_short and "assessment-cut-short" in codes(result)
    assert " of the 10 folds" in result.record.evidence.description


@pytest.mark.parametrize("assess", ["nested", "bbc"])
@pytest.mark.parametrize("search", [None, "floating", "backward", "genetic"])
@pytest.mark.parametrize("minutes", [0.1, 5])
def test_a_limit_in_the_search_gives_a_model_and_withholds_the_estimate(minutes, search, assess):
    result, taken = timed(time_limit=60 * minutes, search=search, assess=assess)
    assert taken <= 60 * (minutes + 15)
    assert {"x3", "x4"} <= set(result.features) and result.estimate is None
    assert result.cut_short and {"cut-short", "estimate-withheld"} <= set(codes(result))


@pytest.mark.parametrize("tune", ["before", "joint", "after"])
@pytest.mark.parametrize("minutes", [4, 7, 10, 13])
def test_slow_fits_keep_the_limit_where_one_fold_is_enough(minutes, tune):
    X = np.random.default_rng(0).normal(size=(1000, 30))
    y, started = X[:, 0] + X[:, 1], time.time()
    options = {"models": MinutePerFit(), "effort": "normal", "tune": tune}
    result = quickly(X, y, time_limit=60 * minutes, **options)
    assert time.time() - started <= 60 * (minutes + 1)
    assert result.cut_short and result.predict(X) == pytest.approx(y)


@pytest.fixture
def slow_final_fits(monkeypatch):
    fit_model = predictor.fit_model

    def a_minute_for_the_compared_size(family, *rest):
        CLOCK.now += 60 * getattr(family, "rounds", 45) / 45
        return fit_model(family, *rest)

    monkeypatch.setattr(predictor, "fit_model", a_minute_for_the_compared_size)


@pytest.mark.parametrize("minutes", [2, 5, 8, 11, 100])
@pytest.mark.parametrize("model", ["boosting", "ridge"])
def test_the_final_fits_keep_the_limit(minutes, model, slow_final_fits):
    options = {"models": model, "assess": "none", "sizes": [1, 2, 3, 4]}
    whole, needed = timed(**options)
    result, taken = timed(time_limit=60 * minutes, **options)
    assert taken <= 60 * minutes and result.features == whole.features
    assert result.cut_short == ("cut-short" in codes(result)) == (needed > 60 * minutes)
    assert (result.to_dict() == whole.to_dict()) != result.cut_short


@pytest.mark.parametrize("minutes", range(26, 31))
def test_a_fold_without_time_for_all_its_models_does_not_count(minutes, slow_final_fits):
    result, taken = timed(models="ridge", sizes=[1, 2, 3, 4], time_limit=60 * minutes)
    assert taken <= 60 * minutes and "assessment-cut-short" in codes(result)
    assert all(result.at(size).estimate is not None for size in (1, 2, 3, 4))


def test_the_best_so_far_is_the_best_that_was_tried():
    X = np.random.default_rng(0).normal(size=(90, 8))
    result = quickly(X, X.sum(axis=1), models=MinutePerFit(), time_limit="4m")
    assert result.cut_short and len(result.features) == 8
    assert "estimate-withheld" not in codes(result)


def test_work_that_a_limit_hurried_is_not_resumed(unlimited, tmp_path):
    def interrupt(progress):
        if progress.done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        timed(time_limit="2m", out=tmp_path, callback=interrupt)
    assert timed(out=tmp_path, resume=True)[0].to_dict() == unlimited[0].to_dict()


def test_a_limit_on_evaluations_binds_every_fold_so_the_estimate_stands(unlimited):
    result, taken = timed(max_evaluations=1)
    assert result.cut_short and "cut-short" in codes(result) and taken < unlimited[1] / 2
    assert len(result.features) == 3
    assert sum(result.record.evidence.frequencies.values()) == pytest.approx(3)
