"""A record in words, shared by the terminal, notebooks and the report."""

from math import floor, isfinite, log10

from fewest.assessment.diagnosis.verdicts import verdict
from fewest.core.errors import counted
from fewest.metrics import Metric
from fewest.record.decisions import decision_lines
from fewest.record.run import Record
from fewest.stats.estimate import Difference, Estimate


def figure(value: float, metric: Metric) -> str:
    """A value of the metric, to about the precision that it deserves.

    >>> from fewest.metrics import METRICS
    >>> figure(0.0567, METRICS["ber"]), figure(28734.2, METRICS["rmse"])
    ('5.7%', '28,734')
    """
    if metric.unit == "percent":
        return f"{value:.1%}"
    if metric.unit == "fraction":
        return f"{value:.3f}"
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - floor(log10(abs(value))))}f}"


def interval(estimate: Estimate, metric: Metric) -> str:
    low, high = figure(estimate.low, metric), figure(estimate.high, metric)
    return f"{estimate.confidence:.0%} interval {low} to {high}"


def comparison(record: Record) -> str | None:
    """How the chosen columns stand against none, and against all."""
    evidence = record.evidence
    if evidence is None or evidence.against_baseline is None:
        return None
    claims = [_claim(evidence.against_baseline, "no columns", record.metric)]
    if evidence.against_all_columns is not None:
        everything = f"all {counted(record.data.n_columns, 'column')}"
        claims.append(_claim(evidence.against_all_columns, everything, record.metric))
    return f"Choosing columns this way {', and '.join(claims)}."


def _claim(difference: Difference, rival: str, metric: Metric) -> str:
    def signed(value: float) -> str:
        if metric.unit == "percent":
            return f"{100 * value:+.1f}"
        return f"{'-' if value < 0 else '+'}{figure(abs(value), metric)}"

    unit = " points" if metric.unit == "percent" else ""
    span = f"{signed(difference.low)} to {signed(difference.high)}{unit}"
    if difference.low == difference.high == 0:
        return f"does the same as {rival}"
    if difference.verdict == "unclear":
        return f"cannot be told apart from {rival} (difference {span})"
    return f"does {difference.verdict} than {rival} (difference {span})"


def diagnosis(record: Record) -> str | None:
    if record.evidence is None or not record.features:
        return None
    values = (record.training_score, record.evidence.estimate.value, record.evidence.baseline)
    if not all(map(isfinite, values)):
        return None
    training, held_out, baseline = (max(record.metric.value(each), 0) for each in values)
    return verdict(training, held_out, baseline, metric=record.metric_name).message


def rows_to_halve(record: Record) -> str:
    """An interval narrows with the square root of the independent cases."""
    groups = record.data.n_groups
    count, noun = (record.data.n_rows, "row") if groups is None else (groups, "group")
    more = int(float(f"{3 * count:.2g}"))
    return f"about {counted(more, f'more {noun}')}, for four times as many in all"


def summary_lines(record: Record, most: int = 20) -> dict[str, str]:
    """The one-screen answer, as headings and their text."""
    metric, evidence, features = record.metric, record.evidence, record.features
    more = f" and {len(features) - most:,} more" if len(features) > most else ""
    lines = {
        "Columns": f"{len(features):,} of {record.data.n_columns:,}"
        + (f": {', '.join(features[:most])}{more}" if features else ", since none helped"),
        "Model": str(record.model) + (f" on {record.model.preparation}" if features else ""),
    }
    if record.bundles:
        lines["Bundles"] = ", ".join(list(record.bundles)[:most])
    if record.search.cost is not None:
        lines["Cost"] = f"{record.search.cost:,.10g}"
    if evidence is None:
        return lines | {"On new rows": "not estimated"} | decision_lines(record)
    estimate = evidence.estimate
    lines["On new rows"] = (
        f"{metric.title} {figure(estimate.value, metric)} ({interval(estimate, metric)})"
    )
    lines["Baseline"] = f"{figure(evidence.baseline, metric)} with no columns"
    lines["Method"] = evidence.description
    if sentence := comparison(record):
        lines["Verdict"] = sentence
    if len(leanest := record.search.leanest) < len(features):
        lines["Leaner"] = (
            f"{counted(len(leanest), 'column')} scored within one standard error in the search; "
            "--size-rule lean selects and assesses that."
        )
    return lines | decision_lines(record)
