"""A scorecard's points in an ONNX graph."""

import numpy as np

from fewest.export.graph import Tensor
from fewest.record.card import Card


def card_points(card: Card, X: Tensor) -> dict[str, Tensor]:
    """The score and each column's points, as whole numbers ``(rows,)``, by name."""
    found = []
    for column in card.columns:
        value = X.columns(column.position)
        points = np.array([each.points for each in column.all_bins])
        if card.record.schema.type_of(column.position).kind == "category":
            places = {code: at for at, each in enumerate(column.bins) for code in each.codes}
            count = len(card.record.schema.type_of(column.position).levels)
            points = points[[places.get(code, -1) for code in range(count + 1)]]
            place = value
        else:
            edges = np.array([each.below for each in column.bins])
            passed = value.to("Unsqueeze", [1]).to("GreaterOrEqual", edges).as_double()
            place = passed.sum(keepdims=False)
        place = value.to("IsNaN").to("Where", float(len(points) - 1), place)
        found.append(place.as_whole().rows_of(points))
    return {"score": sum(found[1:], found[0]), **dict(zip(card.points_names, found, strict=True))}
