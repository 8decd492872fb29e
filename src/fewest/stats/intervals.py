"""An interval for the loss of any built-in metric, from predictions and their design.

Rates get a binomial interval on the number of independent rows that they are worth. Losses with
no upper limit get an interval on the log scale, which leans upwards as their errors do.
"""

from dataclasses import dataclass
from math import exp, hypot, sqrt

import numpy as np
from scipy.special import ndtri

from fewest.core.arrays import Array, Bools, Floats, Ints
from fewest.metrics import Metric
from fewest.metrics.influence import of_mean
from fewest.stats.binomial import clopper_pearson, wilson
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Span, tail_risk


@dataclass(frozen=True)
class Intervals:
    """Intervals for one design. With ``exact``, rates get Clopper-Pearson instead of Wilson."""

    design: SamplingDesign
    confidence: float = 0.95
    exact: bool = False

    def around(self, loss: float, metric: Metric, target: Array, predictions: Array) -> Span:
        """The interval for ``loss``, which is what ``metric`` makes of these predictions."""
        if metric.interval == "binomial":
            return self._share(predictions != target)
        if metric.interval == "per_class":
            return self._balanced(target, predictions != target)
        if metric.interval == "f1" and max(target.max(), predictions.max()) < 2:
            return self._binary_f1(target, predictions)
        moves = metric.influences(target, predictions, self.design.weights)
        if metric.interval == "normal":
            reach = self.design.quantile(self.confidence) * sqrt(
                self.design.variance(moves) * self.design.inflation
            )
            return loss - reach, loss + reach
        if metric.interval != "log":
            most = self._most_rows(metric, loss, target, predictions)
            return self._rate(loss, _worth(loss, moves, self.design, most))
        variance = self.design.variance(moves) * self.design.inflation
        low, high = self._unbounded(loss, variance, metric)
        return low, min(high, metric.ceiling * (1 if predictions.shape[1:] == (2,) else 2))

    def _rate(self, rate: float, rows: float) -> Span:
        # Student's wider quantile enters as fewer rows (Korn and Graubard).
        student = self.design.quantile(self.confidence) / ndtri(tail_risk(self.confidence))
        rows = rows / (self.design.inflation * student**2)
        interval = clopper_pearson if self.exact else wilson
        return interval(min(max(rate, 0), 1) * rows, rows, confidence=self.confidence)

    def _share(self, wrong: Bools) -> Span:
        return self._rate(*_rate_and_worth(wrong, self.design))

    def _balanced(self, target: Ints, wrong: Bools) -> Span:
        """An interval for each class, with their reaches added in squares (Zou and Donner)."""
        members = [target == code for code in np.unique(target)]
        rates, rows = np.transpose(
            [_rate_and_worth(wrong[chosen], self.design.among(chosen)) for chosen in members]
        )
        if not self.design.is_simple:
            most = [self.design.among(chosen).n_rows for chosen in members]
            rows = np.minimum(rows / self._coupling(members, wrong), most)
        lows, highs = np.transpose([self._rate(*pair) for pair in zip(rates, rows, strict=True)])
        below, above = hypot(*(rates - lows)), hypot(*(highs - rates))
        return (rates.sum() - below) / len(rates), (rates.sum() + above) / len(rates)

    def _coupling(self, members: list[Bools], wrong: Bools) -> float:
        """The variance of the sum of the class rates over the sum of their variances.

        It differs from one where a cluster holds several classes, whose errors then move together.
        """
        moves, apart = np.zeros(len(wrong)), 0.0
        for chosen in members:
            moves[chosen] = of_mean(wrong[chosen], self.design.weights[chosen])
            apart += self.design.among(chosen).variance(moves[chosen])
        return self.design.variance(moves) / apart if apart > 0 else 1.0

    def _binary_f1(self, target: Ints, labels: Ints) -> Span:
        """F1 is a function of one rate: that of mistakes among rows that are or seem positive."""
        involved = (target == 1) | (labels == 1)
        if not involved.any():
            return 0.0, 1.0
        wrong = (labels != target)[involved]
        low, high = self._rate(*_rate_and_worth(wrong, self.design.among(involved)))
        return low / (2 - low), high / (2 - high)

    def _most_rows(self, metric: Metric, loss: float, target: Ints, predictions: Array) -> float:
        """A ceiling on what the rows are worth, for samples too clean to show their variance."""
        if metric.worth is not None:
            return self.design.n_rows * metric.worth(target)
        binary = metric.needs == "score" and predictions.ndim == 1
        sides = [target == code for code in ([1] if binary else np.unique(target))]
        rows = np.array([self.design.among(side).n_rows for side in sides])
        if metric.compares_pairs:
            others = np.array([self.design.among(~side).n_rows for side in sides])
            # Hanley and McNeil's variance in Newcombe's symmetric form, as a number of rows.
            shape = loss / (1 + loss) + (1 - loss) / (2 - loss)
            rows = rows * others / (1 + ((rows + others) / 2 - 1) * shape)
        return float(len(rows) ** 2 / (1 / rows).sum())

    def _unbounded(self, loss: float, variance: float, metric: Metric) -> Span:
        design, z = self.design, self.design.quantile(self.confidence)
        count = len(design.weights) / design.copies
        variance *= count / max(count - 1, 1)
        stretch = exp(min(z * sqrt(variance) / loss, 50 / metric.power)) if loss > 0 else 1.0
        unseen = metric.cost_of_mistake * z * z / (z * z + design.n_groups)
        return loss / stretch, loss + hypot(loss * (stretch - 1), unseen)


def _rate_and_worth(wrong: Bools, design: SamplingDesign) -> tuple[float, float]:
    rate = float(np.average(wrong, weights=design.weights))
    return rate, _worth(rate, of_mean(wrong, design.weights), design, design.n_rows)


def _worth(rate: float, moves: Floats, design: SamplingDesign, most: float) -> float:
    """How many independent rows would give a rate this variance, up to ``most``.

    A rate of zero shows no variance. One imagined mistake, shared by a whole group, fills the gap.
    """
    if_alike = most * design.n_groups / design.n_rows
    spread, imagined = max(rate * (1 - rate), 0), 1 / design.n_rows
    return min(most, (spread + imagined) / (design.variance(moves) + imagined / if_alike))
