"""The effect curves of a record's columns."""

import numpy as np
import polars as pl

from fewest.core.columns import ColumnFinder, Columns
from fewest.core.errors import InputError
from fewest.explaining.effects import Effect, effect
from fewest.record.run import Record
from fewest.tables.values.showing import spelled


def effects(record: Record, names: list[str]) -> dict[str, Effect]:
    if record.profile is None:
        raise InputError(
            "This run was saved without the spread of its columns, which effect curves need. "
            "Run select again."
        )
    schema, places = record.schema, {name: at for at, name in enumerate(record.schema.names)}
    return {
        name: effect(record.predictor, record.profile, places[name], schema.types.get(places[name]))
        for name in names
    }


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
