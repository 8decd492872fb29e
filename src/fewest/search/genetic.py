"""Genetic search."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fewest.core.arrays import Bools
from fewest.core.batches import Subsets
from fewest.core.checks import check_count, check_number
from fewest.core.space import Space
from fewest.core.units import Subset
from fewest.search.chance import has_choice, random_subset, repaired, trim
from fewest.search.counting import free_units
from fewest.search.moves import best_few
from fewest.search.strategy import Steps, Strategy

_N_ELITES = 2
_TOURNAMENT = 3


@dataclass(frozen=True, kw_only=True)
class Genetic(Strategy):
    """Breed the fitter subsets of a population. Every child is repaired to meet the constraints.

    Parameters
    ----------
    population : int, default 40
        How many subsets each generation has. The best two pass on unchanged.
    generations : int, default 30
        How many generations follow the first, which is random.
    mutations : float, default 1
        How many of a child's columns are flipped, on average.

    Examples
    --------
    >>> from fewest.search import Genetic, Space
    >>> Genetic(population=20, generations=9).n_evaluations(Space(n_units=3000, max_size=300))
    200
    """

    population: int = 40
    generations: int = 30
    mutations: float = 1.0

    def __post_init__(self) -> None:
        check_count("population", self.population, least=_N_ELITES + 2)
        check_count("generations", self.generations, least=0)
        check_number("mutations", self.mutations)

    def search(self, space: Space, seed: int) -> Steps[None]:
        if not has_choice(space):
            return
        random = np.random.default_rng(seed)
        ranked = yield from _ranked([random_subset(space, random) for _ in range(self.population)])
        for _ in range(self.generations):
            ranked = yield from _ranked(ranked[:_N_ELITES] + self._children(space, ranked, random))
        yield from trim(space, ranked[0])

    def n_evaluations(self, space: Space) -> int:
        return self.population * (self.generations + 1)

    def _children(self, space: Space, ranked: list[Subset], random: Generator) -> list[Subset]:
        free, count = free_units(space), self.population - _N_ELITES
        masks = np.zeros((len(ranked), space.n_units), dtype=bool)
        for mask, subset in zip(masks, ranked, strict=True):
            mask[list(subset)] = True
        masks, children = masks[:, free], []
        for parents in random.integers(len(ranked), size=(-(-count // 2), 2, _TOURNAMENT)):
            first, second = masks[parents.min(axis=1)]
            for child in crossover(first, second, cut=int(random.integers(len(free)))):
                child ^= random.random(len(free)) < self.mutations / len(free)
                children.append(repaired(space, free[child], random))
        return children[:count]


def crossover(first: Bools, second: Bools, cut: int) -> tuple[Bools, Bools]:
    """Two children that swap their parents' tails after ``cut``."""
    return np.concatenate([first[:cut], second[cut:]]), np.concatenate([second[:cut], first[cut:]])


def _ranked(population: list[Subset]) -> Steps[list[Subset]]:
    """The distinct subsets, fittest first; in a tie, the smaller."""
    distinct = sorted(set(population), key=lambda subset: (len(subset), subset))
    losses = yield Subsets(distinct)
    return [distinct[position] for position in best_few(losses, len(distinct))]
