"""A user's own metric: a scikit-learn scorer, the name of one, or ``f(y_true, y_pred)``.

What fewest must know of it, such as which way is better, is found by trying it on made-up
predictions for the real target.
"""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names, log_loss

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError, cause_of, unknown
from fewest.metrics.metric import Metric, Needs, Task
from fewest.metrics.own_calls import OwnCall, RowFacts, is_scorer
from fewest.metrics.own_influence import by_resampling
from fewest.metrics.registry import METRICS, find_metric, get_metric

_THRESHOLDS = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.9, 0.06, 0.02])
"""Nearest to a half first, since the first of equals wins."""
_TRIAL_ROWS = 2000


@dataclass(frozen=True)
class OwnMetric:
    """All that is known of a user's metric besides its code. A saved run holds only this."""

    name: str
    needs: Needs
    gain: bool
    interval: Literal["rate", "log", "normal"] = "normal"
    is_negated: bool = False
    """Whether the user's figure is a loss under scikit-learn's minus sign."""
    is_total: bool = False
    """Whether the user's figure grows with the rows, and so is divided by their number."""
    cost_of_mistake: float = 0.0
    takes_weights: bool = False
    scorer_name: str | None = None
    """scikit-learn's name for it, from which it can be made again."""

    def restored(self, classes: Array | None) -> Metric:
        given = _gone if self.scorer_name is None else get_scorer(self.scorer_name)
        codes = None if classes is None else np.arange(len(classes))
        return self.calling(OwnCall(given, True, self.needs, codes, self.takes_weights))

    def calling(self, call: OwnCall) -> Metric:
        loss, side = OwnLoss(self, call), "higher" if self.gain else "lower"
        return Metric(
            self.name,
            self.name.replace("_", " "),
            self.needs,
            loss,
            gain=self.gain,
            meaning=f"Your own metric; {side} is better.",
            unit="fraction" if self.interval == "rate" else "target",
            best_constant=None if call.facts else loss.best_constant,
            threshold=loss.thresholds if self.needs == "label" else None,
            interval=self.interval,
            influence=loss.influences,
            cost_of_mistake=self.cost_of_mistake,
            own=self,
        )


def _gone(*arguments: Any, **keywords: Any) -> float:
    raise InputError(
        "A saved run holds no code, so its own metric is not at hand. Give the metric again, "
        "or name a built-in one."
    )


@dataclass(frozen=True)
class OwnLoss:
    """A user's figure as a loss."""

    facts: OwnMetric
    call: OwnCall
    _known: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)

    def __call__(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        return np.array(
            [self._once(self._whole, target, candidate, weights) for candidate in predictions]
        )

    def influences(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        return self._once(self._resampled, target, predictions, weights)

    def thresholds(self, target: Ints, chances: Floats, weights: Floats) -> Floats:
        losses = [
            self(target, (chances > threshold).astype(np.intp), weights)
            for threshold in _THRESHOLDS
        ]
        return _THRESHOLDS[np.nan_to_num(losses, nan=np.inf).argmin(axis=0)]

    def best_constant(self, target: Array, weights: Floats) -> Array | None:
        """The best class; or the best of the mean and some quantiles."""
        if self.facts.needs == "label":
            guesses = np.argsort(-np.bincount(target, weights), kind="stable")[:10]
        elif self.facts.needs == "value":
            shares = [0.5, 0.05, 0.1, 0.25, 0.75, 0.9, 0.95]
            guesses = np.append(np.average(target, weights=weights), np.quantile(target, shares))
        else:
            return None
        losses = self(target, np.repeat(guesses[:, None], len(target), axis=1), weights)
        return guesses[[np.nan_to_num(losses, nan=np.inf).argmin()]]

    def _once(self, work: Callable[..., Any], *arrays: Array) -> Any:
        """A call is slow, and the sizes of a run ask about the same predictions again and again."""
        key = work.__name__, hash(tuple(array.tobytes() for array in arrays))
        if key not in self._known:
            self._known[key] = work(*arrays)
        return self._known[key]

    def _whole(self, target: Array, predictions: Array, weights: Floats) -> float:
        return self._on(target, predictions, weights, np.arange(len(target)))

    def _resampled(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        loss_on = partial(self._on, target, predictions, weights)
        return by_resampling(loss_on, target, predictions, weights)

    def _on(self, target: Array, predictions: Array, weights: Floats, positions: Ints) -> float:
        try:
            value = self.call.on(positions, target, predictions, weights)
        except InputError:
            raise
        except (ValueError, ZeroDivisionError):
            return np.nan  # As where a resample lacks a class.
        if self.facts.is_total:
            is_weighted = self.call.takes_weights and np.ptp(weights[positions]) > 0
            value /= weights[positions].sum() if is_weighted else len(positions)
        value = -value if self.facts.is_negated else value
        return 1 - value if self.facts.gain else value


def is_own(metric: Any) -> bool:
    if isinstance(metric, str):
        return find_metric(metric.lower()) is None and metric in get_scorer_names()
    return callable(metric)


def resolve_metric(
    metric: Any,
    task: Task,
    target: Array,
    classes: Array | None,
    *,
    is_weighted: bool = False,
    has_probabilities: bool = True,
    facts: RowFacts | None = None,
    keywords: Collection[str] = (),
) -> Metric:
    """A built-in metric by name, or else the user's own.

    ``facts`` can give it more of the rows than their predictions, and ``keywords`` are the further
    parameters that it has asked for.
    """
    if not is_own(metric):
        if isinstance(metric, str) and metric.startswith("neg_") and not find_metric(metric):
            raise unknown("metric", metric, get_scorer_names())
        return get_metric(metric, task)
    if task not in ("classification", "regression"):
        raise InputError(f"An own metric cannot judge {task}. Name a built-in one.")
    given, name = (get_scorer(metric), metric) if isinstance(metric, str) else (metric, None)
    # A scorer's name cannot say which class is positive, but codes can.
    labels = np.arange(len(classes)) if name and classes is not None else classes
    plain = OwnCall(given, is_scorer(given, keywords), "value", labels)
    calls = [] if keywords else [plain]
    calls += [replace(plain, facts=facts, rows=np.arange(len(target)))] * (facts is not None)
    forms = _forms(given, plain.is_scorer, classes, has_probabilities)
    trial = _first_that_works([replace(c, needs=n) for c in calls for n in forms], target)
    takes_weights = trial.takes_weights()
    if is_weighted and not takes_weights:
        raise InputError(
            "The metric takes no sample_weight, so it would ignore the weights. "
            "Add that argument to it, or use a built-in metric."
        )
    found = replace(_examined(trial, name), takes_weights=takes_weights)
    return found.calling(replace(trial.call, takes_weights=takes_weights))


def _forms(given: Any, scorer: bool, classes: Array | None, has_proba: bool) -> list[Needs]:
    """The forms of prediction to try. A function tells by the name of its second parameter."""
    if classes is None:
        return ["value"]
    graded: list[Needs] = ["proba", "score"] if has_proba else ["score", "proba"]
    if scorer:
        return ["label", *graded]
    names = [*inspect.signature(given).parameters, "", ""]
    if "prob" in names[1] or given is log_loss:
        return ["proba"]
    return graded if "score" in names[1] else ["label"]


@dataclass(frozen=True)
class _Trial:
    """Calls a metric on made-up predictions for some rows of the real target."""

    call: OwnCall
    target: Array

    @property
    def rows(self) -> Ints:
        """Spread over the target's range, and with every class."""
        order = np.argsort(self.target, kind="stable")
        some = order[:: 1 + len(order) // _TRIAL_ROWS]
        if self.call.classes is None:
            return some
        return np.union1d(some, np.unique(self.target, return_index=True)[1])

    def value(self, said: Array, rows: Ints | None = None, weights: Floats | None = None) -> float:
        """The figure for a model that takes ``said`` for the target."""
        rows = self.rows if rows is None else rows
        return self.call.on(rows, self.target, self._in_form(said), weights)

    @property
    def shuffled(self) -> Array:
        return np.random.default_rng(0).permutation(self.target)

    def takes_weights(self) -> bool:
        weighing = replace(self, call=replace(self.call, takes_weights=True))
        try:
            weighing.value(self.shuffled, weights=1.0 + np.arange(len(self.target)) % 2)
        except (TypeError, ValueError):
            return False
        return True

    def _in_form(self, said: Array) -> Array:
        if self.call.classes is None or self.call.needs == "label":
            return said
        count = len(self.call.classes)
        if self.call.needs == "score" and count == 2:
            return 2.0 * said - 1
        return (said[:, None] == np.arange(count)).astype(np.float64)


def _first_that_works(calls: list[OwnCall], target: Array) -> _Trial:
    errors: list[Exception] = []
    for call in calls:
        trial = _Trial(call, target)
        try:
            trial.value(trial.shuffled)
        except Exception as error:
            errors.append(error)
        else:
            return trial
    informative = [
        failure for failure in errors if not re.search("two kinds|_Replay|_Unseen", str(failure))
    ]
    first = (informative or errors)[-1 if calls[-1].facts else 0]
    cause = cause_of(first)[:300].rstrip(".")
    beyond = "the rows' other values" if calls[-1].facts is None else "a second kind of prediction"
    raise InputError(
        f"The metric fails on predictions for this target ({cause}). It is shown the target and "
        f"held-out predictions, and can use neither the fitted model nor {beyond}."
    ) from first


def _examined(trial: _Trial, scorer_name: str | None) -> OwnMetric:
    call, target = trial.call, trial.target
    best, chance = trial.value(target), trial.value(trial.shuffled)
    name, is_negated = _name_and_sign(call.given, scorer_name)
    gain = not is_negated if call.is_scorer else _is_gain(trial, best, chance)
    twice = np.tile(trial.rows, 2)
    doubled = [trial.value(said, twice) for said in (target, trial.shuffled)]
    is_total = any((best, chance)) and np.allclose(doubled, [2 * best, 2 * chance], 1e-6, 0)
    interval: Any = "log" if abs(best - gain) < 1e-9 and not (gain and is_total) else "normal"
    if interval == "log" and gain and call.classes is not None:
        all_wrong = trial.value((target + 1) % len(call.classes))
        interval = "rate" if all_wrong == 0 else "log"
    name += "_per_row" * bool(is_total)
    name = f"own_{name}" if name in METRICS else name
    mistake = 0.0 if call.classes is None or is_total else 2 * abs(chance - best)
    # The trial's probabilities are certain, which a logarithm would punish without limit.
    mistake = (
        mistake if call.needs == "label" else min(mistake, METRICS["log_loss"].cost_of_mistake)
    )
    facts = gain, interval, is_negated, bool(is_total), mistake
    return OwnMetric(name, call.needs, *facts, scorer_name=scorer_name)


def _is_gain(trial: _Trial, best: float, chance: float) -> bool:
    if not abs(best - chance) > 1e-9 * max(abs(best), abs(chance), np.std(trial.target) * 1e-3):
        raise InputError(
            "The metric rates perfect predictions like random ones, so it does not tell which way "
            "is better. Wrap it in sklearn.metrics.make_scorer, with greater_is_better."
        )
    return best > chance


def _name_and_sign(given: Callable[..., Any], scorer_name: str | None) -> tuple[str, bool]:
    """A scorer from ``make_scorer`` tells its function and its sign in its ``repr`` alone."""
    if scorer_name is not None:
        return scorer_name.removeprefix("neg_"), scorer_name.startswith("neg_")
    made = re.match(r"make_scorer\(([^,]*)(, greater_is_better=False)?", repr(given))
    name = made[1] if made else getattr(getattr(given, "func", given), "__name__", "")
    return name if name.isidentifier() else "own_metric", bool(made and made[2])
