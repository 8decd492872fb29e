"""A record as HTML: the whole report, and a summary for notebooks."""

from collections.abc import Mapping
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fewest.core.errors import capitalised, counted
from fewest.metrics import METRICS
from fewest.record import (
    Record,
    curve,
    decisions,
    events,
    monitoring,
    panel,
    validation,
    wording,
)
from fewest.record.card import card_of
from fewest.record.card_text import card_lines
from fewest.record.screen import first_screen, remarks
from fewest.record.sharing import without_folders
from fewest.report import answer, facts, tables, use
from fewest.report.methods import methods_paragraph
from fewest.report.names import legible
from fewest.report.pictures.events import group_names, plot_event_calibration, plot_survival
from fewest.report.pictures.held_out import (
    class_shares,
    plot_calibration,
    plot_residuals,
    plot_roc,
)
from fewest.report.pictures.search import plot_curve, plot_frontier, plot_sizes
from fewest.report.pictures.spectrum import picks, plot_spectrum
from fewest.report.pictures.use import plot_decision_curve
from fewest.report.svg import DESKTOP_INCHES, PHONE_INCHES, inline_svg
from fewest.stats.estimate import Estimate
from fewest.validation.monitoring import Monitoring

_PLOTS = {
    "decision": plot_decision_curve,
    "sizes": plot_sizes,
    "spectrum": plot_spectrum,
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
    return _fill(
        "report.html", record, is_cohort=False, screen=first_screen(without_folders(record), "RUN")
    )


def render_cohort(
    record: Record,
    expected: Estimate | None,
    miss: str | None,
    metrics: Mapping[str, Estimate],
    watched: Monitoring,
) -> str:
    """The page for a record whose evidence is from outside rows, beside what was ``expected``."""
    usual = [(METRICS[name], each) for name, each in metrics.items()]
    return _fill(
        "cohort.html",
        record,
        is_cohort=True,
        expected=expected,
        miss=miss,
        metrics=usual,
        watched=watched,
        words=monitoring.RateWords.of(record),
        monitoring=monitoring,
    )


def render_summary(record: Record) -> str:
    """The answer alone, as a fragment that takes its colours and font from the notebook."""
    return _fill("summary.html", record, screen=first_screen(without_folders(record), shell=False))


def _fill(template: str, record: Record, **values: object) -> str:
    record = without_folders(record)

    def picture(name: str, description: str, *, wide: bool = False) -> Markup:
        inches = DESKTOP_INCHES if wide else PHONE_INCHES
        return inline_svg(_PLOTS[name], record, description, name + "-wide" * wide, inches)

    page = (
        _environment()
        .get_template(template)
        .render(
            record=record,
            evidence=record.evidence,
            metric=record.metric,
            figure=partial(wording.figure, metric=record.metric),
            picture=picture,
            **values,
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
        card_lines=card_lines,
        card_of=card_of,
        curve=curve,
        decisions=decisions,
        facts=facts,
        panel=panel,
        picks=picks,
        remarks=remarks,
        events=events,
        use=use,
        validation=validation,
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
