"""Searches run against a table of losses, with no data and no model."""

from itertools import combinations

import numpy as np

from fewest.search import Space, get_strategy
from fewest.wrapper.driver import run_search
from fewest.wrapper.evaluator import Evaluator

LETTERS = {
    "": 0.5, "a": 0.30, "b": 0.35, "c": 0.36, "d": 0.45,
    "ab": 0.25, "ac": 0.26, "ad": 0.29, "bc": 0.10, "bd": 0.34, "cd": 0.35,
    "abc": 0.12, "abd": 0.24, "acd": 0.25, "bcd": 0.09, "abcd": 0.13,
}  # fmt: skip


def word(subset):
    return "".join("abcd"[unit] for unit in subset)


def letter_loss(subset):
    return LETTERS[word(subset)]


class Lookup(Evaluator):
    """Asks ``loss`` for each subset, and notes every question."""

    engine = "lookup"

    def __init__(self, loss):
        self.loss, self.asked, self.failures = loss, [], []

    def evaluate(self, batch):
        return np.array([[self._one(batch.subset(i))] for i in range(len(batch))])

    def _one(self, subset):
        self.asked.append(subset)
        try:
            return self.loss(subset)
        except ArithmeticError as error:
            self.failures.append(error)
            return np.inf


def run(strategy, space, loss, **options):
    space = Space(space, space) if isinstance(space, int) else space
    return run_search(get_strategy(strategy), space, Lookup(loss), **options)


def all_subsets(n_units):
    return [s for size in range(n_units + 1) for s in combinations(range(n_units), size)]


def random_losses(n_units, seed):
    random = np.random.default_rng(seed)
    return {subset: random.random() for subset in all_subsets(n_units)}


def random_space(seed, n_units=7):
    """Kept units, a cap, a budget and a fixed size, each now and then, and always satisfiable."""
    random = np.random.default_rng(seed)
    kept = tuple(sorted(random.choice(n_units, random.integers(3), replace=False).tolist()))
    max_size = int(random.integers(len(kept), n_units + 1))
    min_size = max_size if random.random() < 0.5 else 0
    if random.random() < 0.4:
        return Space(n_units, max_size, kept, min_size=min_size)
    costs = random.integers(0, 6, n_units).astype(float)
    cheapest = np.sort(np.delete(costs, list(kept)))[: max(min_size - len(kept), 0)]
    budget = costs[list(kept)].sum() + cheapest.sum() + random.integers(6)
    return Space(n_units, max_size, kept, costs, budget, min_size)
