"""A record in words, shared by the terminal, notebooks and the report."""

from collections.abc import Sequence
from math import floor, isfinite, log10

from fewest.assessment.diagnosis.verdicts import verdict
from fewest.assessment.findings import seeming_conflict
from fewest.core.effort import get_effort
from fewest.core.errors import counted, with_rest
from fewest.metrics import Metric
from fewest.record.decisions import decision_lines
from fewest.record.events import horizon_lines
from fewest.record.run import Evidence, Record
from fewest.stats.estimate import Difference, Estimate

_MOST_LISTED, _MOST_MARKED = 100, 20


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


def short_title(metric: Metric) -> str:
    return metric.title if len(metric.title) < 18 or metric.own else metric.name.upper()


def interval(estimate: Estimate, metric: Metric) -> str:
    low, high = figure(estimate.low, metric), figure(estimate.high, metric)
    return f"{estimate.confidence:.0%} interval {low} to {high}"


def comparison(record: Record) -> str | None:
    """How the chosen columns stand against none, the kept ones and all, or that it is untested."""
    if (evidence := record.evidence) is None:
        return None
    rivals = _rivals(record, evidence)
    claims = [
        _claim(difference, rival, record.metric)
        for rival, difference in rivals.items()
        if difference
    ]
    sentences = [f"Choosing columns this way {', and '.join(claims)}."] if claims else []
    if against := evidence.against_baseline:
        sentences += filter(None, [seeming_conflict(evidence.estimate, evidence.baseline, against)])
    if untested := [rival for rival, difference in rivals.items() if difference is None]:
        sentences.append(f"It was not tested against {', or against '.join(untested)}.")
    return " ".join(sentences) if claims else sentences[0].replace("It", "The choice", 1)


def _rivals(record: Record, evidence: Evidence) -> dict[str, Difference | None]:
    rivals = {"no columns": evidence.against_baseline}
    if "keep" in record.provenance.options:
        rivals["the kept columns alone"] = evidence.against_kept
    if len(record.features) < record.data.n_columns:
        everything = f"all {counted(record.data.n_columns, 'column')}"
        if evidence.against_all_columns is not None:
            models = evidence.all_columns_models
            model = models[0] if len(models) == 1 else "the best model that was tried"
            everything = f"{model} on {everything}"
        rivals[everything] = evidence.against_all_columns
    return rivals


def marks(record: Record) -> str | None:
    """Which of the chosen columns stand out from chance."""
    if record.marks is None:
        return None
    names, rate = record.marks.features, f"false discovery rate {record.marks.level:.0%}"
    if not names:
        return f"none, by a test of linear effects ({rate})"
    which = "all" if len(names) == len(record.features) else _first(names, _MOST_MARKED)
    return f"{which} ({rate})"


def _first(names: Sequence[str], most: int) -> str:
    return with_rest(names[:most], len(names))


def signed(change: float, metric: Metric) -> str:
    """A change in the metric; of a percentage, in points."""
    if metric.unit == "percent":
        return f"{100 * change:+.1f}"
    return f"{'-' if change < 0 else '+'}{figure(abs(change), metric)}"


def amount(loss: float, metric: Metric) -> str:
    """The size of a change in the metric."""
    return f"{100 * loss:.1f} points" if metric.unit == "percent" else figure(loss, metric)


def signed_span(difference: Difference, metric: Metric) -> str:
    unit = " points" if metric.unit == "percent" else ""
    return f"{signed(difference.low, metric)} to {signed(difference.high, metric)}{unit}"


def _claim(difference: Difference, rival: str, metric: Metric) -> str:
    span = signed_span(difference, metric)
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
    training, held_out, baseline = (max(record.metric.value(value), 0) for value in values)
    return verdict(training, held_out, baseline, metric=record.metric_name).message


def rows_to_halve(record: Record) -> str:
    """An interval narrows with the square root of the independent cases."""
    groups = record.data.n_groups
    count, noun = (record.data.n_rows, "row") if groups is None else (groups, "group")
    more = int(float(f"{3 * count:.2g}"))
    advice = f"about {counted(more, f'more {noun}')}, for four times as many in all"
    options = record.provenance.options
    effort = get_effort(options.get("effort", "normal").strip("'"))
    is_nested = record.evidence is not None and record.evidence.estimate.method == "nested"
    if is_nested and "assess" not in options and 4 * record.data.n_rows >= effort.hold_out_from:
        return f"{advice}, and ask for --assess nested, since a hold-out would test only a quarter"
    return advice


def detail_lines(record: Record) -> dict[str, str]:
    """What the first screen leaves out, as headings and their text."""
    evidence, features = record.evidence, record.features
    lines = {
        "Data": " ".join(record.data.reading),
        "Columns": _first(features, _MOST_LISTED),
        "Bundles": _first(list(record.bundles), _MOST_LISTED),
        "Model": str(record.model) + (f" on {record.model.preparation}" if features else ""),
        "Stand out": marks(record),
        "Search": f"{counted(record.search.n_candidates, 'candidate')}; the chosen one scored "
        f"{figure(record.selection_score, record.metric)}, which is optimistic",
        "Method": evidence.description if evidence else None,
        "Verdict": comparison(record),
        "Diagnosis": diagnosis(record),
    }
    said = {heading: text for heading, text in lines.items() if text}
    return said | horizon_lines(record) | decision_lines(record)
