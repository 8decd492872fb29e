"""Bootstrap bias correction: what the best of several fixed configurations is really worth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from fewest.assessment.findings import against_guess
from fewest.assessment.loop import Experiment
from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.assessment.summary import Assessment, summarise
from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.folds import Folds
from fewest.core.rows import Rows
from fewest.metrics import Metric
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Difference, Estimate, tail_risk
from fewest.stats.paired import difference_of, two_sided

_DRAWS = 500


def bias_corrected(
    target: Array,
    predictions: Array,
    metric: Metric,
    rows: Rows,
    seed: int,
    *,
    confidence: float = 0.95,
) -> Estimate:
    """The estimate for "take the configuration that cross-validates best" (BBC-CV).

    ``predictions`` is ``(configurations, rows, ...)``: for each row of ``target``, what each
    configuration said when that row was held out. Rows are resampled; the winner on the drawn
    rows is scored on the others (Tsamardinos, Greasidou and Borboudakis, 2018). The
    configurations must have been fixed before any of them was scored.
    """
    risk, predictions = tail_risk(confidence), np.asarray(predictions)
    if predictions.ndim < 2 or predictions.shape[1] != len(target) or len(predictions) == 0:
        raise InputError("Give the predictions of each configuration, one for each row.")
    usable = np.isfinite(predictions).reshape(len(predictions), -1).all(axis=1)
    if not usable.any():
        raise InputError("Every configuration has missing predictions. Check the model's input.")
    predictions = predictions[usable]
    winner = _best(metric, target, predictions, rows.weights)
    pool = _as_pool(predictions[winner], target, rows, metric)
    low, high = pool.span(confidence)
    losses = list(_out_of_bag(metric, target[pool.rows], predictions[:, pool.rows], pool, seed))
    if len(losses) < _DRAWS / 10:
        raise InputError("Too few rows or groups of some class to resample. Use method='nested'.")
    loss = float(np.mean(losses))
    # Percentiles alone collapse when the winner makes almost no mistakes.
    span = min(low, np.quantile(losses, risk)), max(high, np.quantile(losses, 1 - risk))
    return Estimate.from_loss(metric, loss, span, "bbc", confidence)


def summarise_best(
    experiment: Experiment, results: Sequence[Sequence[FoldResult]], seed: int, confidence: float
) -> Assessment:
    """The assessment of the best configuration, given the folds of each, corrected for its luck."""
    scheme, metric = experiment.scheme, experiment.metric
    target, rows = experiment.data.target, experiment.data.rows
    pools = [experiment.pooled(each) for each in results]
    winner = int(np.argmin([pool.loss for pool in pools]))
    found = summarise(experiment, results[winner], confidence=confidence)
    tested, predictions = pools[0].rows, np.array([pool.predictions for pool in pools])
    estimate = bias_corrected(
        target[tested], predictions, metric, rows.take(tested), seed, confidence=confidence
    )
    against = _moved(found.against_baseline, estimate.value - found.estimate.value, metric)
    stale = list(against_guess(found.against_baseline))
    return replace(
        found,
        estimate=estimate,
        inflation=None,
        against_baseline=against,
        description=f"{scheme.description}, corrected for choosing among {len(pools)} candidates",
        n_fits=len(scheme) * len(pools),
        selection_score=float(metric.score(np.array(pools[winner].loss))),
        notices=(*against_guess(against), *(each for each in found.notices if each not in stale)),
    )


def _moved(found: Difference, shift: float, metric: Metric) -> Difference:
    """The same comparison, with the winner's luck taken out of it."""
    reach = max(found.high - found.value, found.value - found.low)
    gap = (found.value + shift) * metric.sign
    p_value = two_sided(gap, reach / -float(ndtri(tail_risk(found.confidence))), np.inf)
    names, span = (found.first, found.second), (gap - reach, gap + reach)
    return difference_of(names, metric, gap, span, p_value, found.method, found.confidence)


def _best(metric: Metric, target: Array, predictions: Array, weights: Floats | None) -> int:
    return int(np.argmin(np.nan_to_num(metric.losses(target, predictions, weights), nan=np.inf)))


def _as_pool(predictions: Array, target: Array, rows: Rows, metric: Metric) -> Pooled:
    everything = Scheme("bbc", Folds(len(target), (np.arange(len(target)),)), (0,), "")
    return Pooled.of(everything, [FoldResult(predictions)], target, rows, metric)


def _out_of_bag(
    metric: Metric, target: Array, predictions: Array, pool: Pooled, seed: int
) -> Iterator[float]:
    random, weights = np.random.default_rng(seed), pool.design.weights
    owners = _owners(pool.design)
    count = owners.max() + 1
    n_classes = len(np.unique(target)) if metric.task == "classification" else 0
    for _ in range(_DRAWS):
        times = np.bincount(random.integers(count, size=count), minlength=count)[owners]
        drawn, rest = np.flatnonzero(times), np.flatnonzero(times == 0)
        if rest.size and all(metric.is_defined_on(target[s], n_classes) for s in (drawn, rest)):
            best = _best(metric, target[drawn], predictions[:, drawn], (weights * times)[drawn])
            yield metric.loss(target[rest], predictions[best, rest], weights[rest])


def _owners(design: SamplingDesign) -> Ints:
    """What is resampled: whole groups, stretches of time, or else rows."""
    clusters = design.groups if design.groups is not None else design.periods
    return np.arange(len(design.weights)) if clusters is None else clusters
