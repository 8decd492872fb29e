"""All that tested rows say of a model besides its one estimate, as plain data."""

from dataclasses import dataclass, field

from fewest.metrics import Metric
from fewest.metrics.survival import AT_HORIZON
from fewest.stats.estimate import Estimate
from fewest.tables.membership import Membership
from fewest.targets import Decision
from fewest.targets.thresholds import ThresholdRule
from fewest.validation.calibration import calibration_line
from fewest.validation.decisions import OperatingCurve, expected_cost, operating_curve, rates
from fewest.validation.subgroups import Subgroup, subgroups
from fewest.validation.tested import Tested


@dataclass(frozen=True)
class Validation:
    at_threshold: dict[str, Estimate] = field(default_factory=dict)
    """For two classes: sensitivity, specificity, the predictive values and any expected cost."""
    operating: OperatingCurve | None = None
    calibration: dict[str, Estimate] = field(default_factory=dict)
    by: str | None = None
    subgroups: tuple[Subgroup, ...] = ()
    at_horizon: dict[str, Estimate] = field(default_factory=dict)
    """For survival times: the AUC and the Brier score, by their metrics' names."""


def validate(
    tested: Tested,
    metric: Metric,
    decision: Decision,
    rule: ThresholdRule | None,
    membership: Membership | None,
) -> Validation:
    at_threshold, operating = {}, None
    if decision.link == "logit":
        at_threshold, operating = rates(tested, tested.everything), operating_curve(tested)
        if rule is not None and rule.error_costs is not None:
            at_threshold |= expected_cost(tested, rule.error_costs)
    return Validation(
        at_threshold,
        operating,
        calibration_line(tested) if decision.link in ("logit", "identity") else {},
        None if membership is None else membership.column,
        () if membership is None else subgroups(tested, metric, membership),
        _at_horizon(tested) if decision.link == "log_hazard" else {},
    )


def _at_horizon(tested: Tested) -> dict[str, Estimate]:
    return {each.name: found for each in AT_HORIZON if (found := tested.estimate(each))}
