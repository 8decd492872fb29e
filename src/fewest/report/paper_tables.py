"""The tables that only the supplement has."""

import polars as pl

from fewest.core.errors import InputError
from fewest.record import Record
from fewest.record.effects import MEASURED
from fewest.record.panel import panel_rows, standing
from fewest.stats.estimate import Difference, Estimate
from fewest.tables.table import unique_names


def panel_table(record: Record) -> pl.DataFrame:
    """Every chosen column. Directions are given for the first ones."""
    described = {row.name: row for row in panel_rows(record, MEASURED)}
    frequencies, kept = record.evidence.frequencies if record.evidence else {}, set(record.kept)
    rows = [
        (
            rank,
            column,
            None if columns == (unit,) else unit,
            column in kept,
            described[unit].direction if unit in described else None,
            None if column in kept else standing(record, unit, columns),
            frequencies.get(column),
            "; ".join(s.substitute for s in record.substitutes if s.column in (unit, column))
            or None,
        )
        for rank, (unit, columns) in enumerate(record.units.items(), 1)
        for column in columns
    ]
    schema = {
        "rank": pl.Int64(),
        "column": pl.String(),
        "bundle": pl.String(),
        "kept": pl.Boolean(),
        "direction": pl.String(),
        "standing": pl.String(),
        "share_of_folds": pl.Float64(),
        "substitutes": pl.String(),
    }
    return pl.DataFrame(rows, schema, orient="row")


def performance_table(record: Record) -> pl.DataFrame:
    """Every held-out figure, with its interval."""
    if (evidence := record.evidence) is None:
        raise InputError("This run has no estimate. Run select again with outer folds.")
    found, metric = record.validation, record.metric_name
    further = found.at_threshold | found.at_horizon | found.calibration
    figures: list[tuple[str, str, Estimate | Difference | None]] = [
        (metric, "the model", evidence.estimate),
        *((name, "the model", own) for name, own in further.items() if name != metric),
        (metric, "the model less no columns", evidence.against_baseline),
        (metric, "the model less the kept columns alone", evidence.against_kept),
        (metric, "the model less all columns", evidence.against_all_columns),
        *((metric, f"{found.by} = {group.name}", group.estimate) for group in found.subgroups),
    ]
    rows: list[tuple[object, ...]] = [
        (name, subject, own.value, own.low, own.high, own.confidence)
        for name, subject, own in figures
        if own is not None
    ]
    rows.insert(1, (metric, "no columns", evidence.baseline, None, None, None))
    numbers = dict.fromkeys(("value", "low", "high", "confidence"), pl.Float64())
    return pl.DataFrame(rows, {"measure": pl.String(), "of": pl.String(), **numbers}, orient="row")


def cohort_table(record: Record) -> pl.DataFrame:
    """The outcome and the chosen columns, for all rows and for each class."""
    if (training := record.training) is None:
        counts = [str(count) for count in (record.data.n_rows, *record.data.class_counts)]
        groups, rows = record.class_names, [("", "rows", *counts)]
    else:
        others = {name for point in record.points for name in point.features} - {*record.features}
        places = {name: place for place, name in enumerate(record.features)}
        lines = sorted(training.characteristics, key=lambda line: places.get(line.column, -1))
        groups = list(training.groups)
        rows = [
            (own.column, own.statistic, *own.cells) for own in lines if own.column not in others
        ]
    headings, _ = unique_names(["column", "statistic", "all", *groups])
    return pl.DataFrame(rows, dict.fromkeys(headings, pl.String), orient="row")
