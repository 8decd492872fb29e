"""What a record says only of survival times and counts."""

from math import exp, floor, log10

from fewest.metrics import METRICS
from fewest.record.run import Record
from fewest.record.terms import coefficient_frame, has_formula

_MOST_RATIOS = 60


def horizon_of(record: Record) -> float | None:
    target = record.schema.target
    return target.follow_up.horizon if target and target.follow_up else None


def horizon_lines(record: Record) -> dict[str, str]:
    """The other metrics of survival, beside the one that the run is judged by."""
    figures = [
        f"{METRICS[name].title.removesuffix(' at the horizon')} {each.value:.3f} "
        f"({each.low:.3f} to {each.high:.3f})"
        for name, each in record.validation.at_horizon.items()
        if name != record.metric_name
    ]
    return {f"By {horizon_of(record):g}": ", ".join(figures)} if figures else {}


def ratios(record: Record) -> list[tuple[str, str | None, str]]:
    """Each term of a Cox or Poisson model, any level that it is measured against, and its ratio."""
    if record.predictor.decision.inverse_link is None or not has_formula(record):
        return []
    rows = coefficient_frame(record).rows(named=True)[1:]
    # The term for missing values and unseen levels is left to the formula.
    rows = [row for row in rows if row["reference"] is None or "==" in row["term"]][:_MOST_RATIOS]
    return [(row["term"], row["reference"], _ratio(row["coefficient"])) for row in rows]


def _ratio(coefficient: float) -> str:
    """With enough digits to show the effect of one of many small units."""
    if not 0 < abs(coefficient) < 0.1:
        return f"{exp(min(coefficient, 700)):.3g}"
    return f"{exp(coefficient):.{min(1 - floor(log10(abs(coefficient))), 12)}f}"
