"""The table that ``fewest predict`` writes."""

from collections.abc import Mapping
from typing import Any

from fewest.api.options import read_options
from fewest.core.arrays import Array, Matrix
from fewest.core.errors import Notice
from fewest.record import Record


def score_sheet(
    record: Record, data: Any, identifier: str | None, reading: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Notice]]:
    """Columns by name: the ``identifier`` as it was written, then the model's answers."""
    table = record.schema.read(data, read_options(reading))
    X, notices = record.schema.encode(table)
    answers = _answers(record, X)
    if identifier is None:
        return answers, notices
    name = table.names[table.find(identifier)]
    return {f"id_{name}" if name in answers else name: table.text(identifier), **answers}, notices


def _answers(record: Record, X: Matrix) -> dict[str, Array]:
    outputs, decision = record.predictor.outputs(X), record.predictor.decision
    if (classes := record.schema.classes) is None:
        return {"prediction": decision.predictions(outputs, "value")[0]}
    names = (f"probability_{name}" for name in record.class_names)
    probabilities = zip(names, decision.predictions(outputs, "proba")[0].T, strict=True)
    return {"prediction": classes[decision.predictions(outputs, "label")[0]], **dict(probabilities)}
