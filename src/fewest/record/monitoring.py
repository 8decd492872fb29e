"""A model in use, in words and in tables, for the terminal and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from fewest.core.errors import Notice
from fewest.record.curve import aligned
from fewest.record.run import Record
from fewest.validation.agreement import Agreement
from fewest.validation.monitoring import Monitoring

_MOST_SHIFTS = 12
_CAUSES = ("column-empty", "outside-training-range", "column-shifted")


@dataclass(frozen=True)
class RateWords:
    """How a run's predicted and observed rates are spoken of."""

    subjects: tuple[str, ...] = ("the mean",)
    """What the rate is of. There is one for each class, or else just one."""
    is_share: bool = False
    outcomes: str = "the total"

    @classmethod
    def of(cls, record: Record) -> Self:
        target = record.schema.target
        assert target is not None
        if classes := record.class_names:
            subjects = tuple(f"the share of {name!r}" for name in classes)
            return cls(subjects, True, "positives")
        if target.follow_up is not None:
            return cls(
                (f"the share with the event by {target.follow_up.horizon:g}",), True, "events"
            )
        if target.is_count:
            return cls(
                (f"the {'rate' if target.exposure else 'mean'} of {target.name!r}",),
                False,
                "events",
            )
        return cls((f"the mean of {target.name!r}",))

    def number(self, value: float | None) -> str:
        if value is None:
            return "unknown"
        if self.is_share:
            return f"{value:.2%}" if 0 < min(value, 1 - value) < 0.01 else f"{value:.1%}"
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:z#.4g}"

    def sentence(self, found: Agreement, code: int | None = None) -> str:
        among = f"among the rows with the {found.name} predictions, " * bool(found.name)
        return (
            f"{among}{self.subjects[-1 if code is None else code]} was predicted to be "
            f"{self.number(found.predicted)}, and is {self.number(found.observed)}"
        )


def monitoring_notices(
    found: Monitoring, words: RateWords, of_reading: Sequence[Notice]
) -> Iterator[Notice]:
    """Those ``of_reading`` too. Recalibrating would hide a broken column, so that is told first."""
    for at, share in enumerate(found.seen):
        if share:
            many = (
                "These are"
                if share == 1
                else "Most of these are"
                if share > 0.7
                else "Some of these are"
            )
            use = "recalibrated" if at else "trained"
            message = (
                f"{many} rows that the model was {use} on, so the figures are optimistic. "
                "Give rows that it has never seen."
            )
            yield Notice("training-rows", message)
    if (mismatch := found.mismatch) is None or not mismatch.is_clear:
        yield from of_reading
        return
    rates = words.sentence(mismatch.agreement, mismatch.code)
    finding, remedy = f"The model is miscalibrated here: {rates}.", "use --recalibrate DIR."
    cause = next((notice for notice in of_reading if notice.code in _CAUSES), None)
    if cause is None:
        yield Notice("miscalibrated", f"{finding} If rows to come are like these, {remedy}")
    else:
        message = f"{cause.message} {finding} Only if the columns are right, {remedy}"
        yield replace(cause, message=message)
    yield from (notice for notice in of_reading if notice is not cause)


def monitoring_lines(found: Monitoring, words: RateWords) -> dict[str, str]:
    lines = {}
    if (overall := found.overall) is not None and overall.observed is not None:
        is_beyond = abs(overall.observed - overall.predicted) > 2 * overall.error
        size = "a clear difference" if overall.differs() else "which may be a real difference"
        size = size if overall.is_material else "a small difference"
        lines["On average"] = f"{words.sentence(overall)}, {size if is_beyond else 'within chance'}"
    if (score := found.score_shift) is None:
        return lines | {"Stability": "unknown, since this run was saved without its histograms"}
    return lines | {"Stability": f"PSI of the score {score.psi:.3f}, {score.verdict}"}


def gains_table(found: Monitoring, words: RateWords) -> list[list[str]]:
    """Headings, then a row for each band, whose name is last. Likewise for the other tables."""
    if len(found.gains) < 2:
        return []
    adds_up = found.gains[0].lift is not None
    gained = [f"Of {words.outcomes}", "Lift"] * adds_up
    rows = [["Rows", "Predicted", "Observed", "Of rows", *gained, "Predictions"]]
    for band in found.gains:
        gained = [f"{band.share_of_outcomes:.0%}", f"{band.lift:.2f}"] if adds_up else []
        span = dict.fromkeys(map(words.number, (band.lowest, band.highest)))
        rates = words.number(band.predicted), words.number(band.observed)
        rows.append(
            [f"{band.rows:,}", *rates, f"{band.share_of_rows:.0%}", *gained, " to ".join(span)]
        )
    return rows


def rates_table(
    found: tuple[Agreement, ...], name: str | None, words: RateWords
) -> list[list[str]]:
    rows = [["Rows", "Predicted", "Observed", "Clear difference", name or ""]]
    for part in found:
        side = "higher" if (part.observed or 0) > part.predicted else "lower"
        rates = words.number(part.predicted), words.number(part.observed)
        rows.append([f"{part.rows:,}", *rates, side * part.differs(), part.name])
    return rows if len(found) > 1 else []


def stability_table(found: Monitoring, most: int = _MOST_SHIFTS) -> list[list[str]]:
    shifts = list(found.column_shifts.items())[:most]
    rows = [[f"{shift.psi:.3f}", shift.verdict, name] for name, shift in shifts]
    heading = "Column" if len(found.column_shifts) <= most else f"The {most} that moved most"
    return [["PSI", "Verdict", heading], *rows] if rows else []


def table_lines(found: Monitoring, by: str | None, words: RateWords) -> list[str]:
    tables = {
        "Gains, from the highest predictions down. Shares are cumulative.": gains_table(
            found, words
        ),
        "Predicted and observed in each period": rates_table(found.periods, found.period, words),
        "Predicted and observed in each subgroup": rates_table(found.subgroups, by, words),
        "Population stability against training": stability_table(found),
    }
    return [line for title, rows in tables.items() if rows for line in ("", title, *aligned(rows))]
