"""False discoveries and power where columns multiply a rate, by simulation."""

import numpy as np
import pytest
from pytest import approx

from fewest.data import make_dataset
from fewest.ranking import rank_table
from fewest.ranking.marks import standing_out
from fewest.ranking.rankers import rank_columns
from fewest.ranking.sample import Sample
from fewest.targets import Counts, Survival

N, P = 300, 40


def districts(random, groups=None):
    """Columns that grow with the population, and one overdispersed rate."""
    people, owners = random.lognormal(2, 1.2, N), np.arange(N) if groups is None else groups
    X = people[:, None] * random.lognormal(0, 0.5, (N, P))[owners]
    counts = random.poisson(people * random.gamma(2, 0.5, N)[owners])
    return make_dataset(X, Counts.of(counts, people), groups=groups), None


def regions(random):
    return districts(random, np.arange(N) // 10)


def rare_flags(random):
    return make_dataset(
        1.0 * (random.random((N, P)) < 0.02), Counts.of(random.poisson(0.1, N))
    ), None


def beside_age(random):
    age = random.normal(size=N)
    return age, np.column_stack([age, np.exp(age[:, None] + 0.7 * random.normal(size=(N, P)))])


def counts_by_age(random):
    age, X = beside_age(random)
    return make_dataset(X, Counts.of(random.poisson(np.exp(1 + age)))), "x0"


def times_by_age(random):
    age, X = beside_age(random)
    event, leaving = random.exponential(np.exp(-1.2 * age)), random.exponential(0.3, N)
    return make_dataset(X, Survival.of(np.minimum(event, leaving), event < leaving)), "x0"


@pytest.mark.parametrize("draw", [districts, regions, rare_flags, counts_by_age, times_by_age])
def test_noise_is_seldom_discovered_or_marked(draw):
    discovered = marked = 0
    for seed in range(30):
        data, adjust = draw(np.random.default_rng(seed))
        discovered += bool(rank_table(data, level=0.1, adjust=adjust).chosen)
        kept = np.arange(adjust is not None)
        marked += len(standing_out(Sample.of(data), np.arange(1, P), kept)) > 0
    assert max(discovered, marked) <= 5


def test_other_rankers_get_probes_of_a_like_exposure():
    tables = [districts(np.random.default_rng(seed))[0] for seed in range(15)]
    assert sum(bool(rank_table(data, "correlation", level=0.1).chosen) for data in tables) <= 4


def test_a_rare_strong_column_is_found():
    random = np.random.default_rng(0)
    X = 1.0 * (random.random((N, P)) < 0.03)
    data = make_dataset(X, Counts.of(random.poisson(np.exp(2 * X[:, 5]))))
    assert rank_table(data).chosen == ["x5"]


@pytest.mark.parametrize("ranker", ["f", "correlation"])
def test_an_effect_is_found_beyond_a_covariate(ranker):
    random = np.random.default_rng(0)
    age, X = beside_age(random)
    X[:, 3] = random.normal(size=N)
    data = make_dataset(X, Counts.of(random.poisson(np.exp(1 + age + 0.2 * X[:, 3]))))
    assert rank_table(data, ranker, adjust="x0").chosen == ["x3"]


def test_on_many_plain_counts_it_is_the_poisson_score_test():
    random = np.random.default_rng(0)
    x, years = random.normal(size=20_000), random.uniform(0.5, 2, 20_000)
    counts = random.poisson(years * np.exp(0.03 * x))
    expected, left = years * counts.sum() / years.sum(), x - np.average(x, weights=years)
    statistic = (left @ (counts - expected)) ** 2 / (expected @ left**2)
    found = rank_columns("f", Sample(x[:, None], Counts.of(counts, years)))
    assert found.scores == approx([statistic], rel=0.06)
