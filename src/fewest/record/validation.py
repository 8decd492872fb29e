"""Subgroups, calibration and further metrics in words, for the terminal and the report."""

from collections.abc import Mapping

from fewest.core.errors import capitalised
from fewest.metrics import METRICS, Metric
from fewest.record.curve import aligned
from fewest.record.decisions import spans
from fewest.record.wording import figure
from fewest.stats.estimate import Estimate
from fewest.validation.summary import Validation


def subgroup_table(found: Validation, metric: Metric) -> list[list[str]]:
    """Headings, then a row for each subgroup, whose name is last."""
    has_sides = any(each.sensitivity or each.specificity for each in found.subgroups)
    sides = ["Sensitivity", "Specificity"] * has_sides
    rows = [["Rows", capitalised(metric.title), "Interval", *sides, found.by or ""]]
    for each in found.subgroups:
        cells = ["undefined", ""] if each.estimate is None else [*span(each.estimate, metric)]
        if has_sides:
            cells += [
                f"{one.value:.1%}" if one else "" for one in (each.sensitivity, each.specificity)
            ]
        rows.append([f"{each.rows:,}", *cells, each.name])
    return rows if found.subgroups else []


def subgroup_lines(found: Validation, metric: Metric) -> list[str]:
    return ["", *aligned(subgroup_table(found, metric))] if found.subgroups else []


def span(estimate: Estimate, metric: Metric) -> tuple[str, str]:
    value, low, high = (figure(at, metric) for at in (estimate.value, estimate.low, estimate.high))
    return value, f"{low} to {high}"


def further_lines(metrics: Mapping[str, Estimate], own: str, found: Validation) -> dict[str, str]:
    calibration = [
        "{} {} ({})".format(name.removeprefix("calibration_"), *spans(each))
        for name, each in found.calibration.items()
    ]
    others = [
        f"{METRICS[name].title} {figure(each.value, METRICS[name])}"
        for name, each in metrics.items()
        if name != own
    ]
    lines = {"Calibration": ", ".join(calibration), "Also": ", ".join(others)}
    return {heading: text for heading, text in lines.items() if text}
