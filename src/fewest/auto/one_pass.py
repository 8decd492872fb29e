"""A choice among candidates fixed beforehand, whose optimism the bootstrap can correct."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.assessment.bias_correction import bias_corrected
from fewest.auto.choice import Choice, Chooser
from fewest.auto.decision import learn_decision
from fewest.auto.stages import all_settings, first_entries
from fewest.auto.tournament import Tournament
from fewest.core.arrays import Array, Floats
from fewest.core.metrics import constant_prediction
from fewest.stats.estimate import Estimate


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    baseline: float
    n_configurations: int


def choose_in_one_pass(chooser: Chooser) -> tuple[Choice, Corrected]:
    """Run every candidate on every fold, with no racing or refining, and take the very best."""
    tournament, metric = chooser.tournament, chooser.recipe.metric
    settings = {each: all_settings(tournament, each) for each in range(len(chooser.pipelines))}
    entries = [each for each in first_entries(tournament, settings) if tournament.is_legal(each)]
    standings = tournament.complete(entries[: chooser.recipe.max_evaluations])
    tournament.finished.update({each.entry: each for each in standings})
    judge, data = tournament.judge, chooser.sample
    rows, first = np.unique(
        np.concatenate([test for _, test in tournament.splits]), return_index=True
    )
    guess = constant_prediction(
        metric.needs, data.target, data.rows.weights, data.n_classes, len(rows)
    )
    configurations = [(each, setting) for each in standings for setting in each.entry.settings]
    parts = [_cross_calibrated(tournament, tournament.held_out(each.entry)) for each in standings]
    predictions = np.concatenate([guess[None], *(part[:, first] for part in parts)])
    losses = metric.losses(data.target[rows], predictions, judge.given_weights[first])
    skipped = 1 if chooser.recipe.menu.space.kept else 0
    best, winner = skipped + int(losses[skipped:].argmin()), None
    if best:
        standing, setting = configurations[best - 1]
        winner = replace(
            standing, setting=setting, outputs=tournament.held_out(standing.entry)[setting]
        )
    estimate = bias_corrected(
        data.target[rows], predictions[skipped:], metric, data.rows.take(rows), chooser.recipe.seed
    )
    return chooser.declare(winner), Corrected(
        estimate, metric.value(losses[0]), len(configurations)
    )


def _cross_calibrated(tournament: Tournament, outputs: Floats) -> Array:
    """Predictions for each fifth of the rows, through a calibration learned on the others."""
    judge, recipe = tournament.judge, tournament.recipe
    parts, pieces = judge.owners % 5, []
    for part in np.unique(parts):
        others = parts != part
        decision = learn_decision(
            outputs[:, others],
            judge.target[others],
            judge.given_weights[others],
            recipe,
            judge.n_classes,
        )
        pieces.append(decision.predictions(outputs[:, ~others], recipe.metric.needs))
    return np.concatenate(pieces, axis=1)[:, np.argsort(np.argsort(parts, kind="stable"))]
