import numpy as np
import pytest

from fewest import InputError
from fewest.assessment.schemes import METHODS, draw_scheme
from fewest.core.folds import ignored_by
from fewest.core.rows import Rows
from tests.builders import dataset_of


def scheme(method="auto", n_rows=100, every=2, rows=None, seed=0, **options):
    target = (np.arange(n_rows) % every == 0).astype(int)
    data = dataset_of(target[:, None], ["x"], target, np.arange(2), rows)
    return draw_scheme(method, data, seed=seed, **options)


def test_auto_spends_fewer_fits_on_more_rows():
    assert [len(scheme(n_rows=n)) for n in (100, 500, 5_000, 50_000)] == [30, 10, 5, 1]
    assert [len(scheme(n_rows=n, effort="quick")) for n in (100, 500, 10_000)] == [10, 5, 1]
    assert len(scheme("nested", n_rows=50_000)) == 5


def test_a_rare_class_or_few_groups_make_many_rows_count_as_few():
    assert len(scheme(n_rows=50_000, every=1_000)) == 30
    assert len(scheme(n_rows=50_000, rows=Rows(groups=np.arange(50_000) // 2_000))) == 30


def test_each_repeat_tests_each_row_once_and_differently():
    drawn = scheme()
    tests = np.array(drawn.folds.held_out).reshape(3, 100)
    assert (np.sort(tests) == np.arange(100)).all()
    assert len(np.unique(tests, axis=0)) == 3
    assert drawn.repeats == (0,) * 10 + (1,) * 10 + (2,) * 10
    assert (scheme().folds.held_out == drawn.folds.held_out).all()
    assert (scheme(seed=1).folds.held_out != drawn.folds.held_out).any()


@pytest.mark.parametrize("method", METHODS)
def test_groups_stay_whole(method):
    rows = Rows(groups=np.arange(100) // 4)
    assert ignored_by(scheme(method, rows=rows).folds, rows) == []
    assert ignored_by(scheme(method).folds, rows) == ["groups"]


@pytest.mark.parametrize("method", METHODS)
def test_training_precedes_testing_or_the_method_is_refused(method):
    rows = Rows(time=np.random.default_rng(0).integers(30, size=100))
    if method in ("loo", "bootstrap", ".632", ".632+"):
        with pytest.raises(InputError, match="future"):
            scheme(method, rows=rows)
    else:
        assert ignored_by(scheme(method, rows=rows).folds, rows) == []


def test_a_small_class_gives_fewer_folds_and_says_so():
    drawn = scheme(every=25)
    assert len(drawn) == 12
    assert [notice.code for notice in drawn.notices] == ["fewer-folds"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "nestd"}, "Did you mean 'nested'"),
        ({"effort": "lazy"}, "effort"),
        ({"every": 100}, "only one row"),
        ({"every": 1}, "only one class"),
        ({"rows": Rows(groups=np.zeros(100, dtype=int))}, "one group"),
        ({"rows": Rows(groups=np.arange(100) % 2)}, "only one group"),
        ({"repeats": 0}, "repeats"),
        ({"cv": 1}, "at least 2 folds"),
        ({"test_size": 1.5}, "between 0 and 1"),
        ({"method": "loo", "test_size": 0.2}, "no use for test_size"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        scheme(**options)
