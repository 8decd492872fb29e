"""What every strategy must do, under every kind of constraint."""

from math import log

import numpy as np
import pytest

from fewest import search
from fewest.search import Space
from fewest.wrapper.driver import run_search
from tests.search.tables import Lookup, all_subsets, random_losses, random_space, run

STRATEGIES = [
    *(s for name, s in search.STRATEGIES.items() if name not in ("annealing", "genetic")),
    search.Annealing(steps=40),
    search.Genetic(population=6, generations=3),
    search.Forward(sample=2),
    search.Backward(fraction=0.5),
    search.PlusMinus(plus=1, minus=3),
    search.PlusMinus(plus=3, minus=2),
    search.Generalized(group_size=3),
]
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES, ids=repr)
LOSSES = random_losses(7, seed=0)


def best_legal(space, losses):
    best = {}
    for subset in sorted(filter(space.allows, losses), key=losses.get):
        if len(subset) >= space.min_size:
            best.setdefault(len(subset), subset)
    return best


def found(archive):
    records = archive.best_by_size().items()
    return {size: r.subset for size, r in records if size >= archive.space.min_size}


@every_strategy
def test_answers_are_legal_and_reach_the_size_wanted(strategy):
    for seed in range(40):
        space, evaluator = random_space(seed), Lookup(LOSSES.get)
        archive = run_search(strategy, space, evaluator, seed=seed)
        assert found(archive), seed
        assert found(archive) == best_legal(space, {s: LOSSES[s] for s in evaluator.asked})
        assert all(set(space.kept) <= set(subset) for subset in evaluator.asked)
        n_legal = sum(space.allows(s) and len(s) >= space.min_size for s in LOSSES)
        assert strategy.log_reachable(space) >= log(n_legal) - 1e-9


@every_strategy
def test_a_seed_fixes_the_path_and_nothing_is_scored_twice(strategy):
    first, second = Lookup(LOSSES.get), Lookup(LOSSES.get)
    for evaluator in (first, second):
        run_search(strategy, Space(7, 7), evaluator, seed=3)
    assert first.asked == second.asked
    assert len(set(first.asked)) == len(first.asked)


@every_strategy
def test_a_constant_loss_ends_with_no_columns(strategy):
    assert run(strategy, 6, lambda subset: 1.0).best().subset == ()


@every_strategy
def test_a_table_of_one_column(strategy):
    assert run(strategy, 1, lambda subset: -len(subset)).best().subset == (0,)


@pytest.mark.parametrize("name", sorted(set(search.STRATEGIES) - {"annealing", "genetic"}))
def test_ties_go_to_the_lowest_columns_despite_rounding_noise(name):
    noise = random_losses(6, seed=1)
    archive = run(name, Space(6, 2, min_size=2), lambda subset: 1 + 1e-14 * noise[subset])
    assert archive.best_by_size()[2].subset == (0, 1)


def test_exhaustive_search_equals_brute_force():
    for seed in range(40):
        space = random_space(seed)
        assert found(run("exhaustive", space, LOSSES.get)) == best_legal(space, LOSSES)


def test_branch_and_bound_equals_brute_force_on_a_monotone_loss():
    for seed in range(40):
        misses = np.random.default_rng(seed).random((7, 5))
        losses = {s: misses[list(s)].prod(axis=0).sum() for s in all_subsets(7)}
        space = random_space(seed)
        assert found(run(search.BranchAndBound(), space, losses.get)) == best_legal(space, losses)


@pytest.mark.parametrize("name", ["forward", "backward", "beam", "floating", "plus_minus"])
@pytest.mark.parametrize(
    ("gains", "costs", "best"),
    [
        ([5, 5, 5, 2, 2, 2, 2], [4, 4, 4, 1, 1, 1, 1], (3, 4, 5, 6)),
        ([9, 1, 1], [4, 0.1, 0.1], (0,)),
    ],
)
def test_greedy_searches_spend_a_budget_well(name, gains, costs, best):
    space = Space(len(gains), len(gains), costs=np.array(costs, float), budget=4)
    assert run(name, space, lambda subset: -sum(gains[u] for u in subset)).best().subset == best
