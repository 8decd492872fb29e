"""A finished run, judged on rows that it has never seen."""

from dataclasses import dataclass, field
from math import hypot
from typing import Any

from fewest.api.documents import document, take, validation_keys
from fewest.core.errors import Notice, counted
from fewest.core.terminal import printable_lines
from fewest.metrics import METRICS, Metric
from fewest.metrics.own import OwnMetric
from fewest.record.decisions import threshold_lines
from fewest.record.validation import further_lines, subgroup_lines
from fewest.record.wording import figure, interval
from fewest.stats.estimate import Estimate
from fewest.targets.thresholds import ThresholdRule
from fewest.validation.summary import Validation


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Estimate):
    """An `Estimate` from untouched rows, beside the one that was made beforehand."""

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

    def __getattr__(self, name: str) -> Any:
        """The further keys of the document, such as ``subgroups`` and ``calibration_slope``."""
        if name in (keys := validation_keys(Validation(), None, None)):
            return validation_keys(self.validation, self.threshold, self.rule)[name]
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
            **validation_keys(self.validation, self.threshold, self.rule),
        )

    def __repr__(self) -> str:
        lines = [f"Warning: {each.message}" for each in self.warnings]
        answer = [f"{name:<13}{text}" for name, text in evaluation_lines(self).items()]
        return printable_lines(
            "\n".join(lines + answer + subgroup_lines(self.validation, self.scale))
        )

    __str__ = __repr__


def evaluation_lines(found: Evaluation) -> dict[str, str]:
    """The answer as headings and their text."""
    metric = found.scale
    measured = f"{metric.title} {figure(found.value, metric)} ({interval(found, metric)})"
    lines = {"Data": " ".join(found.joins)} if found.joins else {}
    lines["Measured"] = f"{measured} on {counted(found.rows, 'row')}"
    if (expected := found.expected) is not None:
        gap = found.value - expected.value
        side = "worse" if (gap < 0 if metric.gain else gap > 0) else "better"
        place = "inside" if _agree(found, expected) else "outside"
        lines["Expected"] = f"{figure(expected.value, metric)} ({interval(expected, metric)})"
        amount = figure(abs(gap), metric).replace("%", " points")
        lines["Miss"] = (
            f"{amount} {side} than expected, {place} the range of chance for both figures"
        )
    lines |= threshold_lines(found.threshold, found.rule, found.validation)
    return lines | further_lines(found.metrics, found.metric, found.validation)


def _agree(a: Estimate, b: Estimate) -> bool:
    """Both are uncertain, so their reaches towards each other add in squares (Zou and Donner)."""
    lower, upper = sorted((a, b), key=lambda each: each.value)
    return upper.value - lower.value <= hypot(lower.high - lower.value, upper.value - upper.low)
