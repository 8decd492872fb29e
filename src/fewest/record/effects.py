"""The effect curves of a record's columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from fewest.core.arrays import Floats, Matrix
from fewest.core.columns import ColumnFinder, Columns
from fewest.core.errors import InputError
from fewest.data.profile import sampled
from fewest.explaining.effects import Effect, local_effects
from fewest.record.run import Record
from fewest.tables.values.showing import spelled

MEASURED = 30
"""So many of the first columns have their effects measured on the training rows, and saved."""
_MOST_ROWS, _MOST_CELLS = 1000, 200_000


def with_effects(record: Record, X: Matrix) -> Record:
    """``X`` has the training rows of the record's columns."""
    rows = sampled(X, int(np.clip(_MOST_CELLS // max(X.shape[1], 1), 50, _MOST_ROWS)))
    outputs = record.predictor.outputs(rows)[0]
    span = np.array([outputs.min(axis=0), outputs.max(axis=0)])
    found = _on_rows(record, rows, list(record.features[:MEASURED]), None)
    return replace(record, effects=found, output_span=span)


def effects(record: Record, names: list[str]) -> dict[str, Effect]:
    """Those that were not measured in training are measured now, on the made-up rows."""
    if record.profile is None:
        raise InputError(
            "This run was saved without the spread of its columns, which effect curves need. "
            "Run select again."
        )
    others = [name for name in names if name not in record.effects]
    known = record.effects | _on_rows(record, record.profile.rows, others, _span(record))
    return {name: known[name] for name in names}


def _span(record: Record) -> Floats | None:
    """Runs of format 2 have at most a sample of held-out predictions to go by."""
    held_out = record.evidence and record.evidence.held_out
    if record.output_span is not None or not held_out or held_out.residuals is None:
        return record.output_span
    return np.quantile(held_out.residuals[0], [[0], [1]])


def _on_rows(
    record: Record, rows: Floats, names: list[str], span: Floats | None
) -> dict[str, Effect]:
    if not names or record.profile is None:
        return {}
    places = {name: at for at, name in enumerate(record.schema.names)}
    columns, types = [places[name] for name in names], record.schema.types
    found = local_effects(record.predictor, rows, record.profile, types, columns, span)
    return dict(zip(names, found, strict=True))


def chosen_among(record: Record, columns: Columns | None) -> list[str]:
    if columns is None:
        return list(record.features)
    found = ColumnFinder(record.features, "the chosen columns").find(columns)
    return [record.features[at] for at in found]


def effect_frame(record: Record, columns: Columns | None = None) -> pl.DataFrame:
    """Of two classes, only the second has rows."""
    classes, schema = record.class_names, record.schema
    shown = [(1, classes[1])] if len(classes) == 2 else list(enumerate(classes or [None]))
    rows = []
    for name, curve in effects(record, chosen_among(record, columns)).items():
        learned = schema.types.get(schema.names.index(name))
        is_level = learned is not None and learned.kind == "category"
        for value, answers in zip(curve.values.tolist(), curve.predictions, strict=True):
            number, label = None if is_level or np.isnan(value) else value, spelled(value, learned)
            rows += [(name, number, label, each, answers[at]) for at, each in shown]
    types = pl.String, pl.Float64, pl.String, pl.String, pl.Float64
    headings = dict(zip(("feature", "value", "label", "class", "prediction"), types, strict=True))
    frame = pl.DataFrame(rows, headings, orient="row")
    return frame if classes else frame.drop("class")
