"""A scorecard's bins, fit and path, against slow and obvious references."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import optimize, sparse, special

from fewest.core.units import Units
from fewest.data import Dataset
from fewest.models.base import Training
from fewest.models.binning import MISSING, learn_binning, least_rows
from fewest.models.card_effects import Additive
from fewest.models.card_kernels import best_runs
from fewest.models.monotone import Direction
from fewest.models.preparation import learn_preparation
from fewest.models.scorecard import Scorecard
from fewest.targets import Classes, Numbers


def classes(logits, seed=9):
    drawn = np.random.default_rng(seed).random(len(logits)) < special.expit(logits)
    return Classes(drawn.astype(np.intp), np.arange(2))


def training_of(X, response, **about):
    data = Dataset(X, (), response, **about)
    preparation = learn_preparation(data, np.arange(X.shape[1]), "binned")
    weights = np.ones(data.n_rows)
    return Training(preparation.apply(X), response, weights, directions=preparation.directions)


def binning_of(X, **about):
    return learn_binning(
        Dataset(X, (), Numbers(np.zeros(X.shape[0])), **about), np.arange(X.shape[1])
    )


def edges_of(values, **about):
    edges = binning_of(np.asarray(values, dtype=float)[:, None], **about)[0].edges[0]
    return edges[np.isfinite(edges)]


@pytest.mark.parametrize("scale", [1e-7, 1, -37, 4e9])
def test_edges_are_round_and_leave_enough_rows_outside(scale):
    values = scale * np.random.default_rng(0).lognormal(size=1000)
    edges = edges_of(values)
    assert len(edges) > 10 and (np.diff(edges) > 0).all()
    assert all(float(f"{edge:.2g}") == edge for edge in edges)
    assert min((values < edges[0]).sum(), (values >= edges[-1]).sum()) >= least_rows(1000)


def test_a_common_value_gets_a_bin_of_its_own():
    values = np.append(np.zeros(700), np.random.default_rng(0).uniform(3, 900, 300))
    assert 0 < edges_of(values)[0] <= values[700:].min()


def test_no_edge_lies_just_above_a_value_of_single_precision():
    values = np.random.default_rng(0).integers(1, 10, 500) / 10
    edges = edges_of(values.astype(np.float32))
    assert len(edges) == 8
    assert ((values[:, None] >= edges) == (values.astype(np.float32)[:, None] >= edges)).all()


def test_the_edges_of_dates_start_months():
    edges = edges_of(np.arange(19000, 20000), kinds={0: "date"}).astype(int).astype("datetime64[D]")
    assert len(edges) > 10 and (edges == edges.astype("datetime64[M]")).all()


def test_bins_count_the_edges_at_or_below_a_value_in_dense_and_sparse_tables():
    X = np.random.default_rng(0).poisson(2.0, size=(300, 4)).astype(float)
    X[::9, 1] = np.nan
    for given in (X, sparse.csr_array(X)):
        binning, _ = binning_of(given)
        expected = np.where(np.isnan(X), MISSING, 1 + (X[:, :, None] >= binning.edges).sum(axis=2))
        assert (binning.bins(given) == expected).all() and expected.max() > 4


def test_a_natural_order_is_kept_only_where_the_target_follows_it():
    codes = np.random.default_rng(0).integers(8, size=(2000, 2))
    response = classes(-0.3 * codes[:, 0] + 2 * (codes[:, 1] % 2))
    kinds, ranks = dict.fromkeys((0, 1), "category"), dict.fromkeys((0, 1), np.arange(8))
    training = training_of(codes.astype(float), response, kinds=kinds, level_ranks=ranks)
    assert training.directions.tolist() == [Direction.DOWN, Direction.UNORDERED]


@pytest.mark.parametrize("seed", range(5))
def test_merging_finds_the_best_runs(seed):
    random = np.random.default_rng(seed)
    rows, weights, effects = random.integers(1, 9, 9), random.random(9), random.normal(size=9)

    def cost(cuts):
        runs = [slice(*ends) for ends in pairwise([0, *cuts, 9])]
        if min(rows[run].sum() for run in runs) < 6:
            return np.inf
        errors = (effects[run] - np.average(effects[run], weights=weights[run]) for run in runs)
        return weights @ np.concatenate(list(errors)) ** 2 + 0.05 * len(runs)

    best = min((cuts for n in range(4) for cuts in combinations(range(1, 9), n)), key=cost)
    found = best_runs(np.column_stack([rows, weights, weights * effects]), 6, 4, 0.05)
    assert tuple(np.flatnonzero(np.diff(found)) + 1) == best


def test_the_effects_maximise_the_penalised_likelihood():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(300, 2)), random.integers(4, size=300)])
    response = classes(X[:, 0] + np.sin(3 * X[:, 1]) + (X[:, 2] == 1) - 1)
    X[::7, 0] = np.nan
    additive = Additive(training_of(X, response, kinds={2: "category"}))
    terms = [additive.term(at, additive.directions[at]) for at in range(3)]
    ends = np.cumsum([len(term.precision) for term in terms])

    def outputs(point):
        own = zip(terms, np.split(point, ends), additive.bins, strict=False)
        return point[-1] + sum((term.basis @ part)[bins] for term, part, bins in own)

    def loss(point):
        own, logits = zip(terms, np.split(point, ends), strict=False), outputs(point)
        penalty = sum(part @ term.precision @ part for term, part in own) / 2
        return (np.logaddexp(0, logits) - response.values * logits).sum() + penalty

    rising = [at < term.n_rising for term in terms for at in range(len(term.precision))]
    bounds = [(0 if is_rising else None, None) for is_rising in (*rising, False)]
    best = optimize.minimize(loss, np.zeros(len(bounds)), bounds=bounds, options={"maxfun": 10**5})
    _, found = additive.fit(np.arange(3), 1.0, additive.start)
    np.testing.assert_allclose(found, outputs(best.x), atol=0.01)


def test_a_rare_class_that_gathers_in_one_bin_does_not_overshoot():
    x = np.random.default_rng(0).random(40_000)
    response = classes(np.where(x > 0.985, 0, -8))
    training = training_of(np.column_stack([x > 0.985, x]), response)
    chances = special.expit(Scorecard().fit(training, [{"penalty": 0.2}]).outputs(training.X))
    assert chances[0, x > 0.985].mean() == pytest.approx(
        response.values[x > 0.985].mean(), abs=0.03
    )


def test_a_number_runs_one_way_unless_it_is_freed():
    x = np.random.default_rng(0).normal(size=(1000, 1))
    for directions, n_ways in (({}, 1), ({0: 0}, 2)):
        training = training_of(x, classes(x[:, 0] ** 2 + x[:, 0] / 2 - 1), directions=directions)
        steps = np.diff(Scorecard().fit(training, Scorecard.settings).points[0, 0, 1:])
        assert len(set(np.sign(steps)) - {0}) == n_ways and 2 <= np.count_nonzero(steps) <= 6


def test_a_column_defies_its_own_rates_only_on_strong_evidence():
    random = np.random.default_rng(0)
    size = random.normal(size=1500)
    X = np.column_stack([size + 0.6 * random.normal(size=1500), size])
    for slope, direction in ((-2.0, -1), (-0.1, 1)):
        training = training_of(X, classes(2.5 * X[:, 0] + slope * X[:, 1]))
        steps = np.diff(Scorecard().fit(training, Scorecard.settings).points[0, 1, 1:])
        assert (direction * steps >= 0).all() and (direction > 0 or steps.any())


def test_the_path_passes_over_copies_constants_and_many_levels_of_noise():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 60))
    response = classes(2 * X[:, 40] - X[:, 7] + 0.5 * X[:, 55])
    X[:, 1], X[:, 2], X[:, 3] = X[:, 40] ** 3, 1, random.integers(50, size=1500)
    training, units = training_of(X, response, kinds={3: "category"}), Units.single(60)
    assert Scorecard().own_path(training, units, [], 3).tolist() == [1, 7, 55]
    assert Scorecard().own_path(training, units, [9, 40], 4).tolist() == [9, 40, 7, 55]
    bundled = Units.bundled([[0, 2], [55, 5], [7, 40], [2], [3]])
    assert Scorecard().own_path(training, bundled, [], 9).tolist()[:2] == [2, 1]
