"""The .632 and .632+ estimates, which mix the out-of-bag loss with the training loss."""

import numpy as np

from fewest.assessment.loop import Experiment, Runner
from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult
from fewest.core.arrays import Array, Floats
from fewest.metrics import Metric
from fewest.stats.bootstrap import point_632
from fewest.stats.estimate import Estimate
from fewest.stats.holdout import defined_loss

_MOST_PAIRS = 1_000_000


def mixed_estimate(
    experiment: Experiment, out_of_bag: Pooled, method: str, confidence: float, runner: Runner
) -> Estimate:
    """The interval is that of the out-of-bag loss, stretched to serve the mixture as well."""
    metric, target, weights = experiment.metric, experiment.data.target, experiment.data.weights
    (fit,) = runner.run(_on_own_rows, experiment, [0], FoldResult, "Fitting all rows")
    training = defined_loss(metric, target, fit.predictions, weights)
    chance = no_information(metric, target, fit.predictions, weights) if "+" in method else None
    loss = point_632(training, out_of_bag.loss, chance)
    span = out_of_bag.span_reaching(loss, confidence)
    return Estimate.from_loss(metric, loss, span, method, confidence)


def no_information(metric: Metric, target: Array, predictions: Array, weights: Floats) -> float:
    """The loss when each target meets every prediction; in large data, an even sample of them."""
    count = len(target)
    order = np.argsort(target, kind="stable")
    shifts = np.linspace(0, count, min(count, max(_MOST_PAIRS // count, 20)), endpoint=False)
    own = np.tile(order, len(shifts))
    other = np.concatenate([np.roll(order, round(shift)) for shift in shifts])
    return metric.loss(target[own], predictions[other], weights[own] * weights[other])


def _on_own_rows(experiment: Experiment, index: int) -> FoldResult | None:
    everything = np.arange(experiment.data.n_rows)
    return experiment.judge(experiment.procedures[index], (everything, everything))
