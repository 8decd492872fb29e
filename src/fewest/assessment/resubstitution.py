"""The .632 and .632+ estimates, which mix the out-of-bag loss with the training loss."""

import numpy as np

from fewest.assessment.judging import FoldResult
from fewest.assessment.pooling import Pool
from fewest.assessment.study import Runner, Study
from fewest.core.arrays import Array, Floats
from fewest.core.metrics import Metric
from fewest.stats.bootstrap import point_632
from fewest.stats.estimate import Estimate
from fewest.stats.untouched import defined_loss

_MOST_PAIRS = 1_000_000


def mixed_estimate(
    study: Study, out_of_bag: Pool, method: str, confidence: float, runner: Runner
) -> Estimate:
    """The interval is that of the out-of-bag loss, stretched to serve the mixture as well."""
    metric, target = study.metric, study.target
    (fit,) = runner.run(_on_own_rows, study, [0], FoldResult, "Fitting all rows")
    weights = np.ones(len(target)) if study.rows.weights is None else study.rows.weights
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


def _on_own_rows(study: Study, index: int) -> FoldResult:
    everything = np.arange(len(study.target))
    return study.judge(index, (everything, everything))
