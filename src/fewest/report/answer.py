"""The report's first screen, in plain words."""

from dataclasses import dataclass

from fewest.core.errors import Notice, counted, listing
from fewest.record import Record
from fewest.record.wording import figure
from fewest.report.facts import chosen_size, is_one_pass, uses_suspect
from fewest.report.names import legible
from fewest.stats.estimate import Estimate

_GRAVEST_FIRST = (
    "leak-suspect",
    "no-better-than-baseline",
    "estimate-withheld",
    "repeated-subject",
    "duplicate-rows",
    "cut-short",
    "assessment-cut-short",
)
_HOUSEKEEPING = (
    "constant-columns",
    "duplicate-columns",
    "free-text",
    "identifier",
    "labels-matched",
    "redundant-columns",
    "repeated-names",
)


@dataclass(frozen=True)
class Gauge:
    """The estimate, its interval and the baseline, as percentages of a line."""

    low: float
    value: float
    high: float
    baseline: float


def headline(record: Record) -> tuple[str, str]:
    """The claim that the evidence supports, as the words before and after the target's name."""
    count, total = len(record.features), record.data.n_columns
    if not count:
        return "No column helped to predict ", ""
    columns = f"{count:,} of {counted(total, 'column')}"
    if count == total:
        columns = f"All {total:,} columns" if total > 1 else "The one column"
    codes = {notice.code for notice in record.notices}
    if record.evidence is None:
        return f"{columns} {'was' if count == 1 else 'were'} chosen to predict ", ""
    if "no-better-than-baseline" in codes:
        return "Nothing shows that the chosen columns predict ", ""
    caveat = ", but a leak is suspected" if uses_suspect(record) else ""
    return f"{columns} predict{'s' if count == 1 else ''} ", caveat


def worries(record: Record) -> list[str]:
    """What could make the answer wrong, gravest first. What was dealt with is left out."""
    notices = (each for each in record.notices if each.code not in _HOUSEKEEPING)
    return [each.message for each in sorted(notices, key=_gravity)] + remarks(record)


def remarks(record: Record) -> list[str]:
    """Causes for worry that show in the figures, and have no notice."""
    evidence, found = record.evidence, []
    if evidence is None:
        return ["Nothing here was checked on rows that took no part in the choice."]
    if (against := evidence.against_all_columns) and against.verdict == "worse":
        found.append("A model with all columns does measurably better than the chosen columns.")
    if worse := _worse_subgroups(record, evidence.estimate):
        found.append(
            f"The model does clearly worse where {record.validation.by} is {listing(worse, 3)}."
        )
    return found


def _worse_subgroups(record: Record, whole: Estimate) -> list[str]:
    """Those whose interval lies wholly on the bad side of the interval for all rows."""
    return [
        each.name
        for each in record.validation.subgroups
        if (own := each.estimate)
        and (own.high < whole.low if record.metric.gain else own.low > whole.high)
    ]


def gauge(record: Record) -> Gauge | None:
    if record.evidence is None:
        return None
    estimate = record.evidence.estimate
    values = estimate.low, estimate.value, estimate.high, record.evidence.baseline
    least, most = min(0, *values), max(float(record.metric.gain), *values)
    return Gauge(*(100 * (each - least) / ((most - least) or 1) for each in values))


def leaner(record: Record) -> str | None:
    count = len(record.search.leanest)
    if count >= len(record.features):
        return None
    subset = f"As few as {counted(count, 'column')}" if count else "A guess without columns"
    flags = "--assess nested " * is_one_pass(record) + "--size-rule lean"
    return (
        f"{subset} came within one standard error of the leading search score. "
        f"Run again with {flags} to choose that and have it assessed."
    )


def optimism(record: Record) -> str:
    score, size = figure(record.selection_score, record.metric), chosen_size(record)
    if record.evidence is None:
        return f"The search score at the chosen size ({size:,}) is {score}. Do not report it."
    value = figure(record.evidence.estimate.value, record.metric)
    return (
        f"At the chosen size ({size:,}) the search score is {score}. "
        f"The figure to report is the one for new rows, {value}."
    )


def target_name(record: Record) -> str:
    return legible(record.data.target, 60)


def _gravity(notice: Notice) -> int:
    is_grave = notice.code in _GRAVEST_FIRST
    return _GRAVEST_FIRST.index(notice.code) if is_grave else len(_GRAVEST_FIRST)
