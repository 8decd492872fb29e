"""A record as HTML: the whole report, and a summary for notebooks."""

from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewest.core.errors import counted
from fewest.record import Record, curve, wording
from fewest.report import answer, facts, tables
from fewest.report.methods import methods_paragraph
from fewest.report.names import capitalised, legible
from fewest.report.pictures.held_out import (
    class_shares,
    plot_calibration,
    plot_residuals,
    plot_roc,
)
from fewest.report.pictures.occurrences import group_names, plot_event_calibration, plot_survival
from fewest.report.pictures.search import plot_curve, plot_frontier, plot_sizes
from fewest.report.svg import inline_svg

_PLOTS = {
    "sizes": plot_sizes,
    "curve": plot_curve,
    "frontier": plot_frontier,
    "roc": plot_roc,
    "calibration": plot_calibration,
    "residuals": plot_residuals,
    "survival": plot_survival,
    "event_calibration": plot_event_calibration,
}


def render(record: Record) -> str:
    """The whole report, as one page that needs no script, file or network."""
    return _fill("report.html", record)


def render_summary(record: Record) -> str:
    """The answer alone, as a fragment that takes its colours and font from the notebook."""
    return _fill("summary.html", record)


def _fill(template: str, record: Record) -> str:
    page = (
        _environment()
        .get_template(template)
        .render(
            record=record,
            evidence=record.evidence,
            metric=record.metric,
            figure=partial(wording.figure, metric=record.metric),
            picture=lambda name, description: inline_svg(_PLOTS[name], record, description),
        )
    )
    # A file's name may hold bytes that are no text, and the page must be writable all the same.
    return page.encode(errors="replace").decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewest.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        answer=answer,
        curve=curve,
        facts=facts,
        tables=tables,
        wording=wording,
        class_shares=class_shares,
        counted=counted,
        group_names=group_names,
        methods_paragraph=methods_paragraph,
    )
    environment.filters.update(
        capitalised=capitalised, legible=legible, whole="{:,.0f}".format, percent="{:.0%}".format
    )
    return environment
