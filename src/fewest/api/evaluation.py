"""A finished run, judged on rows that it has never seen."""

from dataclasses import dataclass
from typing import Any

from fewest.core.errors import Notice
from fewest.core.metrics import METRICS
from fewest.record.wording import figure, interval
from fewest.stats.estimate import Estimate


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Estimate):
    """An `Estimate` from untouched rows, beside the one that was made beforehand."""

    rows: int
    expected: Estimate | None
    """The run's own estimate, where it has one in this metric."""
    warnings: tuple[Notice, ...]

    @property
    def miss(self) -> float | None:
        """This value less the one that was expected."""
        return None if self.expected is None else self.value - self.expected.value

    def to_dict(self) -> dict[str, Any]:
        """The document that ``fewest evaluate --json`` prints."""
        names = ("metric", "value", "low", "high", "method", "confidence", "rows", "miss")
        return {name: getattr(self, name) for name in names} | {
            "expected": None if self.expected is None else vars(self.expected),
            "warnings": [warning_dict(each) for each in self.warnings],
        }

    def lines(self) -> dict[str, str]:
        metric = METRICS[self.metric]
        found = f"{metric.title} {figure(self.value, metric)} ({interval(self, metric)})"
        lines = {"Measured": f"{found} on {self.rows:,} rows"}
        if (expected := self.expected) is not None:
            gap = self.value - expected.value
            side = "worse" if (gap < 0 if metric.gain else gap > 0) else "better"
            place = "inside" if expected.low <= self.value <= expected.high else "outside"
            lines["Expected"] = f"{figure(expected.value, metric)} ({interval(expected, metric)})"
            amount = figure(abs(gap), metric).replace("%", " points")
            lines["Miss"] = f"{amount} {side} than expected, {place} the expected interval"
        return lines

    def __repr__(self) -> str:
        lines = [f"Warning: {each.message}" for each in self.warnings]
        return "\n".join(lines + [f"{name:<10}{text}" for name, text in self.lines().items()])

    __str__ = __repr__


def warning_dict(notice: Notice) -> dict[str, Any]:
    return {"code": notice.code, "message": notice.message, "columns": list(notice.columns)}
