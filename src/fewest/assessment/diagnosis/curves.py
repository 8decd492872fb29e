"""The three studies of a diagnosis: fewer rows, other settings, and resampled rows."""

from collections.abc import Sequence
from math import log2, sqrt
from typing import Any

import numpy as np

from fewest.assessment.diagnosis.decomposition import Decomposition, Loss, average_terms, row_terms
from fewest.assessment.diagnosis.resampling import portion, resample
from fewest.assessment.diagnosis.result import Curve, Setting, SettingPoint
from fewest.assessment.diagnosis.trials import Losses, Trial, TrialResult, TrialRunner, first_line
from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError
from fewest.metrics import Metric

Series = list[tuple[Any, Losses]]


def by_rows(trials: TrialRunner, full: Losses, shares: Sequence[float], seed: int) -> Series:
    """Losses against the mean number of training rows. The held-out rows never change."""
    data, trains = trials.subject.data, trials.subject.trains
    found = {_mean_size(trains): full}
    for share in sorted(shares, reverse=True):
        parts = [
            portion(train, share, data.response.strata, data.rows, seed + fold)
            for fold, train in enumerate(trains)
        ]
        if (size := _mean_size(parts)) in found:
            continue
        if isinstance(losses := trials.measure(parts, {}), Exception):
            trials.leave_out(f"the learning curve at {size:,} rows", losses)
        else:
            found[size] = losses
    return sorted(found.items())


def last_slope(series: Series) -> tuple[float | None, float]:
    """The change in held-out loss over about the last doubling of rows, and its standard error."""
    *earlier, (most, last) = series
    if not earlier:
        return None, 0
    size, before = min(earlier, key=lambda point: abs(log2(most / point[0]) - 1))
    slopes = (last.by_fold - before.by_fold) / log2(most / size)
    error = _standard_error(slopes)
    # Without a spread, the slope can show no more than its own size.
    return float(slopes.mean()), abs(float(slopes[0])) if error is None else error


def by_setting(
    trials: TrialRunner, parameter: str, values: Sequence[Any], *, required: bool
) -> Series:
    """Losses at each value. A sweep that is ``required`` may not fail at all of them."""
    trains, series = trials.subject.trains, []
    for value in values:
        if isinstance(losses := trials.measure(trains, {parameter: value}), Exception):
            trials.leave_out(f"{parameter}={value!r}", losses)
        else:
            series.append((value, losses))
    if required and not series and isinstance(losses, Exception):
        raise InputError(
            f"No value of {parameter!r} can be fitted: {first_line(losses)}"
        ) from losses
    return series


def by_resample(
    trials: TrialRunner, count: int, best: Array | None, seed: int
) -> Decomposition | None:
    """Bias and variance over bootstrap samples of each fold's training rows."""
    data, folds = trials.subject.data, trials.subject.scheme.folds
    if data.response.plain_needs not in ("value", "label"):
        trials.leave_out(
            "bias and variance", InputError(f"{data.response.plural} have no such split")
        )
        return None
    kind: Loss = "squared" if data.classes is None else "zero_one"
    terms, failures = [], []
    for fold, (train, test) in enumerate(folds):
        random = np.random.default_rng([seed, fold])
        samples = [resample(train, data.response.strata, data.rows, random) for _ in range(count)]
        outcomes = trials.attempt([Trial(fold, sample, is_scored=False) for sample in samples])
        failures += [outcome for outcome in outcomes if isinstance(outcome, Exception)]
        table = np.array(
            [outcome.held_out for outcome in outcomes if isinstance(outcome, TrialResult)]
        )
        if len(table) < 2:
            trials.leave_out("bias and variance", failures[-1])
            return None
        target = data.target[test]
        terms.append(row_terms(table, target, target if best is None else best[test], kind))
    if failures:
        trials.leave_out(f"{len(failures)} of {count * len(terms)} resamples", failures[0])
    weights = data.rows.take(folds.held_out).weights
    return average_terms(terms, weights, kind, has_truth=best is not None)


def as_curve(axis: str, series: Series, metric: Metric) -> Curve:
    points = (
        SettingPoint(
            _plain(at),
            metric.value(losses.training),
            metric.value(losses.held_out),
            _standard_error(losses.by_fold),
        )
        for at, losses in series
    )
    return Curve(axis, tuple(points))


def _mean_size(trains: Sequence[Ints]) -> int:
    return round(sum(map(len, trains)) / len(trains))


def _standard_error(by_fold: Floats) -> float | None:
    return float(by_fold.std(ddof=1)) / sqrt(len(by_fold)) if len(by_fold) > 1 else None


def _plain(value: Any) -> Setting:
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = isinstance(value, Setting) and (not isinstance(value, float) or np.isfinite(value))
    return value if is_plain else repr(value)
