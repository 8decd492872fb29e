import numpy as np
import pytest

from fewest import InputError
from fewest.core.folds import draw_folds, draw_hold_out, resolve_folds
from fewest.core.rows import Rows


def test_folds_are_a_stratified_partition():
    classes = np.repeat([0, 1], [80, 20])
    folds = draw_folds(100, 5, classes=classes)
    assert folds.is_partition
    assert [classes[test].sum() for test in folds.tests] == [4] * 5


def test_a_rare_class_gives_fewer_folds_with_a_notice():
    folds = draw_folds(40, 5, classes=np.repeat([0, 1], [36, 4]))
    assert len(folds) == 4
    assert folds.notices[0].code == "fewer-folds"


@pytest.mark.parametrize(
    "draw", [lambda **k: draw_folds(120, 4, **k), lambda **k: draw_hold_out(120, 0.3, **k)]
)
@pytest.mark.parametrize(("grouped", "timed"), [(True, False), (False, True), (True, True)])
def test_groups_stay_whole_and_training_precedes_testing(draw, grouped, timed):
    groups, time = np.arange(120) % 10, np.arange(120) // 10
    for train, test in draw(rows=Rows(groups if grouped else None, time if timed else None)):
        assert not (grouped and set(groups[train]) & set(groups[test]))
        assert not timed or time[train].max() < time[test].min()


def test_one_group_is_refused():
    with pytest.raises(InputError, match="one group"):
        draw_folds(10, 5, rows=Rows(groups=np.zeros(10, dtype=int)))


@pytest.mark.parametrize(
    "given", [{"groups": ["a", None]}, {"time": [1, np.nan]}, {"weights": [1, -1]}]
)
def test_bad_row_information_names_the_row(given):
    with pytest.raises(InputError, match="row 2"):
        Rows.checked(2, **given)


def given(cv):
    return resolve_folds(cv, np.zeros((6, 1)), np.zeros(6), None, Rows(), seed=0)


@pytest.mark.parametrize("test", [[4, 5], [-2, -1], slice(4, None), np.arange(6) > 3])
def test_given_rows_are_read_as_numpy_reads_them(test):
    folds = given([([0, 1, 2, 3], test)])
    assert (folds.held_out.tolist(), folds.trains, folds.notices) == ([4, 5], None, ())


@pytest.mark.parametrize(
    "cv", [[([0], [6])], [([0.5], [2])], [([True, False], [2])], [1, 2], [(1, 2)], [([0], [])], []]
)
def test_splits_that_do_not_fit_the_table_are_refused(cv):
    with pytest.raises(InputError, match="cv"):
        given(cv)


def test_splits_that_test_on_training_rows_get_a_notice():
    assert [notice.code for notice in given([([0, 1, 2], [2, 3])]).notices] == ["splits-overlap"]


def test_a_small_share_is_held_out_as_asked():
    folds = draw_hold_out(1000, 0.01)
    assert (len(folds.held_out), folds.notices) == (10, ())


def test_a_share_that_cannot_be_met_gets_a_notice():
    folds = draw_hold_out(1000, 0.1, classes=np.repeat([0, 1], [998, 2]))
    assert "500 of 1,000" in folds.notices[0].message


def test_times_as_text_are_ordered_as_dates_or_refused():
    assert Rows.checked(2, time=["2020-10-01", "2020-09-30T12:00"]).time.tolist() == [1, 0]
    for time in (["9/30/2020", "10/1/2020"], np.array(["Jan", "Feb"], dtype=object)):
        with pytest.raises(InputError, match="time is text"):
            Rows.checked(2, time=time)
