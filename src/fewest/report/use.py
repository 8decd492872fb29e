"""What the report shows of effects, the formula and subgroups."""

from functools import partial

from markupsafe import Markup

from fewest.record import Record
from fewest.record.monitoring import RateWords
from fewest.record.terms import formula, has_formula
from fewest.report.pictures.use import (
    CLASS_COLOURS,
    draw_effect,
    draw_periods,
    effect_labels,
    shared_scale,
    strongest,
)
from fewest.report.svg import PHONE_INCHES, inline_svg
from fewest.validation.monitoring import Monitoring

_PANEL_INCHES = (2.5, 1.9)
_MOST_FORMULA_COLUMNS, _MOST_FORMULA_CHARACTERS = 200, 60_000


def effect_panels(record: Record) -> list[tuple[str, Markup]]:
    """A name and a small picture for each of the strongest columns."""
    if record.profile is None:
        return []
    curves, panels = strongest(record), []
    for at, (name, curve) in enumerate(curves.items()):
        draw = partial(draw_effect, name=name, curve=curve, scale=shared_scale(record, curves))
        words = "The mean prediction against this column"
        panels.append((name, inline_svg(draw, record, words, f"effect{at}", _PANEL_INCHES)))
    return panels


def period_picture(record: Record, watched: Monitoring, words: RateWords) -> Markup:
    draw = partial(draw_periods, periods=watched.periods, is_share=words.is_share)
    return inline_svg(
        draw, record, "Predicted and observed in each period", "periods", PHONE_INCHES
    )


def has_cut_curves(record: Record) -> bool:
    return any(curve.is_cut for curve in strongest(record).values())


def effect_key(record: Record) -> list[tuple[str, str]]:
    return list(zip(effect_labels(record), CLASS_COLOURS, strict=False))


def shown_formula(record: Record) -> str | None:
    """None where there is none, or no room for it."""
    if not 0 < len(record.features) <= _MOST_FORMULA_COLUMNS or not has_formula(record):
        return None
    return text if len(text := formula(record)) <= _MOST_FORMULA_CHARACTERS else None


def subgroup_gauges(record: Record) -> list[tuple[float, ...] | None]:
    """Each subgroup's low end, value and high end, then the whole's value, as shares of a line."""
    assert record.evidence is not None
    found, whole = [each.estimate for each in record.validation.subgroups], record.evidence.estimate
    least = min(each.low for each in (*found, whole) if each)
    width = (max(each.high for each in (*found, whole) if each) - least) or 1
    return [
        tuple(100 * (at - least) / width for at in (each.low, each.value, each.high, whole.value))
        if each
        else None
        for each in found
    ]
