"""Each built-in family against the scikit-learn model that defines it."""

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as ReferenceRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeRegressor

from fewest.models.average import stacking_weights
from fewest.models.base import Training
from fewest.models.kernel import KernelModel, KernelRidge
from fewest.models.linear import Discriminant, NaiveBayes, Polynomial, Ridge
from fewest.models.logistic import Logistic
from fewest.models.neighbours import Neighbours
from fewest.models.similarity_kernels import cells_of
from fewest.models.trees import Binned, Boosting, Forest, Tree
from fewest.targets import Numbers
from tests.builders import training_of


def training(n_classes=0, rows=90, columns=5, weighted=True):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    y = X[:, 0] - X[:, 1] + random.normal(size=rows)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    weights = random.uniform(0.5, 2, rows) if weighted else np.ones(rows)
    return training_of(X, y, n_classes, weights / weights.mean()), random.normal(size=(20, columns))


@pytest.mark.parametrize("columns", [5, 50, 200])
@pytest.mark.parametrize("as_given", [np.asarray, sparse.csr_array])
def test_ridge(columns, as_given):
    data, new = training(columns=columns)
    X = np.maximum(data.X, 0)
    model = Ridge().fit(training_of(as_given(X), data.target, 0, data.weights), Ridge.settings[:3])
    scatter = data.weights @ np.square(X - np.average(X, axis=0, weights=data.weights)).sum(axis=1)
    for setting, outputs in zip(Ridge.settings, model.outputs(new), strict=False):
        reference = ReferenceRidge(setting["penalty"] * scatter / min(X.shape))
        expected = reference.fit(X, data.target, data.weights).predict(new)
        np.testing.assert_allclose(outputs[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize(("n_classes", "columns"), [(2, 5), (2, 85), (3, 5)])
def test_logistic(n_classes, columns):
    data, new = training(n_classes, columns=columns)
    logits = Logistic().fit(data, [{"penalty": 0.03}]).outputs(new)[0]
    chances = special.expit(logits) if n_classes == 2 else special.softmax(logits, axis=1)
    penalty = 0.03 * data.weights @ np.square(data.X).sum(axis=1) / columns
    reference = LogisticRegression(C=1 / penalty, tol=1e-10, max_iter=5000)
    expected = reference.fit(data.X, data.target, data.weights).predict_proba(new)
    np.testing.assert_allclose(chances, expected[:, -chances.shape[1] :], atol=0.02)


@pytest.mark.parametrize(
    ("family", "setting", "reference"),
    [
        (Discriminant(), {"penalty": 0.0}, LinearDiscriminantAnalysis(solver="lsqr")),
        (NaiveBayes(), {"pooling": 0.0}, GaussianNB()),
    ],
)
def test_gaussian_classifiers(family, setting, reference):
    data, new = training(3, weighted=False)
    chances = special.softmax(family.fit(data, [setting]).outputs(new)[0], axis=1)
    np.testing.assert_allclose(
        chances, reference.fit(data.X, data.target).predict_proba(new), atol=1e-5
    )


def test_polynomial_recovers_a_quadratic():
    data, new = training()
    exact = training_of(data.X, data.X[:, 0] * data.X[:, 1] - data.X[:, 2] ** 2, 0, data.weights)
    outputs = Polynomial().fit(exact, [{"penalty": 1e-9}]).outputs(new)[0, :, 0]
    np.testing.assert_allclose(outputs, new[:, 0] * new[:, 1] - new[:, 2] ** 2, atol=1e-5)


def test_a_polynomial_of_many_columns_keeps_their_powers():
    data, new = training(columns=30)
    exact = training_of(data.X, data.X[:, 0] - data.X[:, 2] ** 2, 0, data.weights)
    outputs = Polynomial().fit(exact, [{"penalty": 1e-10}]).outputs(new)[0, :, 0]
    np.testing.assert_allclose(outputs, new[:, 0] - new[:, 2] ** 2, atol=1e-5)


@pytest.mark.parametrize("gamma", [0.15, 4.0])
def test_kernel_ridge_is_ridge_on_the_features_of_its_landmarks(gamma):
    data, new = training()
    model = KernelRidge(landmarks=12).fit(data, [{"gamma": gamma, "penalty": 0.5}])
    X, kernel = data.X @ model.projection, Matern(model.gammas[0] ** -0.5, nu=1.5)
    level = np.average(data.target, weights=data.weights)
    whitening = np.linalg.inv(np.linalg.cholesky(kernel(model.rows))).T
    reference = ReferenceRidge(0.5, fit_intercept=False)
    reference.fit(kernel(X, model.rows) @ whitening, data.target - level, data.weights)
    expected = reference.predict(kernel(new @ model.projection, model.rows) @ whitening) + level
    assert len(model.rows) == 12
    np.testing.assert_allclose(model.outputs(new)[0, :, 0], expected, atol=1e-4)


def test_the_gaussian_kernel_of_earlier_runs():
    rows, new, duals = np.random.default_rng(0).normal(size=(3, 6, 2))
    model = KernelModel("gaussian", rows, np.array([0.7]), duals[None], np.zeros(2))
    np.testing.assert_allclose(model.outputs(new)[0], RBF(1.4**-0.5)(new, rows) @ duals, atol=1e-9)


@pytest.mark.parametrize("count", [1, 7, 20])
def test_landmarks_are_the_means_of_compact_cells_of_several_rows(count):
    X = np.random.default_rng(0).normal(size=(3 * count, 120)) * (np.arange(120) < 2)
    cells = cells_of(X[:, :100].copy(), count)
    means = np.array([X[cells == cell].mean(axis=0) for cell in range(count)])
    model = KernelRidge().fit(Training(X, Numbers(X[:, 0]), np.ones(len(X))), KernelRidge.settings)
    assert (np.bincount(cells) == 3).all()
    np.testing.assert_allclose(model.rows, means, atol=1e-12)
    assert (X - means[cells]).var(axis=0).sum() <= 4 / count * X.var(axis=0).sum()


def test_a_kernel_sees_the_small_difference_of_two_columns_that_follow_each_other():
    level, signal = np.random.default_rng(0).normal(size=(2, 400))
    X, target = np.column_stack([level, level + 0.1 * signal]), np.sin(2 * signal)
    model = KernelRidge().fit(
        Training(X[:300], Numbers(target[:300]), np.ones(300)), [{"gamma": 1.0, "penalty": 0.1}]
    )
    assert np.corrcoef(model.outputs(X[300:])[0, :, 0], target[300:])[0, 1] > 0.9


def test_stacking_weights_are_those_of_least_squares_among_shares():
    random = np.random.default_rng(0)
    shared, own = random.normal(size=(5000, 1)), random.normal(size=(3, 5000, 1))
    residuals = np.array([shared + 0.5 * own[0], shared + own[1], 3 * shared + own[2]])
    grid = [(a, b, 1 - a - b) for a in np.linspace(0, 1, 51) for b in np.arange(0, 1.001 - a, 0.02)]
    best = min(grid, key=lambda shares: np.square(np.tensordot(shares, residuals, 1)).sum())
    assert stacking_weights(residuals) == pytest.approx(best, abs=0.02)


@pytest.mark.parametrize("family", [Boosting(3, 100), Forest(20), KernelRidge(20)])
def test_a_refined_model_is_nearly_the_one_that_was_compared(family):
    data, new = training(rows=400)
    refined = family.refined(3)
    rough, fine = (each.fit(data, each.settings[1:2]).outputs(new) for each in (family, refined))
    assert len(refined.settings) == len(family.settings)
    assert 0 < np.abs(rough - fine).mean() < 0.3 * rough.std()


def test_neighbours():
    data, new = training()
    nearest = NearestNeighbors(n_neighbors=4).fit(data.X).kneighbors(new)[1]
    expected = np.average(
        data.target[nearest], axis=1, weights=data.weights[nearest] * [4, 3, 2, 1]
    )
    outputs = Neighbours().fit(data, [{"neighbours": 9}, {"neighbours": 4}]).outputs(new)
    np.testing.assert_allclose(outputs[1, :, 0], expected)


def test_tree_at_every_depth():
    data, _ = training(rows=300)
    X = np.round(data.X * 2)
    outputs = Tree().fit(training_of(X, data.target, 0, data.weights), Tree.settings).outputs(X)
    for setting, found in zip(Tree.settings, outputs, strict=True):
        reference = DecisionTreeRegressor(max_depth=setting["depth"], min_samples_leaf=5)
        np.testing.assert_allclose(
            found[:, 0], reference.fit(X, data.target, data.weights).predict(X), atol=1e-7
        )


@pytest.mark.parametrize("family", [Forest(20), Boosting(3, 60)])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_ensembles_learn_and_a_shared_fit_equals_a_lone_one(family, n_classes):
    data, new = training(n_classes, rows=300)
    together = family.fit(data, family.settings).outputs(new)
    np.testing.assert_allclose(together[-1], family.fit(data, family.settings[-1:]).outputs(new)[0])
    assert np.corrcoef(together[-1, :, -1], new[:, 0] - new[:, 1])[0, 1] > 0.8


@pytest.mark.parametrize("n_rows", [1, 2, 30, 500, 3000])
def test_bins_part_the_values_about_equally_and_agree_with_a_sorted_search(n_rows):
    random = np.random.default_rng(n_rows)
    smooth, few = random.lognormal(size=n_rows), random.integers(5, size=n_rows)
    X = np.column_stack([smooth, few, np.ones(n_rows), smooth * (few == 0)])
    binned = Binned.of(X)
    for values, edges, bins in zip(X.T, binned.edges, binned.bins, strict=True):
        assert np.array_equal(bins, edges.searchsorted(values))
        assert len(np.unique(bins)) == np.isfinite(edges).sum() + 1
    assert len(np.unique(binned.bins[1])) == len(np.unique(few))
    assert np.bincount(binned.bins[0]).max() <= n_rows / binned.edges.shape[1] + 2
