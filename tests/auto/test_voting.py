"""The inner folds' second opinion on the winner's columns."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from fewest import AutoRegressor
from fewest.auto.choice import Chooser
from fewest.auto.config import Config
from fewest.auto.race import Candidate
from fewest.auto.stages import all_settings
from fewest.auto.voting import confirmed, vote
from fewest.core.arrays import default_names
from fewest.core.constraints import build_constraints
from fewest.metrics import METRICS
from tests.builders import dataset_of


def first_two(*, costs=None, **options):
    """A race, and the scored of two columns by its first order: the filter, or a search.

    Columns 0 and 1 look best alone, but are twins. The target also needs column 2.
    """
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5))
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    data = dataset_of(X, default_names(5), 2 * X[:, 0] + X[:, 2] + 0.1 * random.normal(size=200))
    constraints = build_constraints(data.names)
    constraints = replace(constraints, space=replace(constraints.space, costs=costs))
    race = Chooser(data, Config(METRICS["rmse"], constraints, **options)).race
    return race, *race.complete([Candidate(0, 2, all_settings(race, 0))])


def test_a_subset_that_no_fold_chose_gives_way_to_a_better_one():
    assert set(confirmed(*first_two(), np.array([3, 2]))) == {0, 1}


def test_a_subset_that_does_better_than_the_vote_stays():
    assert confirmed(*first_two(), np.array([2, 0])).tolist() == [2, 0]


@pytest.mark.parametrize("options", [{"search": "forward"}, {"costs": np.ones(5)}])
def test_a_requested_search_and_priced_columns_are_left_alone(options):
    assert confirmed(*first_two(**options), np.array([3, 4])).tolist() == [3, 4]


def test_a_model_that_fails_in_the_trial_keeps_its_subset(monkeypatch):
    def fail(*_):
        raise ValueError("singular")

    found = first_two(models=LinearRegression())
    assert set(confirmed(*found, np.array([3, 4]))) == {0, 1}
    monkeypatch.setattr(LinearRegression, "fit", fail)
    assert confirmed(*found, np.array([3, 4])).tolist() == [3, 4]


def test_it_takes_two_folds_to_displace_a_column():
    own = np.array([0, 1])
    assert vote(own, [np.array([0, 2]), np.array([0, 3])]).tolist() == [0, 1]
    assert vote(own, [np.array([0, 2]), np.array([0, 2])]).tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(20))
def test_no_unit_left_out_has_more_votes_than_one_elected(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 8)
    own, *of_folds = (random.permutation(10)[:size] for _ in range(random.integers(2, 7)))
    votes = 1.5 * np.bincount(own, minlength=10) + np.bincount(np.hstack(of_folds), minlength=10)
    elected = vote(own, of_folds)
    assert len(set(elected.tolist())) == size
    assert votes[elected].min() >= np.delete(votes, elected).max()


def test_the_final_model_recovers_from_an_unlucky_order_on_all_rows(monkeypatch):
    X = np.random.default_rng(0).normal(size=(90, 8))
    monkeypatch.setattr(
        Chooser, "units", lambda _, candidate: np.array([3, 0, 1, 2, 4])[: candidate.size]
    )
    model = AutoRegressor(max_features=2).fit(X, 2 * X[:, 3] - X[:, 7])
    assert list(model.features_) == ["x3", "x7"]
    assert model.score(X, 2 * X[:, 3] - X[:, 7]) > 0.99
