"""How long one choice will take, from a short trial of it. The answer never depends on this."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.choice import Chooser
from fewest.auto.config import Config
from fewest.auto.inner_fold import Candidate
from fewest.auto.race import ROWS_BEFORE_DROPPING, Race
from fewest.auto.stages import all_settings, first_candidates
from fewest.data import Dataset

# Measured over many tables: a fold costs far less once candidates may be dropped, and the later
# stages add to the first.
_LATER_FOLD_SHARE = 0.18
_STAGES_GROWTH = 1.5
_EVERY = 3


@dataclass(frozen=True)
class Timing:
    n_pipelines: int
    n_candidates: int
    """Pipelines, sizes and settings in the first stage."""
    n_fits: int
    seconds: float
    rows_compared: int


def probe(data: Dataset, config: Config) -> Timing:
    """Time the orders and a third of the first candidates on one fold, and scale up."""
    chooser = Chooser(data, config)
    race = chooser.race
    settings = {each: all_settings(race, each) for each in range(len(chooser.pipelines))}
    candidates = list(dict.fromkeys(first_candidates(race, settings)))[: config.max_evaluations]
    ordering, fitting = _time_one_fold(race, candidates)
    seen = np.cumsum([0, *(len(test) for _, test in race.splits[:-1])])
    passes = float(np.where(seen < ROWS_BEFORE_DROPPING, 1, _LATER_FOLD_SHARE).sum())
    n_candidates = sum(len(each.settings) for each in candidates)
    # Each size of the curve has its finalists in every fold, and a larger final model.
    per_size = config.work.finalists * len(race.splits) + config.work.refit_factor
    curve = len(config.grid) * per_size * fitting / max(len(candidates), 1)
    return Timing(
        len(chooser.pipelines),
        n_candidates,
        round(n_candidates * passes * _STAGES_GROWTH),
        ordering * (len(race.splits) + 1) + fitting * passes * _STAGES_GROWTH + curve,
        chooser.sample.n_rows,
    )


def _time_one_fold(race: Race, candidates: list[Candidate]) -> tuple[float, float]:
    """The seconds that one fold needs to order the columns, and to fit every candidate."""
    from fewest.core.compiled import stopwatch

    tried = _spread(candidates)
    with stopwatch() as now:
        started = now()
        for each in candidates:
            race.folds[0].subset(race.pipelines[each.pipeline], each.size)
        ordered = now()
        for at in tried:
            race.attempt(candidates[at], 0)
        return ordered - started, (now() - ordered) * len(candidates) / max(len(tried), 1)


def _spread(candidates: list[Candidate]) -> list[int]:
    """Every third candidate, starting at another size in each pipeline."""
    pipelines = np.array([each.pipeline for each in candidates])
    places = np.arange(len(candidates)) - np.array(
        [np.argmax(pipelines == each) for each in pipelines]
    )
    return np.flatnonzero((places + pipelines) % _EVERY == 0).tolist()
