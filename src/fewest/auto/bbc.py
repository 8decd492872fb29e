"""A choice among candidates fixed beforehand, whose optimism the bootstrap can correct."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.assessment.bbc import bias_corrected
from fewest.auto.choice import Choice, Chooser
from fewest.auto.race import Race
from fewest.auto.stages import all_settings, first_candidates
from fewest.core.arrays import Array, Floats
from fewest.stats.estimate import Estimate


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
    rows, first = np.unique(np.concatenate([test for _, test in race.splits]), return_index=True)
    guess = data.response.constant(metric.needs, data.rows.weights, len(rows))
    configurations = [(each, setting) for each in scores for setting in each.candidate.settings]
    parts = [_cross_calibrated(race, race.held_out(each.candidate)) for each in scores]
    predictions = np.concatenate([guess[None], *(part[:, first] for part in parts)])
    losses = metric.losses(data.target[rows], predictions, surrogate.given_weights[first])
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


def _cross_calibrated(race: Race, outputs: Floats) -> Array:
    """Predictions for each fifth of the rows, through a calibration learned on the others."""
    surrogate, config = race.surrogate, race.config
    parts, pieces = surrogate.owners % 5, []
    for part in np.unique(parts):
        others = parts != part
        response, weights = (
            surrogate.response.take(np.flatnonzero(others)),
            surrogate.given_weights[others],
        )
        decision = response.decision(outputs[:, others], weights, config.metric)
        pieces.append(decision.predictions(outputs[:, ~others], config.metric.needs))
    return np.concatenate(pieces, axis=1)[:, np.argsort(np.argsort(parts, kind="stable"))]
