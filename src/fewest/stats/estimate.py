"""A figure with its interval, and the difference between two figures."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, Self

from fewest.core.errors import InputError
from fewest.metrics import Metric

Span = tuple[float, float]
"""The lower and upper end of an interval."""


@dataclass(frozen=True)
class Estimate:
    """A metric and its interval, on the scale that users know: AUC, and not one minus AUC.

    Examples
    --------
    >>> print(Estimate(0.91, 0.862, 0.94, "auc", "nested"))
    auc 0.91 (95% interval 0.862 to 0.94)
    """

    value: float
    low: float
    high: float
    metric: str
    method: str
    confidence: float = 0.95

    @classmethod
    def from_loss(
        cls, metric: Metric, loss: float, span: Span, method: str, confidence: float
    ) -> Self:
        low, high = sorted(float(metric.value(end)) for end in span)
        value = float(metric.value(loss))
        return cls(value, min(low, value), max(high, value), metric.name, method, confidence)

    def __str__(self) -> str:
        return f"{self.metric} {self.value:.4g} ({_range(self.low, self.high, self.confidence)})"


@dataclass(frozen=True)
class Difference:
    """The metric of ``first`` minus that of ``second``, measured on the same rows.

    ``p_value`` is two-sided. ``verdict`` says how ``first`` stands to ``second``; ``"unclear"``
    means that the data cannot tell them apart, which does not show that they are equal.

    Examples
    --------
    >>> print(Difference("forest", "tree", -0.05, -0.08, -0.02, 0.001, "better", "ber", "paired"))
    forest is better than tree: ber differs by -0.05 (95% interval -0.08 to -0.02, p = 0.001)
    """

    first: str
    second: str
    value: float
    low: float
    high: float
    p_value: float
    verdict: Literal["better", "worse", "unclear"]
    metric: str
    method: str
    confidence: float = 0.95

    def __str__(self) -> str:
        claim = "cannot be told from" if self.verdict == "unclear" else f"is {self.verdict} than"
        return (
            f"{self.first} {claim} {self.second}: {self.metric} differs by {self.value:+.4g} "
            f"({_range(self.low, self.high, self.confidence)}, p = {self.p_value:.2g})"
            + ("" if self.explanation is None else f". {self.explanation}")
        )

    @property
    def explanation(self) -> str | None:
        """Why the verdict is not what the interval suggests, if it is not."""
        if (self.low <= 0 <= self.high) == (self.verdict == "unclear"):
            return None
        return (
            "The verdict follows the p-value, which allows for few rows or many comparisons "
            "where the interval does not."
        )


def tail_risk(confidence: float) -> float:
    """The risk that a two-sided interval leaves at each end."""
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise InputError(
            f"The confidence must lie between 0 and 1, not {confidence!r}. For 95%, give 0.95."
        )
    return (1 - float(confidence)) / 2


def _range(low: float, high: float, confidence: float) -> str:
    return f"{100 * confidence:.10g}% interval {low:.4g} to {high:.4g}"
