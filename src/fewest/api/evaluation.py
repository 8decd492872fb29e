"""A finished run, judged on rows that it has never seen."""

from dataclasses import dataclass, field
from math import hypot
from typing import Any

from fewest.api.documents import document, monitoring_keys, take, validation_keys
from fewest.core.errors import Notice, counted
from fewest.core.terminal import printable_lines
from fewest.metrics import METRICS, Metric
from fewest.metrics.own import OwnMetric
from fewest.record.decisions import threshold_lines
from fewest.record.monitoring import RateWords, monitoring_lines, table_lines
from fewest.record.validation import further_lines, subgroup_lines
from fewest.record.wording import figure, interval
from fewest.stats.estimate import Estimate
from fewest.targets.thresholds import ThresholdRule
from fewest.validation.monitoring import Monitoring
from fewest.validation.summary import Validation


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Estimate):
    """An `Estimate` from untouched rows, beside the one that was made beforehand.

    The further keys of ``fewest evaluate --json``, such as ``psi`` and ``calibration_slope``, are
    attributes too.
    """

    rows: int
    expected: Estimate | None
    """The run's own estimate, where it has one in this metric."""
    warnings: tuple[Notice, ...]
    own_metric: OwnMetric | None = None
    metrics: dict[str, Estimate] = field(default_factory=dict)
    """The usual metrics for this kind of target, by name."""
    validation: Validation = field(default_factory=Validation)
    threshold: float | None = None
    rule: ThresholdRule | None = None
    joins: tuple[str, ...] = ()
    """How ``labels`` were joined to the rows, in sentences."""
    monitoring: Monitoring = field(default_factory=Monitoring)
    words: RateWords = field(default_factory=RateWords)

    def __getattr__(self, name: str) -> Any:
        """The further keys of the document, such as ``psi`` and ``calibration_slope``."""
        if name in (
            keys := validation_keys(Validation(), None, None) | monitoring_keys(Monitoring())
        ):
            return self._further_keys()[name]
        raise AttributeError(f"An evaluation has no {name!r}. It has {', '.join(keys)} and more.")

    @property
    def scale(self) -> Metric:
        """The metric itself, which says how its figures are shown."""
        return self.own_metric.restored(None) if self.own_metric else METRICS[self.metric]

    @property
    def miss(self) -> float | None:
        """This value less the one that was expected."""
        return None if self.expected is None else self.value - self.expected.value

    def to_dict(self) -> dict[str, Any]:
        """The document that ``fewest evaluate --json`` prints."""
        return document(
            **take(self, "metric", "value", "low", "high", "method", "confidence"),
            **take(self, "rows", "miss", "expected", "warnings"),
            metrics=list(self.metrics.values()),
            **self._further_keys(),
        )

    def _further_keys(self) -> dict[str, Any]:
        found = validation_keys(self.validation, self.threshold, self.rule)
        return found | monitoring_keys(self.monitoring)

    def __repr__(self) -> str:
        lines = [f"Warning: {each.message}" for each in self.warnings]
        answer = [f"{name:<13}{text}" for name, text in evaluation_lines(self).items()]
        return printable_lines("\n".join(lines + answer + evaluation_tables(self)))

    __str__ = __repr__


def evaluation_lines(found: Evaluation) -> dict[str, str]:
    """The answer as headings and their text."""
    metric = found.scale
    measured = f"{metric.title} {figure(found.value, metric)} ({interval(found, metric)})"
    lines = {"Data": " ".join(found.joins)} if found.joins else {}
    lines["Measured"] = f"{measured} on {counted(found.rows, 'row')}"
    if (expected := found.expected) is not None:
        lines["Expected"] = f"{figure(expected.value, metric)} ({interval(expected, metric)})"
        lines["Miss"] = _miss(found, expected)
    lines |= monitoring_lines(found.monitoring, found.words)
    lines |= threshold_lines(found.threshold, found.rule, found.validation)
    return lines | further_lines(found.metrics, found.metric, found.validation)


def evaluation_tables(found: Evaluation) -> list[str]:
    subgroups = subgroup_lines(found.validation, found.scale)
    return subgroups + table_lines(found.monitoring, found.validation.by, found.words)


def _miss(found: Evaluation, expected: Estimate) -> str:
    """A good figure is no good news from rows that were seen, or beside wrong probabilities."""
    metric, gap, watched = found.scale, found.value - expected.value, found.monitoring
    amount = figure(abs(gap), metric).replace("%", " points")
    is_worse = gap < 0 if metric.gain else gap > 0
    distance = f"{amount} {'above' if gap > 0 else 'below'} the estimate"
    if any(watched.seen):
        return f"{distance}, which says nothing, since the model has seen rows among these"
    place = "inside" if _agree(found, expected) else "outside"
    chance = f"{place} the range of chance for both figures"
    if (mismatch := watched.mismatch) is None or (is_worse and not mismatch.is_clear):
        return f"{amount} {'worse' if is_worse else 'better'} than expected, {chance}"
    verdict = "is miscalibrated" if mismatch.is_clear else "may be miscalibrated"
    rates = found.words.sentence(mismatch.agreement, mismatch.code)
    if is_worse:
        return f"{amount} worse than expected, {chance}; and the model {verdict}: {rates}"
    return f"{distance}, but the model {verdict}: {rates}"


def _agree(a: Estimate, b: Estimate) -> bool:
    """Both are uncertain, so their reaches towards each other add in squares (Zou and Donner)."""
    lower, upper = sorted((a, b), key=lambda each: each.value)
    return upper.value - lower.value <= hypot(lower.high - lower.value, upper.value - upper.low)
