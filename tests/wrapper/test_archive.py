"""The archive and the driver against a plain list of everything that was scored."""

import tracemalloc

import numpy as np
import pytest

from fewest import InputError
from fewest.search import Additions, Exhaustive, Forward, Removals, Space, Strategy, Subsets
from fewest.wrapper.archive import Archive
from fewest.wrapper.driver import run_search
from tests.search.tables import Lookup, random_losses, random_space, run

LOSSES = random_losses(10, seed=0)


def test_the_record_of_each_size_is_the_best_of_its_size():
    archive = run("exhaustive", 10, LOSSES.get)
    for size in range(11):
        best = min((subset for subset in LOSSES if len(subset) == size), key=LOSSES.get)
        assert archive.best_by_size()[size].subset == best


@pytest.mark.parametrize("name", ["exhaustive", "floating_backward"])
def test_the_frontier_holds_exactly_the_undominated_subsets(name):
    for seed in range(30):
        space, scored = random_space(seed), []
        archive = run(name, space, lambda subset, to=scored: to.append(subset) or LOSSES[subset])
        points = {s: (space.cost(s), LOSSES[s]) for s in scored if space.allows(s)}
        undominated = [
            subset
            for subset, (cost, loss) in sorted(points.items(), key=lambda item: item[1])
            if not any(c <= cost and other < loss for c, other in points.values())
        ]
        assert [record.subset for record in archive.frontier()] == undominated


def test_memory_does_not_grow_with_the_subsets_scored():
    archive, random = Archive(Space(200, 200)), np.random.default_rng(0)
    tracemalloc.start()
    for _ in range(2000):
        archive.add(Additions((0,), np.arange(1, 200)), random.random((199, 5)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 199 * 5 * 8 / 10


def test_the_first_cause_is_of_a_candidate_and_not_of_the_baseline():
    def fail(subset):
        raise ArithmeticError(subset)

    with pytest.raises(ArithmeticError, match=r"\(0,\)"):
        run("forward", 3, fail)


def test_a_failure_is_remembered_but_an_abandoned_candidate_is_asked_again():
    class Twice(Strategy):
        def search(self, space, seed):
            for unit in (0, 0, 1, 1):
                yield Subsets([(unit,)])

    evaluator = Lookup(lambda subset: 1 / 0 if subset == (0,) else np.inf)
    assert run_search(Twice(), Space(2, 2), evaluator).n_failed == 1
    assert evaluator.asked == [(), (0,), (1,), (1,)]


def test_a_limit_that_is_just_enough_does_not_cut_the_search_short():
    assert not run(Exhaustive(), 4, LOSSES.get, max_evaluations=15).cut_short
    assert run(Exhaustive(), 4, LOSSES.get, max_evaluations=14).cut_short


def test_watching_does_not_change_the_answer():
    updates = []
    watched = run(Forward(), 10, LOSSES.get, callback=updates.append)
    assert watched.best_by_size() == run(Forward(), 10, LOSSES.get).best_by_size()
    assert updates[-1].done == updates[-1].total == 55


@pytest.mark.parametrize(
    "question",
    [
        [(0, 1)],
        Subsets([(0, 9)]),
        Subsets([0, 1]),
        Additions((1,), [1]),
        Additions((), [-1]),
        Additions((), [True, False, True]),
        Additions((7,), [1]),
        Removals((0, 1), [2]),
    ],
)
def test_a_strategy_that_asks_nonsense_is_told(question):
    class Odd(Strategy):
        def search(self, space, seed):
            yield question

    with pytest.raises(InputError, match="The strategy"):
        run(Odd(), 3, len)


def test_a_strategy_may_ask_with_lists_in_any_order():
    class Casual(Strategy):
        def search(self, space, seed):
            yield Removals([2, 0, 1], [1])

    assert run(Casual(), 3, LOSSES.get).best_by_size()[2].subset == (0, 2)
