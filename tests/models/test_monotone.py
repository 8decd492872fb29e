"""Fits that obey directions, as a property on random rows and against slow references."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fewest import InputError
from fewest.data import Dataset
from fewest.models.base import Training
from fewest.models.custom import Custom
from fewest.models.linear import Ridge
from fewest.models.logistic import Logistic
from fewest.models.preparation import learn_preparation
from fewest.models.proportional import Cox, Poisson
from fewest.models.scorecard import Scorecard
from fewest.models.trees import Boosting, Forest, Tree
from fewest.tables.values.ordering import level_ranks
from fewest.tables.values.types import ColumnType
from fewest.targets import Classes, Numbers, Survival
from fewest.targets.counts import Counts

RANKS = np.array([3, 0, 4, 1, 2])
DIRECTIONS = {0: 1, 1: -1, 2: 1, 3: -1}


def random_rows(random, count):
    X = random.normal(size=(count, 6))
    X[:, 1] = np.exp(X[:, 1])
    X[:, 2], X[:, 3] = random.integers(5, size=count), random.integers(19000, 20000, count)
    X[random.random(X.shape) < 0.05] = np.nan
    return X


def defiant_data(task, count=400):
    """A wave, a column that runs the wrong way, a category with a dip, and a date with seasons."""
    random = np.random.default_rng(0)
    X = random_rows(random, count)
    Z = np.nan_to_num(X)
    place = RANKS[Z[:, 2].astype(int)]
    signal = Z[:, 0] + np.sin(4 * Z[:, 0]) + np.log1p(Z[:, 1]) + (place / 2 - 2 * (place == 3))
    signal += np.sin(2 * np.pi * Z[:, 3] / 365.25) + Z[:, 4] * (1 - Z[:, 0]) - 1
    response = {
        "classes": Classes((signal > random.logistic(size=count)).astype(np.intp), np.arange(2)),
        "numbers": Numbers(signal + random.normal(size=count)),
        "survival": Survival.of(random.exponential(np.exp(-signal)), random.random(count) < 0.8),
        "counts": Counts.of(random.poisson(np.exp(signal / 2))),
    }[task]
    kinds = {2: "category", 3: "date"}
    return Dataset(
        X, "abcdef", response, kinds=kinds, directions=DIRECTIONS, level_ranks={2: RANKS}
    )


def fitted(family, data, style):
    preparation = learn_preparation(data, np.arange(data.X.shape[1]), style)
    design, weights = preparation.apply(data.X), np.ones(data.n_rows)
    training = Training(design, data.response, weights, directions=preparation.directions)
    model = family.fit(training, family.settings)
    return lambda X: model.outputs(preparation.apply(X))


def worst_move(outputs):
    """The furthest that any output moves the wrong way when one column of a row is raised."""
    random, moves = np.random.default_rng(1), []
    for column, direction in DIRECTIONS.items():
        low, other = random_rows(random, 1500), random_rows(random, 1500)
        pair = np.sort([low[:, column], other[:, column]], axis=0)
        low, pair = low[~np.isnan(pair[1])], pair[:, ~np.isnan(pair[1])]
        pair = np.argsort(RANKS)[pair.astype(int)] if column == 2 else pair
        high = low.copy()
        low[:, column], high[:, column] = pair
        moves.append((direction * (outputs(high) - outputs(low))).min())
    return min(moves)


def lightgbm(data):
    from lightgbm import LGBMRegressor

    return Custom(LGBMRegressor(n_estimators=20, n_jobs=1), None, data)


def xgboost(data):
    from xgboost import XGBClassifier

    return Custom(XGBClassifier(n_estimators=20, n_jobs=1), None, data)


TASKS = ("classes", "numbers", "survival", "counts")


@pytest.mark.parametrize(
    ("make", "task", "style"),
    [
        (lambda _: Ridge(), "numbers", "root"),
        (lambda _: Ridge(), "classes", "standard"),
        (lambda _: Logistic(), "classes", "root"),
        (lambda _: Cox(), "survival", "clipped"),
        (lambda _: Poisson(), "counts", "standard"),
        (lambda _: Tree(), "classes", "raw"),
        (lambda _: Forest(10), "numbers", "raw"),
        *[(lambda _: Boosting(4, 40), task, "raw") for task in TASKS],
        *[(lambda _: Scorecard(), task, "binned") for task in TASKS],
        (lambda d: Custom(HistGradientBoostingClassifier(max_iter=20), None, d), "classes", "raw"),
        (lambda d: Custom(RandomForestRegressor(10), None, d), "numbers", "standard"),
        (lightgbm, "numbers", "standard"),
        (xgboost, "classes", "standard"),
    ],
)
def test_raising_a_column_never_moves_an_output_the_wrong_way(make, task, style):
    data = defiant_data(task)
    family = make(data)
    outputs = fitted(family, data, style)
    assert family.obeys_directions and worst_move(outputs) >= -1e-12
    assert np.corrcoef(outputs(data.X)[-1, :, 0], data.response.responses[:, 0])[0, 1] > 0.3
    assert worst_move(fitted(family, replace(data, directions={}), style)) < -0.01


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_signed_ridge_is_bounded_least_squares(shape, form):
    random = np.random.default_rng(0)
    X, signs = random.normal(1, size=shape), random.integers(-1, 2, shape[1])
    y = 1e4 * (X @ random.normal(size=shape[1]))
    training = Training(form(X), Numbers(y), np.ones(len(y)), directions=signs)
    found = Ridge().fit(training, [{"penalty": 0.1}]).coefficients[0, :, 0]
    centred = X - X.mean(axis=0)
    shift = 0.1 * np.square(centred).sum() / min(shape)
    expected = optimize.lsq_linear(
        np.vstack([centred, np.sqrt(shift) * np.eye(shape[1])]),
        np.append(y - y.mean(), np.zeros(shape[1])),
        (np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
        method="bvls",
    ).x
    assert (expected == 0).any()
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


def test_directions_that_hold_anyway_cost_boosting_little():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 3))
    y = np.tanh(2 * X[:, 0]) - X[:, 1] + X[:, 2] ** 2 + 0.5 * random.normal(size=2000)
    data = Dataset(X[:500], "abc", Numbers(y[:500]))
    free, held = (
        np.square(fitted(Boosting(3, 100), own, "raw")(X[500:])[-1, :, 0] - y[500:]).mean()
        for own in (data, replace(data, directions={0: 1, 1: -1}))
    )
    assert held < 1.1 * free


@pytest.mark.parametrize(
    "estimator", [SVC(), make_pipeline(StandardScaler(), HistGradientBoostingClassifier())]
)
def test_an_estimator_that_cannot_obey_is_refused(estimator):
    with pytest.raises(InputError, match="cannot be held to --monotone"):
        Custom(estimator, None, defiant_data("classes"))


@pytest.mark.parametrize(
    "levels",
    [
        ["A1", "A2", "A10", "B1", "G5"],
        ["grade A", "grade B", "grade C"],
        ["Stage I", "Stage II", "Stage IIb", "Stage III", "Stage IV"],
        ["T1", "T2", "T2a", "T2b", "T3"],
        ["under 18", "18-24", "25-64", "65+"],
        ["< $900", "$900 to $1,999", "$2,000 to $9,999", "$10,000 or more"],
        ["0", "1", "2", "3+"],
        ["-2", "-1", "0", "1.5", "10"],
        ["Low", "Medium", "High"],
        ["36 months", "120 months"],
    ],
)
def test_the_natural_order_of_levels(levels):
    stored = tuple(sorted(levels))
    assert [stored[at] for at in np.argsort(level_ranks(ColumnType("category", stored)))] == levels


@pytest.mark.parametrize(
    "levels",
    [["north", "south"], ["AAA", "AA", "B"], ["10k", "1M"], ["A+", "A", "B"], ["1", "2", "other"]],
)
def test_levels_without_a_sure_order_get_none(levels):
    assert level_ranks(ColumnType("category", tuple(levels))) is None
