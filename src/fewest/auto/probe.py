"""How long one choice will take, from a short trial of it. The answer never depends on this."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.choice import Chooser
from fewest.auto.recipe import Recipe
from fewest.auto.stages import all_settings, first_entries
from fewest.auto.tournament import ROWS_BEFORE_DROPPING, Entry, Tournament
from fewest.core.dataset import Dataset

# Measured over many tables: a fold costs far less once entries may be dropped, and the later
# stages add to the first.
_LATER_FOLD_SHARE = 0.18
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
    chooser = Chooser(data, recipe)
    tournament = chooser.tournament
    settings = {each: all_settings(tournament, each) for each in range(len(chooser.pipelines))}
    entries = list(dict.fromkeys(first_entries(tournament, settings)))[: recipe.max_evaluations]
    ordering, fitting = _time_one_fold(tournament, entries)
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


def _time_one_fold(tournament: Tournament, entries: list[Entry]) -> tuple[float, float]:
    """The seconds that one fold needs to order the columns, and to fit every entry."""
    from fewest.core.compiled import stopwatch

    tried = _spread(entries)
    with stopwatch() as now:
        started = now()
        for each in entries:
            tournament.benches[0].subset(tournament.pipelines[each.pipeline], each.size)
        ordered = now()
        for at in tried:
            tournament.attempt(entries[at], 0)
        return ordered - started, (now() - ordered) * len(entries) / max(len(tried), 1)


def _spread(entries: list[Entry]) -> list[int]:
    """Every third entry, starting at another size in each pipeline."""
    pipelines = np.array([each.pipeline for each in entries])
    places = np.arange(len(entries)) - np.array(
        [np.argmax(pipelines == each) for each in pipelines]
    )
    return np.flatnonzero((places + pipelines) % _EVERY == 0).tolist()
