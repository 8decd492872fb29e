"""How long one choice will take, from a short trial of it. The answer never depends on this."""

import time
from dataclasses import dataclass

import numpy as np

from fewest.auto.choice import Chooser
from fewest.auto.recipe import Recipe
from fewest.auto.stages import all_settings, first_entries
from fewest.auto.tournament import ROWS_BEFORE_DROPPING, Entry
from fewest.core.arrays import default_names
from fewest.core.dataset import Dataset
from fewest.core.metrics import METRICS
from fewest.core.space import build_menu

# Measured over many tables: a fold costs far less once entries may be dropped, and the later
# stages add to the first.
_LATER_FOLD_SHARE = 0.28
_STAGES_GROWTH = 1.5
_EVERY = 3


@dataclass(frozen=True)
class Probe:
    n_pipelines: int
    n_candidates: int
    """Pipelines, sizes and settings in the first stage."""
    n_fits: int
    seconds: float
    rows_compared: int


def probe(data: Dataset, recipe: Recipe) -> Probe:
    """Time the orders and a third of the first entries on one fold, and scale up."""
    _load_compiled_code()
    chooser = Chooser(data, recipe)
    tournament = chooser.tournament
    settings = {each: all_settings(tournament, each) for each in range(len(chooser.pipelines))}
    entries = list(dict.fromkeys(first_entries(tournament, settings)))[: recipe.max_evaluations]
    bench, started = tournament.benches[0], time.perf_counter()
    subsets = [bench.subset(chooser.pipelines[each.pipeline], each.size) for each in entries]
    ordering, started = time.perf_counter() - started, time.perf_counter()
    tried = _spread(entries)
    for at in tried:
        tournament.attempt(entries[at], 0)
    fitting = (time.perf_counter() - started) * len(subsets) / max(len(tried), 1)
    seen = np.cumsum([0, *(len(test) for _, test in tournament.splits[:-1])])
    passes = float(np.where(seen < ROWS_BEFORE_DROPPING, 1, _LATER_FOLD_SHARE).sum())
    n_candidates = sum(len(each.settings) for each in entries)
    return Probe(
        len(chooser.pipelines),
        n_candidates,
        round(n_candidates * passes * _STAGES_GROWTH),
        ordering * (passes + 1) + fitting * passes * _STAGES_GROWTH,
        len(chooser.sample.target),
    )


def _spread(entries: list[Entry]) -> list[int]:
    """Every third entry, starting at another size in each pipeline."""
    pipelines = np.array([each.pipeline for each in entries])
    places = np.arange(len(entries)) - np.array(
        [np.argmax(pipelines == each) for each in pipelines]
    )
    return np.flatnonzero((places + pipelines) % _EVERY == 0).tolist()


def _load_compiled_code() -> None:
    """So that loading it is not mistaken for work, nor repeated by every worker."""
    X = np.random.default_rng(0).normal(size=(100, 4))
    data = Dataset(X, default_names(4), X[:, 0])
    recipe = Recipe(
        METRICS["rmse"], build_menu(data.names), models="neighbours,tree", effort="quick"
    )
    Chooser(data, recipe).run()
