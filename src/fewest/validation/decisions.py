"""What comes of calling rows positive: at the model's threshold, and at any other."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.rows import effective_count
from fewest.metrics import METRICS, Metric
from fewest.stats.estimate import Estimate
from fewest.targets.thresholds import CLEARANCE, ThresholdRule
from fewest.validation.tested import Tested

RATES = ("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value")
EXPECTED_COST = "expected_cost"
_QUANTILES_OF_A_CLASS = 200


@dataclass(frozen=True)
class OperatingCurve:
    """The held-out sensitivity and specificity at each of some rising thresholds."""

    thresholds: Floats
    sensitivities: Floats
    specificities: Floats
    prevalence: float
    class_sizes: tuple[float, ...] = ()
    """The effective numbers of negative and of positive rows behind it."""

    @property
    def net_benefits(self) -> Floats:
        return self.net_benefit(self.sensitivities, self.specificities)

    def net_benefit(self, sensitivity: Floats | float, specificity: Floats | float) -> Floats:
        """True positives a row, less false ones weighed by the odds of the threshold (Vickers)."""
        odds = self.thresholds / (1 - self.thresholds)
        return sensitivity * self.prevalence - (1 - specificity) * (1 - self.prevalence) * odds

    def threshold_for(self, rule: ThresholdRule, class_counts: tuple[int, ...]) -> float:
        """The threshold that just reaches the wanted sensitivity or specificity on new rows."""
        n_members = (self.class_sizes or class_counts)[rule.side]
        rule.check_shown(n_members, "the held-out ones")
        if rule.sensitivity is not None:
            reaching = self.thresholds[self.sensitivities >= rule.level(n_members)][::-1]
        else:
            reaching = self.thresholds[self.specificities >= rule.level(n_members)]
        if not reaching.size:
            raise InputError("No threshold reached that on the held-out rows. Ask for less.")
        return float(reaching[0])


def rates(tested: Tested, within: Bools, names: tuple[str, ...] = RATES) -> dict[str, Estimate]:
    """Each rate is the accuracy among some rows. One without such rows is left out."""
    truth, said = tested.target.values, tested.forms["label"]
    among = dict(zip(RATES, (truth == 1, truth == 0, said == 1, said == 0), strict=True))
    found = {name: tested.estimate(METRICS["accuracy"], within & among[name]) for name in names}
    return {name: replace(each, metric=name) for name, each in found.items() if each}


def expected_cost(tested: Tested, costs: dict[str, float]) -> dict[str, Estimate]:
    def row_costs(target: Ints, labels: Ints) -> Floats:
        return (labels != target) * np.where(target == 1, costs["fn"], costs["fp"])

    dearest = max(costs.values())
    metric = Metric.mean_of(EXPECTED_COST, "cost", "label", row_costs, cost_of_mistake=dearest)
    found = tested.estimate(metric)
    return {} if found is None else {EXPECTED_COST: found}


def operating_curve(tested: Tested) -> OperatingCurve | None:
    chances, weights = tested.forms["proba"][:, 1], tested.weights
    is_positive = tested.target.values == 1
    if is_positive.all() or not is_positive.any():
        return None
    levels = np.linspace(0, 1, _QUANTILES_OF_A_CLASS + 1)
    # Just clear of the rows' own probabilities, where a model's own threshold would be put.
    marks = [
        np.quantile(chances[side], levels, method="inverted_cdf") + clearance
        for side, clearance in ((is_positive, -CLEARANCE), (~is_positive, CLEARANCE))
    ]
    marks += [np.arange(1, 100) / 100, np.array([0, chances.max() + 1e-9])]
    thresholds = np.unique(np.clip(np.concatenate(marks), 0, 1 - 1e-12))
    n_reached = np.searchsorted(thresholds, chances, side="right")

    def share_below(side: Bools) -> Floats:
        totals = np.bincount(n_reached[side], weights[side], len(thresholds) + 1).cumsum()
        return totals[:-1] / totals[-1]

    prevalence = float(np.average(is_positive, weights=weights))
    _, once = np.unique(tested.positions, return_index=True)
    sizes = tuple(effective_count(weights[once][is_positive[once] == side]) for side in (0, 1))
    return OperatingCurve(
        thresholds, 1 - share_below(is_positive), share_below(~is_positive), prevalence, sizes
    )
