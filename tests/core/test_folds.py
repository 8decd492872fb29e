import numpy as np
import pytest

from fewest import InputError
from fewest.core.folds import draw_folds, draw_hold_out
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
