"""The curve of sizes in words, shared by the terminal, notebooks and the report."""

from fewest.record.run import Record
from fewest.record.wording import figure

# The figure is from benchmarks/sizes.py.
PICKING = (
    "Each row is honest for a size fixed beforehand; for the main estimate, each fold chose its "
    "own. The best-looking row is partly luck: on small simulated tables, its error was up to a "
    "sixth too low. Take the smallest size that is good enough."
)


def estimated_sizes(record: Record) -> list[Record]:
    return [each for each in record.sizes if each.evidence is not None]


def size_table(record: Record) -> list[list[str]]:
    """Headings, then a row for each size that has an estimate."""
    metric, has_costs = record.metric, record.search.cost is not None
    rows = [
        ["At most", *["Cost"] * has_costs, "On new rows", "Interval", "Against chosen", "Model"]
    ]
    for each in estimated_sizes(record):
        assert each.evidence is not None
        estimate, against = each.evidence.estimate, each.evidence.against_chosen
        span = f"{figure(estimate.low, metric)} to {figure(estimate.high, metric)}"
        gap = ""
        if against is not None:
            gap = f"{'-' if against.value < 0 else '+'}{figure(abs(against.value), metric)}"
            gap += "" if against.verdict == "unclear" else f", {against.verdict}"
        cost = [f"{each.search.cost:,.10g}"] if has_costs else []
        rows.append(
            [f"{each.size:,}", *cost, figure(estimate.value, metric), span, gap, each.model.name]
        )
    return rows if rows[2:] else []


def size_lines(record: Record) -> list[str]:
    return aligned(size_table(record))


def aligned(rows: list[list[str]]) -> list[str]:
    """A table as text, with figures to the right and a last column of names."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows]
