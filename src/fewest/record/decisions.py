"""A record's threshold: in words, and set anew."""

from dataclasses import replace

from fewest.core.errors import InputError
from fewest.record.run import Record
from fewest.stats.estimate import Estimate
from fewest.targets.thresholds import ThresholdRule
from fewest.validation.decisions import EXPECTED_COST, OperatingCurve
from fewest.validation.summary import Validation

TITLES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "positive_predictive_value": "positive predictive value",
    "negative_predictive_value": "negative predictive value",
    EXPECTED_COST: "expected cost",
}


def operating(record: Record) -> OperatingCurve:
    if record.threshold is None:
        raise InputError("Only a target of two classes has a threshold.")
    if record.validation.operating is None:
        raise InputError(
            "This run holds no held-out rates for other thresholds. Give the threshold or the "
            "costs of errors, or run select again with outer folds."
        )
    return record.validation.operating


def under_rule(record: Record, rule: ThresholdRule | None) -> Record:
    """The record with another threshold, less the figures that held for the old one."""
    if rule is None:
        return record
    rule.check_suits(len(record.class_names))
    threshold = rule.fixed or operating(record).threshold_for(rule, record.data.class_counts)
    predictor, evidence, found = record.predictor, record.evidence, record.validation
    if record.metric.needs == "label":
        evidence = None
    elif evidence is not None:
        evidence = replace(evidence, held_out=None)
    return replace(
        record,
        predictor=replace(predictor, decision=predictor.decision.at_threshold(threshold)),
        rule=rule,
        evidence=evidence,
        validation=Validation(operating=found.operating, calibration=found.calibration),
        sizes=tuple(under_rule(point, rule) for point in record.sizes),
        kits=tuple(under_rule(point, rule) for point in record.kits),
    )


def probability(value: float) -> str:
    """Three digits, or as many as tell it from 1.

    >>> probability(0.26537), probability(0.99987)
    ('0.265', '0.99987')
    """
    return f"{value:.3g}" if value < 0.99 else f"{value:.6g}"


def origin(record: Record) -> str:
    """Why the threshold is where it is."""
    metric = record.metric
    if record.rule is not None:
        return str(record.rule)
    if record.threshold is not None and abs(record.threshold - 0.5) < 1e-9:
        return "so that the likelier class is predicted"
    if metric.threshold is not None:
        return f"set for the best {metric.title}"
    return "set so that both classes count equally"


def spans(estimate: Estimate) -> tuple[str, str]:
    """A rate, a cost or a calibration figure, and its interval."""
    is_rate = estimate.metric in TITLES and estimate.metric != EXPECTED_COST
    ends = estimate.value, estimate.low, estimate.high
    style = ".1%" if is_rate else "z,.0f" if max(map(abs, ends)) >= 1000 else "z#.3g"
    if not is_rate and 0.1 <= max(map(abs, ends)) < 10:
        style = "z.2f"
    value, low, high = (format(each, style).rstrip(".") for each in ends)
    return value, f"{low} to {high}"


def decision_lines(record: Record) -> dict[str, str]:
    if record.threshold is None:
        return {}
    lines = threshold_lines(record.threshold, record.rule, record.validation)
    call = f"{record.class_names[1]!r} from a probability of {probability(record.threshold)}"
    return lines | {"Threshold": f"{call}, {origin(record)}"}


def threshold_lines(
    threshold: float | None, rule: ThresholdRule | None, found: Validation
) -> dict[str, str]:
    if threshold is None:
        return {}
    lines = {"Threshold": probability(threshold) + ("" if rule is None else f", {rule}")}
    figures = {name: "{} ({})".format(*spans(each)) for name, each in found.at_threshold.items()}
    short = {"positive_predictive_value": "PPV", "negative_predictive_value": "NPV"}
    cost = figures.pop(EXPECTED_COST, None)
    if figures:
        lines["At it"] = ", ".join(f"{short.get(at, at)} {text}" for at, text in figures.items())
    return lines | ({} if cost is None else {"Error cost": f"{cost} a row"})
