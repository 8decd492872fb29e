"""The first screen's sentences. The terminal, the report and a notebook all show just these."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewest.core.errors import Notice, abridged, capitalised, counted, listing, with_rest
from fewest.core.shell import for_shell
from fewest.core.terminal import shortened
from fewest.record import panel
from fewest.record.curve import SizeRow, size_rows
from fewest.record.decisions import probability, spans
from fewest.record.headline import headline
from fewest.record.run import Record
from fewest.record.wording import amount, figure, interval, signed_span
from fewest.stats.estimate import Estimate
from fewest.validation.decisions import EXPECTED_COST

MOST_COLUMNS = 10
_GRAVEST_FIRST = (
    "leak-suspect",
    "no-better-than-baseline",
    "estimate-withheld",
    "batch-effect",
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
"""What was dealt with and changes little. Older runs do not say of a notice that it was."""
_NO_CODE = ""
_SAID_UNDER_SIZE = "many-columns"


@dataclass(frozen=True)
class FirstScreen:
    """A text is empty where there is nothing to say."""

    headline: str
    figure: str
    added_value: str
    kept: list[panel.PanelRow]
    columns: list[panel.PanelRow]
    """The first of those that were not kept."""
    n_kept: int
    n_columns: int
    direction_heading: str
    adds_heading: str
    core: str
    size: str
    other_sizes: str
    model: str
    data: list[str]
    actions: list[Notice]
    """What the audit did, the weightiest first."""
    worries: list[Notice]
    next: str


def first_screen(record: Record, folder: str | None = None, *, shell: bool = True) -> FirstScreen:
    """The next step is for the ``shell`` or for Python. ``folder`` is where the run was saved."""
    rows, n_kept = panel.panel_rows(record, MOST_COLUMNS), len(panel.kept_units(record))
    notices = [notice for notice in record.notices if notice.code != _SAID_UNDER_SIZE]
    done = [notice for notice in notices if notice.acted or notice.code in _HOUSEKEEPING]
    worries = sorted((notice for notice in notices if notice not in done), key=_gravity)
    return FirstScreen(
        headline=headline(record),
        figure=_figure(record),
        added_value=_added_value(record),
        kept=[row for row in rows if row.is_kept],
        columns=[row for row in rows if not row.is_kept],
        n_kept=n_kept,
        n_columns=len(record.units) - n_kept,
        direction_heading=panel.direction_heading(record),
        adds_heading=panel.adds_heading(record),
        core=_core(record),
        size=_size(record),
        other_sizes=_other_sizes(record),
        model=_model(record),
        data=_data(record),
        actions=abridged(sorted(done, key=lambda notice: notice.code in _HOUSEKEEPING)),
        worries=abridged([*worries, *remarks(record)]),
        next=_next(record, folder) if shell else _next_in_python(record),
    )


def remarks(record: Record) -> list[Notice]:
    """Causes for worry that show in the figures, and have no warning code."""
    if (evidence := record.evidence) is None:
        return []
    found = []
    if (against := evidence.against_all_columns) and against.verdict == "worse":
        found.append("A model with all columns does measurably better than the chosen columns.")
    if worse := _worse_subgroups(record, evidence.estimate):
        found.append(
            f"The model does clearly worse where {record.validation.by} is {listing(worse, 3)}."
        )
    return [Notice(_NO_CODE, message) for message in found]


def named(names: Sequence[str], most: int, total: int | None = None) -> str:
    """The first names and a count of the rest, of which there may be a larger ``total``."""
    return with_rest([shortened(name, 30) for name in names[:most]], total or len(names))


def _figure(record: Record) -> str:
    evidence, metric = record.evidence, record.metric
    if evidence is None:
        if record.recalibrations:
            rows = counted(record.recalibrations[-1].rows, "later row")
            return f"Not estimated since it was recalibrated on {rows}. Evaluate it on other rows."
        if record.provenance.options.get("assess") == "'none'":
            return "Not estimated. For a figure to report, run again without --assess none."
        remedy = "allow more time" if record.cut_short else "run again with this threshold"
        return f"Not estimated. For a figure to report, {remedy}, or evaluate on untouched rows."
    title, value = capitalised(metric.title), evidence.estimate.value
    # Before format 3, the folds chose their own sizes, and so had columns where the run has none.
    whose = "" if record.features or record.size_reason else " for this way of choosing"
    luck = f" It allows {amount(evidence.optimism, metric)} for luck in picking the size."
    return (
        f"{title} {figure(value, metric)} ({interval(evidence.estimate, metric)}){whose}; "
        f"a guess gets {figure(evidence.baseline, metric)}.{luck * bool(evidence.optimism)}"
    )


def _added_value(record: Record) -> str:
    against, covariates = record.evidence and record.evidence.against_kept, record.adjusted_for
    if not against or len(record.features) <= len(record.kept):
        return f"Adjusted for {named(covariates, 3)}, which the model does not need." * bool(
            covariates
        )
    span = f"{signed_span(against, record.metric)} ({against.confidence:.0%} interval)"
    if not covariates:
        return f"Against the kept alone: {span}."
    return f"Beyond {named(covariates, 3)}, which the model does not need, they add {span}."


def _core(record: Record) -> str:
    free = {name: own for name, own in record.units.items() if own[0] not in record.kept}
    if record.core is None or not free:
        return ""
    core = [name for name, own in free.items() if panel.standing(record, name, own) == panel.CORE]
    if not core:
        return "No column: other rows would probably give other columns."
    which = "All" if len(core) == len(free) > 1 else named(core, 4)
    return f"{which}: nearly every fold picked {'them' if core[1:] else 'it'}, or a substitute."


def _size(record: Record) -> str:
    n_kept, count = len(panel.kept_units(record)), len(record.units)
    size = f"The kept and {count - n_kept:,} more" if n_kept else counted(count, "column")
    if record.search.cost is not None:
        size += f", at a cost of {record.search.cost:,.10g}"
    why = "as asked." if record.was_picked else f"recommended. {record.size_reason}"
    return f"{size}, {why}".strip()


def _other_sizes(record: Record) -> str:
    """The two sizes below, the one above and the largest. With kept columns, the first three."""
    n_kept, metric = len(panel.kept_units(record)), record.metric
    by_columns = {frozenset(row.features): row for row in reversed(size_rows(record))}
    rows = [
        row
        for columns, row in by_columns.items()
        if row.estimate and len(row.units) > n_kept and columns != set(record.features)
    ]
    rows.sort(key=lambda row: (row.cost or 0, len(row.units)))
    own = record.search.cost or 0, len(record.units)
    fewer = [row for row in rows if (row.cost or 0, len(row.units)) < own]
    more = rows[len(fewer) :]
    wanted = [*(rows[:3] if n_kept else fewer[-2:]), *more[:1], *more[-1:]]
    if record.search.cost is not None:
        wanted += rows[:1]

    def phrase(row: SizeRow) -> str:
        assert row.estimate is not None
        count = len(row.units) - n_kept
        which = f"{count:,} added" if n_kept else f"{count:,}"
        if len(row.features) == record.data.n_columns:
            which = f"all {len(row.units):,}"
        cost = "" if row.cost is None else f" (cost {row.cost:,.10g})"
        verb = "gives" if count == 1 else "give"
        return f"{which}{cost} {verb} {figure(row.estimate.value, metric)}"

    phrases = [phrase(row) for row in rows if row in wanted]
    return f"Other sizes: {', '.join(phrases)}." if phrases else ""


def _model(record: Record) -> str:
    title = capitalised(shortened(record.model.title, 60))
    if record.threshold is None or not record.features:
        return f"{title}."
    positive = shortened(record.class_names[1], 20)
    says = f"{title}; it says {positive} from a probability of {probability(record.threshold)}."
    if (cost := record.validation.at_threshold.get(EXPECTED_COST)) is None:
        return says
    return "{} Its errors cost {} a row ({}).".format(says, *spans(cost))


def _data(record: Record) -> list[str]:
    """The rows, any subgroups, and whatever reading did besides the usual."""
    data, found = record.data, record.validation
    rows = counted(data.n_rows, "row")
    rows += "" if data.n_groups is None else f" in {counted(data.n_groups, 'group')}"
    sentences = [rows + ", judged in time order" * data.is_timed + "."]
    figures = [
        f"{shortened(group.name, 20)} {figure(group.estimate.value, record.metric)}"
        for group in found.subgroups
        if group.estimate
    ]
    if figures:
        shown = with_rest(figures[:4], len(figures))
        sentences.append(f"By {shortened(found.by or '', 20)}: {shown}.")
    usual = ("Read ", "The data has", "Sheet ") + ("The target",) * (
        record.metric.task != "survival"
    )
    unusual = (line for line in data.reading if not line.startswith(usual))
    return sentences + [line for line in unusual if " candidate column" not in line]


def _next(record: Record, folder: str | None) -> str:
    if not record.features:
        return "Look for other columns or more rows; fewest rank shows each column by itself."
    if folder is None:
        return "Add --out run/ to keep the model and its report, or --details to see more here."
    point = f" --size {record.size}" if record.budget is None else f" --budget {record.search.cost}"
    return f"{for_shell('fewest', 'predict', folder)} NEW.csv{point * record.was_picked}"


def _next_in_python(record: Record) -> str:
    if not record.features:
        return "Look for other columns or more rows."
    return 'result.predict(new_rows); result.report("report.html") has the details.'


def _worse_subgroups(record: Record, whole: Estimate) -> list[str]:
    """Those whose interval lies wholly on the bad side of the interval for all rows."""
    return [
        group.name
        for group in record.validation.subgroups
        if (own := group.estimate)
        and (own.high < whole.low if record.metric.gain else own.low > whole.high)
    ]


def _gravity(notice: Notice) -> int:
    is_grave = notice.code in _GRAVEST_FIRST
    return _GRAVEST_FIRST.index(notice.code) if is_grave else len(_GRAVEST_FIRST)
