"""Each search follows its textbook path through one small table of losses."""

import numpy as np
import pytest

from fewest import InputError, search
from fewest.search import Annealing, Backward, Genetic, Space
from fewest.search.genetic import crossover
from fewest.search.moves import Mover, Visit
from tests.search.tables import Lookup, letter_loss, run, word


def batches(strategy, space=None):
    """Every batch that the strategy asks for, with the losses it is sent."""
    steps, losses = strategy.search(space or Space(4, 4), 0), None
    while True:
        try:
            batch = steps.send(losses)
        except StopIteration:
            return
        losses = Lookup(letter_loss).evaluate(batch)[:, 0]
        yield batch, losses


def winners(strategy):
    return [word(batch.subset(losses.argmin())) for batch, losses in batches(strategy)]


def records(strategy):
    return [word(r.subset) for r in run(strategy, 4, letter_loss).best_by_size().values()]


@pytest.mark.parametrize(
    ("strategy", "path"),
    [
        (search.Forward(), "a ab abc abcd"),
        (search.Backward(), "abcd bcd bc b"),
        (search.PlusMinus(plus=2, minus=1), "a ab a ab abc bc bcd abcd bcd"),
        (search.PlusMinus(plus=1, minus=2), "abcd bcd bc bcd bc b bc"),
    ],
)
def test_path(strategy, path):
    assert winners(strategy) == path.split()


def test_floating_path():
    visited = [word(batch.base) for batch, _ in batches(search.Floating())]
    assert list(dict.fromkeys(visited)) == ["", "a", "ab", "abc", "bc", "bcd", "abcd"]


def test_beam_path():
    extended = [word(batch.base) for batch, _ in batches(search.Beam(width=2))]
    assert extended == ["", "a", "b", "bc", "ab", "bcd", "abc"]


def test_generalized_paths():
    assert records(search.Generalized(group_size=2)) == ["", "bc", "abcd"]
    assert records(search.GeneralizedBackward(group_size=2)) == ["", "b", "bc", "abcd"]


@pytest.mark.parametrize("name", ["exhaustive", "floating_backward", "annealing", "genetic"])
def test_finds_the_best_that_forward_search_misses(name):
    assert word(run("forward", 4, letter_loss).best().subset) == "abc"
    assert word(run(name, 4, letter_loss).best().subset) == "bcd"


@pytest.mark.parametrize(
    ("strategy", "space", "count"),
    [
        (search.Exhaustive(), Space(10, 10), 2**10 - 1),
        (search.Exhaustive(), Space(40, 2, min_size=2), 780),
        (search.Forward(), Space(10, 4), 4 * 10 - 4 * 3 // 2),
        (search.Forward(), Space(10, 10), 55),
        (search.Forward(sample=5), Space(1000, 4), 20),
        (search.Backward(), Space(10, 10), 55),
        (search.Backward(fraction=0.5), Space(16, 16), 1 + 17 + 9 + 5 + 2),
        (search.Generalized(group_size=2), Space(10, 10), 95),
        (search.Generalized(group_size=3), Space(5, 5), 11),
        (search.GeneralizedBackward(group_size=2), Space(5, 5), 14),
    ],
)
def test_counts(strategy, space, count):
    assert strategy.n_evaluations(space) == count
    assert run(strategy, space, lambda subset: 1 / (2 + sum(subset))).n_evaluations == count


def test_floating_backs_out_of_an_early_choice():
    gains = {(0,): 0.5, (0, 1): 0.6, (0, 1, 2): 0.7, (1, 2): 0.65, (1, 2, 3): 0.9}
    archive = run("floating", Space(4, 3, min_size=3), lambda subset: -gains.get(subset, 0))
    assert archive.best_by_size()[3].subset == (1, 2, 3)


def test_floating_continues_from_the_record_of_a_size():
    gains = {(0,): 5, (0, 1): 6, (0, 1, 2): 7, (0, 1, 2, 3): 10, (1, 2, 3): 8, (2, 3): 7}
    gains |= {(2, 3, 4): 9, (2, 3, 4, 5): 9.5, (0, 1, 2, 3, 4): 11}
    archive = run("floating", Space(7, 5), lambda subset: -gains.get(subset, 0))
    assert archive.best_by_size()[5].subset == (0, 1, 2, 3, 4)


def test_crossover_swaps_tails():
    children = crossover(np.array([1, 1, 0, 0, 0], bool), np.array([0, 0, 1, 1, 1], bool), cut=2)
    assert [child.sum() for child in children] == [5, 0]


def test_genetic_search_keeps_to_the_cap_on_a_wide_table():
    sizes = []

    def more_is_better(subset):
        sizes.append(len(subset))
        return -len(subset)

    run(search.Genetic(generations=20), Space(3000, 300), more_is_better)
    assert max(sizes) == 300


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("name", ["annealing", "genetic"])
def test_random_searches_find_a_planted_subset_at_any_scale(name, scale):
    planted = {2, 7, 11, 19, 23}
    archive = run(name, 30, lambda subset: scale * (1 + len(planted ^ set(subset))))
    assert set(archive.best().subset) == planted


def test_thrift_prefers_gain_for_cost():
    space = Space(2, 2, costs=np.array([10.0, 1.0]), budget=10)
    start = Visit((), 1.0)
    priorities = Mover(space, thrifty=True).priorities(start, np.arange(2), np.array([0.5, 0.8]))
    assert priorities == pytest.approx([-0.05, -0.2])


@pytest.mark.parametrize(
    "make",
    [
        lambda: search.Beam(width=0),
        lambda: search.Forward(sample=1.5),
        lambda: search.Backward(fraction=1),
        lambda: search.PlusMinus(plus=2, minus=2),
        lambda: search.Annealing(temperature=0),
        lambda: search.Genetic(population=1),
        lambda: search.get_strategy("foward"),
        lambda: search.get_strategy(search.Forward),
        lambda: search.Generalized(group_size=4).check(Space(1000, 10)),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_a_huge_exhaustive_search_is_refused_with_its_count_and_a_way_out():
    with pytest.raises(InputError, match=r"1,099,511,627,775 subsets.*floating.*at most 6 columns"):
        search.Exhaustive().check(Space(40, 40))
    with pytest.raises(InputError, match=r"about 10\^6021 "):
        search.Exhaustive().check(Space(20_000, 20_000))


@pytest.mark.parametrize(
    ("kind", "option"), [(Backward, "fraction"), (Annealing, "temperature"), (Genetic, "mutations")]
)
def test_an_option_that_is_not_a_number_is_named(kind, option):
    with pytest.raises(InputError, match=option):
        kind(**{option: "0.5"})
