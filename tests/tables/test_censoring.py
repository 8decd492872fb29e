"""A cell at a limit without a number learns its value from a fold's training rows alone."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor

import fewest
from fewest.core.arrays import dense
from fewest.tables import build_study, read_table

VALUES = np.random.default_rng(0).lognormal(size=(80, 3)).round(3)
VALUES[[70, 75], 1] = 0.001, 47.3
Y = np.random.default_rng(1).normal(size=80)
Y[4] = np.nan
LOW, HIGH = [2, 20, 65], [9, 66]


def table_with(low, high):
    cells = VALUES.astype(object if isinstance(low, str) else float)
    cells[LOW, 1], cells[HIGH, 1] = low, high
    if isinstance(low, str):
        return {name: list(map(str, own)) for name, own in zip("abc", cells.T, strict=True)}
    return cells


FORMS = {
    "named": table_with("<LOD", "> ULOQ"),
    "infinite": table_with(-np.inf, np.inf),
    "infinite text": table_with("-inf", "inf"),
    "sparse": sparse.csr_array(table_with(-np.inf, np.inf)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_split_is_read_as_a_training_file_and_a_later_file_would_be(form):
    study = build_study(read_table(FORMS[form]), target=Y)
    train, test = np.split(np.arange(79), [60])
    expected = VALUES.copy()
    measured = np.delete(VALUES[:61, 1], [2, 20, 9, 4])
    expected[LOW, 1], expected[HIGH, 1] = measured.min(), measured.max()
    training = study.dataset.training(train)
    found = np.vstack([dense(training.X), dense(study.dataset.held_out(test, training))])
    np.testing.assert_array_equal(found, expected[study.labelled])
    assert dense(study.dataset.X)[2, 1] == 0.001


def test_no_outer_fold_is_fitted_on_a_value_of_its_held_out_rows():
    lowest = []

    class Spy(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            lowest.append(X[:, 1].min())
            return super().fit(X, y)

    dataset = build_study(read_table(FORMS["named"]), target=Y).dataset
    fewest.assess(Spy(), dataset, None, cv=[np.split(np.arange(79), [60])])
    assert lowest and min(lowest) > 0.001
