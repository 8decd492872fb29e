"""A choice among candidates fixed beforehand, whose optimism the bootstrap can correct."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.assessment.bbc import bias_corrected
from fewest.assessment.schemes import scheme_from_folds
from fewest.assessment.summary import baseline_folds
from fewest.auto.choice import Choice, Chooser
from fewest.auto.race import Race
from fewest.auto.stages import all_settings, first_candidates
from fewest.core.arrays import Array, Floats
from fewest.core.folds import Folds, Split
from fewest.stats.estimate import Estimate

_PARTS = 5


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    baseline: float
    n_configurations: int


def choose_in_one_pass(chooser: Chooser) -> tuple[Choice, Corrected]:
    """Run every candidate on every fold, with no racing or refining, and take the very best."""
    race, metric = chooser.race, chooser.config.metric
    settings = {each: all_settings(race, each) for each in range(len(chooser.pipelines))}
    candidates = [each for each in first_candidates(race, settings) if race.is_legal(each)]
    scores = race.complete(candidates[: chooser.config.max_evaluations])
    race.finished.update({each.candidate: each for each in scores})
    surrogate, data = race.surrogate, chooser.sample
    scheme = scheme_from_folds(Folds.from_splits(data.n_rows, race.splits), data.rows)
    splits = _calibration_splits(race)
    judged = np.concatenate([own for _, own in splits])
    rows, first = np.unique(scheme.folds.held_out[judged], return_index=True)
    guess = np.concatenate([each.predictions for each in baseline_folds(scheme, data, metric)])
    configurations = [(each, setting) for each in scores for setting in each.candidate.settings]
    parts = [_cross_calibrated(race, race.held_out(each.candidate), splits) for each in scores]
    predictions = np.concatenate([guess[None, judged], *parts])[:, first]
    losses = metric.losses(data.target[rows], predictions, surrogate.given_weights[judged][first])
    skipped = 1 if chooser.config.constraints.space.kept else 0
    best, winner = skipped + int(losses[skipped:].argmin()), None
    if best:
        scored, setting = configurations[best - 1]
        winner = replace(scored, setting=setting, outputs=race.held_out(scored.candidate)[setting])
    estimate = bias_corrected(
        data.target[rows], predictions[skipped:], metric, data.rows.take(rows), chooser.config.seed
    )
    return chooser.declare(winner), Corrected(
        estimate, metric.value(losses[0]), len(configurations)
    )


def _calibration_splits(race: Race) -> list[Split]:
    """Among the held-out rows: those that calibrate each fifth, and that fifth.

    With time only earlier rows calibrate, so the earliest fifth is not judged.
    """
    held_out, time = np.concatenate([test for _, test in race.splits]), race.data.rows.time
    if time is None or not np.ptp(times := time[held_out]):
        parts = race.surrogate.owners % _PARTS
        pairs = [(parts != part, parts == part) for part in np.unique(parts)]
    else:
        parts = np.searchsorted(np.sort(times), times) * _PARTS // len(times)
        parts[times == times.max()] = max(parts.max(), 1)
        pairs = [(parts < part, parts == part) for part in np.unique(parts)[1:]]
    return [(np.flatnonzero(others), np.flatnonzero(own)) for others, own in pairs]


def _cross_calibrated(race: Race, outputs: Floats, splits: list[Split]) -> Array:
    surrogate, metric, pieces = race.surrogate, race.config.metric, []
    for others, own in splits:
        response, weights = surrogate.response.take(others), surrogate.given_weights[others]
        decision = response.decision(outputs[:, others], weights, metric)
        pieces.append(decision.predictions(outputs[:, own], metric.needs))
    return np.concatenate(pieces, axis=1)
