import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

from fewest.core.arrays import dense
from fewest.engines.steps import FoldViews, steps_obstacle
from tests.engines.contract import make_problem

SCALERS = [
    [StandardScaler()],
    [StandardScaler(with_mean=False)],
    [StandardScaler(with_std=False, copy=False)],
    [MinMaxScaler((-1, 2), copy=False), RobustScaler()],
    [MaxAbsScaler()],
]


def through_real_steps(steps, problem, fold):
    pipeline = clone(make_pipeline(*steps)).fit(problem.X[problem.folds.train(fold)])
    return dense(pipeline.transform(problem.X.copy()))


@pytest.mark.parametrize("steps", SCALERS, ids=str)
@pytest.mark.parametrize("table", ["constant", "scaled", "shifted"])
def test_scalers_match_the_real_steps(table, steps):
    problem = make_problem(table, splitter="bootstrap")
    before, views = problem.X.copy(), FoldViews(problem, problem.X, steps)
    assert views.is_affine
    for fold in range(len(problem.folds)):
        expected, (shift, scale) = through_real_steps(steps, problem, fold), views.affine(fold)
        np.testing.assert_allclose(views.matrix(fold), expected, rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose((problem.X - shift) / scale, expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_array_equal(problem.X, before)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent", "constant"])
@pytest.mark.parametrize("order", [1, -1])
def test_imputers_match_the_real_steps(order, strategy, is_sparse):
    problem = make_problem("missing", is_sparse=is_sparse)
    steps = [SimpleImputer(strategy=strategy), StandardScaler(with_mean=not is_sparse)][::order]
    views = FoldViews(problem, problem.X, steps)
    assert not views.is_affine
    assert not views.doubtful.any()
    assert sparse.issparse(views.matrix(1)) == is_sparse
    expected = through_real_steps(steps, problem, 1)
    np.testing.assert_allclose(dense(views.matrix(1)), expected, atol=1e-12)


def test_an_imputer_with_nothing_to_fill_is_skipped():
    problem = make_problem()
    assert FoldViews(problem, problem.X, [SimpleImputer()]).is_shared


@pytest.mark.parametrize(
    ("steps", "doubtful"),
    [
        ([SimpleImputer()], [5, 6, 7]),
        ([StandardScaler()], range(8)),
        ([Binarizer(), SimpleImputer()], range(8)),
    ],
    ids=str,
)
def test_columns_that_would_not_reach_the_model_are_doubtful(steps, doubtful):
    problem = make_problem("empty")
    problem.X[3, 7] = np.inf
    views = FoldViews(problem, problem.X, steps)
    assert np.flatnonzero(views.doubtful).tolist() == list(doubtful)
    assert np.isfinite(views.matrix(0)).all()


@pytest.mark.parametrize(
    "step",
    [
        PCA(),
        Normalizer(),
        SimpleImputer(add_indicator=True),
        SimpleImputer(missing_values=0),
        MinMaxScaler((1, 0)),
    ],
    ids=str,
)
def test_other_steps_are_obstacles(step):
    assert type(step).__name__ in steps_obstacle([step], np.ones((3, 2)))


def test_centring_sparse_data_is_an_obstacle():
    assert steps_obstacle([StandardScaler()], np.eye(2)) is None
    assert "refuses" in steps_obstacle([StandardScaler()], sparse.csc_array(np.eye(2)))
