"""The table of sizes, from which the screen, the report, the frame and the JSON are made."""

from dataclasses import dataclass

from fewest.record.run import Record
from fewest.record.wording import figure, signed
from fewest.stats.estimate import Difference, Estimate

PICKING = (
    "Each figure is honest for a size fixed beforehand, and for the recommended one. The "
    "best-looking figure is partly luck."
)


@dataclass(frozen=True)
class SizeRow:
    size: int
    features: tuple[str, ...]
    units: tuple[str, ...]
    """The names of its bundles and single columns."""
    model: str
    model_title: str
    cost: float | None
    estimate: Estimate | None
    against_chosen: Difference | None
    is_this: bool
    """Whether it has the record's own columns and model."""


def size_rows(record: Record) -> list[SizeRow]:
    """One for each point of the curve, smallest first. A run without a curve is its one point."""
    rows: list[SizeRow] = []
    for point in record.points:
        evidence = point.evidence
        is_alike = set(point.features) == set(record.features) and point.model == record.model
        rows.append(
            SizeRow(
                point.size or len(point.features),
                point.features,
                tuple(point.units),
                point.model.name,
                point.model.title,
                point.search.cost,
                evidence.estimate if evidence else None,
                evidence.against_chosen if evidence else None,
                is_alike and not any(row.is_this for row in rows),
            )
        )
    return rows


def size_cells(record: Record) -> list[tuple[SizeRow, dict[str, str]]]:
    """The rows that have an estimate, if there are several, with their cells by heading."""
    metric, found = record.metric, []
    for row in size_rows(record):
        if (estimate := row.estimate) is None:
            continue
        gap, against = "", row.against_chosen
        if against is not None and (against.low or against.high):
            gap = signed(against.value, metric)
            gap += "" if against.verdict == "unclear" else f", {against.verdict}"
        cells = {"At most": f"{row.size:,}"}
        if row.cost is not None:
            cells["Cost"] = f"{row.cost:,.10g}"
        cells |= {
            "On new rows": figure(estimate.value, metric),
            "Interval": f"{figure(estimate.low, metric)} to {figure(estimate.high, metric)}",
            "Against chosen": gap,
            "Model": row.model,
        }
        found.append((row, cells))
    return found if found[1:] else []


def size_lines(record: Record) -> list[str]:
    table = [cells for _, cells in size_cells(record)]
    return aligned([list(table[0]), *(list(cells.values()) for cells in table)]) if table else []


def aligned(rows: list[list[str]]) -> list[str]:
    """A table as text, with figures to the right and a last column of names."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows]
