"""A choice among candidates fixed beforehand, whose optimism the bootstrap can correct."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.assessment.bbc import bias_corrected
from fewest.assessment.schemes import scheme_from_folds
from fewest.assessment.summary import baseline_folds
from fewest.auto.choice import Chooser
from fewest.auto.comparison import FIT_FAILURES, InnerFolds, OutOfTimeError, Tuned
from fewest.auto.config import Point
from fewest.auto.size_rule import SizeChoice
from fewest.core.arrays import Array, Floats
from fewest.core.folds import Folds, Split
from fewest.stats.estimate import Estimate

_PARTS = 5


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    baseline: float
    n_configurations: int


@dataclass(frozen=True)
class _Candidate:
    pipeline: int
    point: Point
    member: int
    setting: int


def choose_in_one_pass(chooser: Chooser) -> tuple[SizeChoice, Corrected | None]:
    """Take the very best single model, setting and size, and make it that size's only rival.

    Nothing is stacked, since weights that are fitted to held-out rows could not be corrected for.
    """
    try:
        return _choose(chooser)
    except OutOfTimeError:
        return chooser.verdict, None


def _choose(chooser: Chooser) -> tuple[SizeChoice, Corrected | None]:
    comparison, metric, data = chooser.comparison, chooser.config.metric, chooser.sample
    candidates, predictions = _run_all(chooser)
    if not candidates and chooser.config.largest:
        return chooser.verdict, None  # It names the failure.
    scheme = scheme_from_folds(Folds.from_splits(data.n_rows, comparison.splits), data.rows)
    judged = np.concatenate([own for _, own in _calibration_splits(comparison)])
    rows, first = np.unique(scheme.folds.held_out[judged], return_index=True)
    guess = np.concatenate([fold.predictions for fold in baseline_folds(scheme, data, metric)])
    table = np.concatenate([guess[None, judged], *predictions])[:, first]
    weights = comparison.surrogate.given_weights[judged][first]
    losses, skipped = (
        metric.losses(data.target[rows], table, weights),
        int(chooser.config.n_kept > 0),
    )
    best, size = skipped + int(losses[skipped:].argmin()), 0
    if best:
        winner = candidates[best - 1]
        size, chooser.rivals[winner.point] = winner.point.size, [_alone(winner, comparison)]
    estimate = bias_corrected(
        data.target[rows], table[skipped:], metric, data.rows.take(rows), chooser.config.seed
    )
    reason = f"The size is that of the best of {len(candidates):,} candidates on held-out rows."
    return SizeChoice(size, reason), Corrected(estimate, metric.value(losses[0]), len(candidates))


def _run_all(chooser: Chooser) -> tuple[list[_Candidate], list[Array]]:
    comparison, candidates, predictions = chooser.comparison, [], []
    for point in map(Point, chooser.sizes_by_urgency):
        for pipeline in chooser.portfolio.at(point.size):
            settings = comparison.all_settings(pipeline, point)
            try:
                outputs = comparison.outputs(pipeline, point, settings)
            except FIT_FAILURES as error:
                comparison.failures.append(" ".join(str(error).split()))
                continue
            tuned = comparison.combined(pipeline, point, settings, outputs)
            chooser.rivals.setdefault(point, []).append(tuned)
            for member, own in enumerate(outputs):
                candidates += [_Candidate(pipeline, point, member, at) for at in range(len(own))]
                predictions.append(_cross_calibrated(comparison, own))
    # A tie goes to the smaller size.
    order = np.argsort([candidate.point.size for candidate in candidates], kind="stable")
    return [candidates[at] for at in order], [
        np.concatenate(predictions)[order]
    ] if candidates else []


def _alone(winner: _Candidate, comparison: InnerFolds) -> Tuned:
    count = len(comparison.all_settings(winner.pipeline, winner.point))
    settings = tuple([winner.setting] * (at == winner.member) for at in range(count))
    outputs = comparison.outputs(winner.pipeline, winner.point, settings)
    tuned = comparison.combined(winner.pipeline, winner.point, ([winner.setting],), outputs)
    weights = tuple(float(at == winner.member) for at in range(count))
    return replace(
        tuned, settings=tuple(winner.setting * bool(own) for own in weights), weights=weights
    )


def _calibration_splits(comparison: InnerFolds) -> list[Split]:
    """Among the held-out rows: those that calibrate each fifth, and that fifth.

    With time only earlier rows calibrate, so the earliest fifth is not judged.
    """
    held_out, time = comparison.held_out, comparison.data.rows.time
    if time is None or not np.ptp(times := time[held_out]):
        parts = comparison.surrogate.owners % _PARTS
        pairs = [(parts != part, parts == part) for part in np.unique(parts)]
    else:
        parts = np.searchsorted(np.sort(times), times) * _PARTS // len(times)
        parts[times == times.max()] = max(parts.max(), 1)
        pairs = [(parts < part, parts == part) for part in np.unique(parts)[1:]]
    return [(np.flatnonzero(others), np.flatnonzero(own)) for others, own in pairs]


def _cross_calibrated(comparison: InnerFolds, outputs: Floats) -> Array:
    surrogate, metric, pieces = comparison.surrogate, comparison.config.metric, []
    for others, own in _calibration_splits(comparison):
        response, weights = surrogate.response.take(others), surrogate.given_weights[others]
        decision = response.decision(outputs[:, others], weights, metric)
        pieces.append(decision.predictions(outputs[:, own], metric.needs))
    return np.concatenate(pieces, axis=1)
