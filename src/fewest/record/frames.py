"""A record's tables, as polars frames."""

from dataclasses import asdict

import numpy as np
import polars as pl

from fewest.core.errors import InputError
from fewest.record.curve import size_rows
from fewest.record.decisions import operating
from fewest.record.run import Record

_SPAN = ("value", "low", "high")


def feature_frame(record: Record) -> pl.DataFrame:
    frequencies = record.evidence.frequencies if record.evidence else {}
    known = {name: each for each in record.search.contributions for name in each.columns}
    rows = [
        (
            name,
            frequencies.get(name),
            *((each.score_without, each.stand_ins) if (each := known.get(name)) else (None, None)),
            None if record.marks is None else name in record.marks.features,
        )
        for name in record.features
    ]
    schema = {
        "feature": pl.String(),
        "frequency": pl.Float64(),
        "score_without": pl.Float64(),
        "stand_ins": pl.List(pl.String),
        "stands_out": pl.Boolean(),
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def frequency_frame(record: Record) -> pl.DataFrame:
    frequencies, chosen = (
        record.evidence.frequencies if record.evidence else {},
        set(record.features),
    )
    rows = [(name, share, name in chosen) for name, share in frequencies.items()]
    schema = {"feature": pl.String, "frequency": pl.Float64, "chosen": pl.Boolean}
    return pl.DataFrame(rows, schema=schema, orient="row").sort(
        "frequency", descending=True, maintain_order=True
    )


def curve_frame(record: Record) -> pl.DataFrame:
    frame = pl.DataFrame([asdict(point) for point in record.search.curve])
    return frame.drop("cost") if record.search.curve[0].cost is None else frame


def model_frame(record: Record) -> pl.DataFrame:
    rows = [
        (
            str(each.model),
            each.model.preparation,
            each.model.selection,
            each.size,
            each.score,
            each.chosen,
        )
        for each in record.search.rivals
    ]
    return pl.DataFrame(
        rows, schema=["model", "preparation", "selection", "size", "score", "chosen"], orient="row"
    )


def confusion_frame(record: Record) -> pl.DataFrame:
    held_out = record.evidence.held_out if record.evidence else None
    if held_out is None or held_out.confusion is None:
        raise InputError("This run has no held-out classes. They need classes and outer folds.")
    names = record.class_names
    pairs = {"true": np.repeat(names, len(names)), "predicted": np.tile(names, len(names))}
    return pl.DataFrame({**pairs, "rows": held_out.confusion.ravel()})


def subgroup_frame(record: Record) -> pl.DataFrame:
    if not (subgroups := record.validation.subgroups):
        raise InputError("This run has no subgroups. Run select again with by=, or use evaluate.")
    rows = [
        (each.name, each.rows, *(getattr(each.estimate, end, None) for end in _SPAN))
        for each in subgroups
    ]
    schema = {"subgroup": pl.String(), "rows": pl.Int64()} | dict.fromkeys(_SPAN, pl.Float64())
    return pl.DataFrame(rows, schema, orient="row")


def threshold_frame(record: Record) -> pl.DataFrame:
    curve = operating(record)
    return pl.DataFrame(
        {
            "threshold": curve.thresholds,
            "sensitivity": curve.sensitivities,
            "specificity": curve.specificities,
            "net_benefit": curve.net_benefits,
        }
    )


def size_frame(record: Record) -> pl.DataFrame:
    rows = []
    for row in size_rows(record):
        figures = (row.estimate, row.against_chosen)
        spans = [getattr(figure, end, None) for figure in figures for end in _SPAN]
        rows.append((row.size, row.features, row.model, row.cost, *spans))
    numbers = ("cost", "value", "low", "high", "difference", "difference_low", "difference_high")
    schema = {"size": pl.Int64(), "features": pl.List(pl.String), "model": pl.String()}
    return pl.DataFrame(rows, schema | dict.fromkeys(numbers, pl.Float64()), orient="row")


def substitute_frame(record: Record) -> pl.DataFrame:
    schema = dict.fromkeys(("column", "substitute"), pl.String())
    numbers = dict.fromkeys(("correlation", "change"), pl.Float64())
    return pl.DataFrame([asdict(swap) for swap in record.substitutes], {**schema, **numbers})
