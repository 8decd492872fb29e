import numpy as np
import pytest

from fewest.wrapper.racing import race


def race_on(table):
    scored = np.zeros(table.shape, dtype=int)

    def score(rivals, folds):
        scored[np.ix_(rivals, folds)] += 1
        return table[np.ix_(rivals, folds)]

    return race(score, *table.shape), scored


@pytest.mark.parametrize("n_folds", [2, 3, 5, 12, 100])
@pytest.mark.parametrize("seed", range(5))
def test_a_clear_winner_finishes_and_nothing_is_scored_twice(n_folds, seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(60, n_folds)) + 10 * random.normal(size=n_folds)
    table[17] -= 6
    table[random.integers(18, 60, size=8), random.integers(n_folds, size=8)] = np.inf
    losses, scored = race_on(table)
    finished = np.isfinite(losses).all(axis=1)
    assert losses.mean(axis=1).argmin() == 17 and scored.max() == 1
    assert np.array_equal(losses[finished], table[finished]) and np.isinf(losses[~finished]).all()


def test_a_rival_that_starts_behind_can_still_win():
    table = np.random.default_rng(0).normal(size=(40, 5))
    table[7] = [np.sort(table[:, 0])[9], -3, -3, -3, -3]
    assert race_on(table)[0].mean(axis=1).argmin() == 7


def test_among_equals_the_first_finishes_and_half_the_work_is_saved():
    losses, scored = race_on(np.ones((100, 5)))
    assert losses.mean(axis=1).argmin() == 0 and scored.mean() < 0.5


def test_when_all_fail_none_finishes():
    assert np.isinf(race_on(np.full((9, 5), np.inf))[0]).all()
