"""Each step of the path against a slow, obvious version of it."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from fewest.auto.config import Config, Point
from fewest.auto.criterion import PathCriterion
from fewest.auto.global_test import global_p_value
from fewest.auto.interactions import interacting_pairs
from fewest.auto.panels import Panels
from fewest.auto.path import PanelPath, PathSearch
from fewest.auto.pool import Pool, UnitDesign, _towards_ranks
from fewest.auto.portfolio import Portfolio
from fewest.auto.reference import _PENALTIES, ReferenceFit, _squared_slopes, fit_reference
from fewest.auto.smoother import Smoother, gaussian_kernel
from fewest.core.arrays import default_names
from fewest.core.constraints import build_constraints
from fewest.core.rows import Rows
from fewest.core.space import Space
from fewest.data import Dataset
from fewest.metrics import METRICS
from fewest.targets import Classes, Counts, Numbers, Survival


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def table(X, y, **rows):
    return Dataset(X, default_names(X.shape[1]), Numbers(y), Rows(**rows))


def config_of(data, **limits):
    return Config(METRICS["rmse"], build_constraints(data.names, **limits))


def pool_of(X, y, **rows):
    data = table(X, y, **rows)
    return Pool.of(UnitDesign.of(data, config_of(data), "clipped"), is_wide=False)


def refitted(terms, penalty, responses, blocks):
    """The residuals of each block, and of each other row, from a fit without it."""
    alone = np.setdiff1d(np.arange(len(terms)), np.concatenate([[], *blocks]))
    found = np.empty(responses.shape)
    for block in [*blocks, *alone[:, None]]:
        rest, answers = np.delete(terms, block, axis=0), np.delete(responses, block, axis=0)
        solution = np.linalg.solve(rest.T @ rest + penalty, rest.T @ answers)
        found[block] = responses[block] - terms[block] @ solution
    return found


@pytest.mark.parametrize("blocks", [[], [np.arange(3), np.arange(10, 30)]], ids=["rows", "blocks"])
def test_held_out_residuals_are_those_of_refitting(blocks):
    terms, responses, penalty = normal(50, 8), normal(50, 2, seed=1), np.diag(np.arange(1.0, 9))
    fit = Smoother.of(terms.astype(np.float32), penalty, responses.astype(np.float32))
    expected = refitted(terms, penalty, responses, blocks)
    np.testing.assert_allclose(fit.held_out(blocks), expected, atol=2e-3)


@pytest.mark.parametrize("width", [12, 70])
@pytest.mark.parametrize("groups", [None, np.arange(40) // 2])
def test_the_linear_reference_is_the_mean_of_ridges_that_never_saw_the_row(width, groups):
    X, weights = normal(40, width), np.random.default_rng(2).random(40) + 0.5
    pool = pool_of(X, X[:, :4].sum(axis=1) + normal(40, seed=1), groups=groups, weights=weights)
    best = []
    for count in {min(30, width), width}:
        terms = np.column_stack([pool.X[:, :count], np.ones(40)]) * pool.roots
        penalties = (np.diag([40 * own] * count + [0]) for own in _PENALTIES)
        fits = [refitted(terms, own, pool.responses * pool.roots, pool.blocks) for own in penalties]
        best.append(min(fits, key=lambda residuals: np.square(residuals).sum()))
    expected = pool.responses - np.mean(best, axis=0) / pool.roots
    np.testing.assert_allclose(fit_reference(pool, can_curve=False).outputs, expected, atol=0.02)


def test_the_reference_finds_curves_among_idle_columns_and_only_where_they_are():
    X, noise = normal(500, 60), 0.3 * normal(500, seed=1)
    pool = pool_of(X, X[:, 7] * (1 + X[:, 31]) + noise)
    reference = fit_reference(pool, can_curve=True)
    assert set(pool.units[np.argsort(reference.importances)[-2:]]) == {7, 31}
    assert np.square(reference.outputs - pool.responses).mean() < 0.2
    assert fit_reference(pool_of(X, X[:, :20].sum(axis=1) + noise), True).importances is None


def test_the_pair_that_is_found_is_the_product_that_would_fit_best():
    X = normal(300, 25)
    pool = pool_of(X, X[:, 3] * X[:, 17] + 2 * normal(300, seed=1))
    Z, y = pool.X.astype(float), pool.responses[:, 0]
    products = {pair: Z[:, pair[0]] * Z[:, pair[1]] for pair in combinations(range(25), 2)}
    gains = {pair: (own @ y) ** 2 / (own @ own) for pair, own in products.items()}
    (pair,), (gain,) = interacting_pairs(pool, pool.responses)
    assert tuple(pair) == max(gains, key=gains.get) and set(pool.units[pair]) == {3, 17}
    assert gain == pytest.approx(max(gains.values()), rel=1e-4)


def test_noise_with_heavy_tails_seldom_has_a_pair():
    pools = (
        pool_of(normal(150, 40, seed=seed) ** 3, normal(150, seed=seed + 99) ** 3)
        for seed in range(30)
    )
    assert sum(len(interacting_pairs(pool, pool.responses)[0]) for pool in pools) <= 3


def test_the_paths_kernel_is_gaussian():
    X = (normal(200, 4) ** 3).astype(np.float32)
    distances = cdist(X, X[:30], "sqeuclidean") / (2 * np.square(X).sum(axis=1).mean())
    found = gaussian_kernel(X, np.arange(30), 2.0)
    np.testing.assert_allclose(found, np.exp(-2 * distances), atol=2e-5)


def test_slopes_are_those_of_finite_differences():
    X, duals = normal(30, 3).astype(np.float32), normal(10, 2, seed=1)
    landmarks, scale = np.arange(10), 1 / (2 * np.square(X).sum(axis=1).mean())

    def fitted(rows):
        return np.exp(-scale * cdist(rows, X[landmarks], "sqeuclidean")) @ duals

    steps = 1e-3 * np.eye(3)
    expected = [np.square((fitted(X + h) - fitted(X - h)) / 2e-3).sum() for h in steps]
    found = _squared_slopes(X, gaussian_kernel(X, landmarks, 1.0), np.arange(30), landmarks, duals)
    np.testing.assert_allclose(found * (2 * scale) ** 2, expected, rtol=1e-3)


def criterion_of(pool, is_curved=False, is_wide=False, landmarks=25):
    """Its reference is the target shuffled a little, so that ignoring it would show."""
    outputs = pool.responses + 0.3 * normal(len(pool.X), 1, seed=5)
    importances = np.full(len(pool.units), 0.99) if is_curved else None
    criterion = PathCriterion(
        pool, ReferenceFit(outputs, 1.0, importances), landmarks, 0.3 if is_wide else 0.03
    )
    return criterion, (outputs + pool.responses) / 2


def test_the_criterion_is_a_kernel_and_a_line_refitted_without_each_row():
    X = normal(60, 5)
    pool = pool_of(X, np.sin(2 * X[:, 0]) + X[:, 1])
    (criterion, mixed), Z = criterion_of(pool, is_curved=True), pool.X[:, [0, 2, 3]]
    landmarks = pool.landmarks(25)
    kernel = np.exp(-cdist(Z, Z[landmarks], "sqeuclidean") / Z.var(axis=0).sum())
    penalty = np.diag([0] * 25 + [0.03 * 60] * 3 + [0])
    penalty[:25, :25] = 0.3 * kernel[landmarks]
    expected = refitted(np.column_stack([kernel, Z, np.ones(60)]), penalty, mixed, [])
    assert criterion.loss([0, 2, 3]) == pytest.approx(np.square(expected).mean(), rel=0.01)


def test_the_kernels_promise_names_the_column_that_fitting_all_would():
    X = normal(200, 12)
    pool = pool_of(X, X[:, 2] * X[:, 9])
    criterion, _ = criterion_of(pool, is_curved=True, landmarks=100)
    first, second = (pool.units.tolist().index(unit) for unit in (2, 9))
    others = np.delete(np.arange(12), first)
    assert others[np.argmin([criterion.loss([first, unit]) for unit in others])] == second
    assert others[criterion.promise([first])[1][others].argmax()] == second


def test_on_a_wide_table_the_path_is_greedy_ridge_against_the_mixed_target():
    X = normal(30, 80) + normal(30, 1, seed=3)
    pool = pool_of(X, X[:, :5].sum(axis=1) + normal(30, seed=1))
    criterion, mixed = criterion_of(pool, is_wide=True)

    def objective(subset):
        Z, y = pool.X[:, subset].astype(float), mixed - mixed.mean()
        return -(
            y.T @ Z @ np.linalg.solve(Z.T @ Z + 0.3 * 30 * np.eye(len(subset)), Z.T @ y)
        ).item()

    chosen = []
    for _ in range(8):
        chosen.append(min(set(range(80)) - {*chosen}, key=lambda unit: objective([*chosen, unit])))
    path = PathSearch(criterion, Space(80, 80), 1, pool.units[:0]).path(pool.units)
    assert path.order[:8].tolist() == pool.units[chosen].tolist() and not path.panels


def decoy(strength):
    """x0 is a blurred sum of x1 and x2, and so the best single column but in no best pair."""
    X = normal(400, 8)
    X[:, 0] = X[:, 1] + X[:, 2] + strength * X[:, 0]
    return X, X[:, 1] + X[:, 2] + X[:, 3] / 3 + 0.2 * normal(400, seed=1)


def subsets(X, y, sizes, **limits):
    data = table(X, y)
    portfolio = Portfolio.of(data, config_of(data, **limits))
    panels = Panels(data, portfolio, None, is_inner=False)
    return [set(panels.subset(portfolio.pipelines[0], Point(size)).tolist()) for size in sizes]


def best_subset(X, y, among):
    def loss(subset):
        return np.linalg.lstsq(np.column_stack([X[:, subset], np.ones(len(y))]), y)[1][0]

    return set(min(among, key=loss))


def test_swaps_reach_the_best_subsets_and_the_nesting_breaks_where_that_pays():
    X, y = decoy(0.6)
    expected = [best_subset(X, y, combinations(range(8), size)) for size in (1, 2, 3)]
    assert subsets(X, y, [1, 2, 3]) == expected == [{0}, {1, 2}, {1, 2, 3}]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_plain", [0, 5])
def test_two_columns_that_matter_only_as_a_product_are_found_among_many(n_plain, seed):
    X = normal(500, 200, seed=seed)
    y = X[:, :n_plain].sum(axis=1) + X[:, 50] * X[:, 150] + normal(500, seed=seed + 9)
    assert subsets(X, y, [n_plain + 2]) == [{*range(n_plain), 50, 150}]


@pytest.mark.parametrize("seed", range(4))
def test_panels_nest_where_breaking_the_list_would_gain_only_by_luck(seed):
    X = normal(200, 15, seed=seed) + normal(200, 1, seed=seed + 10)
    found = subsets(X, X.sum(axis=1) + 8 * normal(200, seed=seed + 20), range(1, 16))
    assert all(small < large for small, large in pairwise(found))


@pytest.mark.parametrize("budget", [2, 5, 7])
def test_a_budget_buys_the_best_affordable_subset(budget):
    X, costs = normal(300, 6), np.array([5.0, 2, 2, 1, 1, 9])
    y = X @ [3, 2, 2.5, 0.5, 0, 9] + 0.2 * normal(300, seed=1)
    every = (own for size in range(1, 5) for own in combinations(range(6), size))
    expected = best_subset(X, y, (own for own in every if costs[list(own)].sum() <= budget))
    found = subsets(X, y, [1, 2, 3], costs=costs, budget=budget)
    assert expected in found[: len(expected)]


def test_a_path_starts_each_panel_with_the_one_below_where_it_holds_it():
    panels = [np.array(own) for own in ([4], [2, 1], [3, 1, 2])]
    path = PanelPath.through(Space(6, 5), panels, np.arange(6))
    found = [path.subset(size).tolist() for size in range(1, 7)]
    assert found == [[4], [2, 1], [2, 1, 3], [2, 1, 3, 0], [2, 1, 3, 0, 4], [2, 1, 3, 0, 4]]


def test_values_move_half_way_to_their_ranks():
    X = np.round(np.exp(normal(40, 5)))
    ranks = stats.rankdata(X, axis=0) - 1
    expected = (X + ranks * X.std(axis=0) / ranks.std(axis=0)) / 2
    np.testing.assert_allclose(_towards_ranks(X), expected, rtol=1e-6)


@pytest.mark.parametrize("groups", [None, np.arange(60) // 3])
def test_the_global_test_holds_its_level_and_finds_one_column_or_many(groups):
    def p_value(seed, slopes, keep=None):
        X, noise = (
            normal(60, 100, seed=seed) + normal(60, 1, seed=seed + 1),
            normal(60, seed=seed + 999),
        )
        X, noise = (X, noise) if groups is None else (X[groups], noise[groups])
        data = table(np.exp(X), X[:, : len(slopes)] @ slopes + noise, groups=groups)
        data = data if keep is None else table(X, data.target, groups=groups)
        return global_p_value(UnitDesign.of(data, config_of(data, keep=keep), "clipped"))

    assert 0.03 < np.mean([p_value(seed, [0.0]) <= 0.1 for seed in range(100)]) < 0.18
    assert np.mean([p_value(seed, [1.0], keep=[0]) <= 0.1 for seed in range(60)]) < 0.2
    for slopes in ([2.0], [0.02] * 100):
        assert np.median([p_value(seed, slopes) for seed in range(10)]) < 0.03


def test_the_global_test_holds_its_level_for_a_rare_class_and_can_still_find_it():
    def p_value(seed, shift):
        rare = (np.arange(60) < 4).astype(int)
        X = np.exp(normal(60, 5, seed=seed) + shift * np.outer(rare, np.arange(5) == 2))
        data = Dataset(X, default_names(5), Classes(rare, np.arange(2)))
        config = Config(METRICS["ber"], build_constraints(data.names))
        return global_p_value(UnitDesign.of(data, config, "clipped"))

    assert 0.04 < np.mean([p_value(seed, 0) <= 0.1 for seed in range(200)]) < 0.16
    assert np.median([p_value(seed, 2.5) for seed in range(10)]) < 0.03


@pytest.mark.parametrize("kind", ["survival", "counts"])
def test_least_squares_on_the_working_responses_has_the_likelihoods_own_score(kind):
    random = np.random.default_rng(0)
    times, events = random.exponential(size=50), random.poisson(1.0, 50).astype(float)
    target = Survival.of(times, events > 0) if kind == "survival" else Counts.of(events, times)
    responses, weights = target.working(np.ones(50))
    pulls, residuals = weights * responses[:, 0], target.responses[:, 0]
    np.testing.assert_allclose(pulls / np.abs(pulls).sum(), residuals / np.abs(residuals).sum())
