"""The outputs of every built-in model, as expressions over its design."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from fewest.core.arrays import Floats, Ints, dense
from fewest.export.dialects import Sql
from fewest.export.parts import Nodes, unexportable
from fewest.export.query import Query, total
from fewest.models.average import AverageModel
from fewest.models.base import Model
from fewest.models.kernel import KernelModel
from fewest.models.linear import LinearModel
from fewest.models.neighbours import NeighbourModel
from fewest.models.trees import TreeModel
from fewest.record import Record

_MOST_PARTS = 300


def outputs_of(query: Query, model: Model, design: list[Sql], record: Record) -> list[Sql]:
    match model:
        case LinearModel():
            return _linear(query, model, design)
        case KernelModel():
            return _kernel(query, model, design)
        case NeighbourModel() if query.dialect.correlates_tables:
            return _neighbours(query, model, design)
        case NeighbourModel():
            raise unexportable(record, "Use another --dialect, or .onnx.")
        case TreeModel():
            return _trees(query, model, design)
        case AverageModel():
            members = [
                [
                    f"{query.dialect.number(weight)} * {query.let('member', output)}"
                    for output in outputs_of(query, member, design, record)
                ]
                for member, weight in zip(model.members, model.weights, strict=True)
            ]
            return [total(terms) for terms in zip(*members, strict=True)]
    raise unexportable(record, "Score rows with fewest predict, or select among built-in models.")


def _linear(query: Query, model: LinearModel, design: list[Sql]) -> list[Sql]:
    number = query.dialect.number
    terms: list[tuple[float, Sequence[Sql]]] = [(1.0, [x]) for x in design]
    for order in range(2, model.degree + 1):
        if model.interactions:
            products = combinations_with_replacement(design, order)
            terms += [(2 ** (-order / 2), factors) for factors in products]
        else:
            terms += [(1.0, [x] * order) for x in design]
    return [
        total(
            [number(intercept)]
            + [
                " * ".join([number(slope * shrink), *factors])
                for slope, (shrink, factors) in zip(slopes, terms, strict=True)
            ]
        )
        for intercept, slopes in zip(model.intercepts[0], model.coefficients[0].T, strict=True)
    ]


def _numbered(prefix: str, matrix: Floats) -> dict[str, Floats]:
    return {f"{prefix}{at}": column for at, column in enumerate(matrix.T)}


def _squared_distance(design: list[Sql]) -> Sql:
    return total([f"({x} - c{at}) * ({x} - c{at})" for at, x in enumerate(design)])


def _kernel(query: Query, model: KernelModel, design: list[Sql]) -> list[Sql]:
    number, rows = query.dialect.number, dense(model.rows)
    if model.projection is not None:
        rotation = LinearModel(model.projection[None], np.zeros((1, rows.shape[1])))
        design = [query.let("axis", axis) for axis in _linear(query, rotation, design)]
    table = query.table("landmarks", _numbered("c", rows) | _numbered("w", model.duals[0]))
    scaled = f"{number(model.gammas[0])} * {_squared_distance(design)}"
    radius = scaled if model.shape == "gaussian" else f"SQRT(3 * {scaled})"
    likeness = query.dialect.decay(radius) + f" * (1 + {radius})" * (model.shape != "gaussian")
    return [
        f"{number(level)} + (SELECT SUM(w{at} * {likeness}) FROM {table})"
        for at, level in enumerate(model.level)
    ]


def _neighbours(query: Query, model: NeighbourModel, design: list[Sql]) -> list[Sql]:
    count = model.counts[0]
    columns = _numbered("c", model.rows) | _numbered("y", model.responses)
    columns |= {"weight": model.weights + 1e-12, "place": np.arange(float(len(model.rows)))}
    table = query.table("neighbours", columns)
    # Equal distances go to the earlier row.
    rank = f"ROW_NUMBER() OVER (ORDER BY ROUND(1e6 * {_squared_distance(design)}), place)"
    means = [
        f"(SELECT SUM(y * weight * say) / SUM(weight * say) FROM (SELECT y{at} AS y, weight,"
        f" {count + 1} - {rank} AS say FROM {table}) AS ranked WHERE say > 0)"
        for at in range(model.responses.shape[1])
    ]
    return _logits_in_votes(query, means) if model.votes else means


def _trees(query: Query, model: TreeModel, design: list[Sql]) -> list[Sql]:
    nodes, number = Nodes.of(model), query.dialect.number

    def branches(node: int, values: Floats) -> tuple[Sql, int]:
        """The rest of a CASE, and its nesting. The more nested side goes on, to keep that low."""
        if (column := nodes.columns[node]) < 0:
            return f"ELSE {number(values[node])}", 0
        sides = [(branches(nodes.lefts[node] + side, values), side) for side in (0, 1)]
        ((first, nesting), side), ((rest, deeper), _) = sorted(sides, key=lambda pair: pair[0][1])
        test = f"{design[column]} {'>' if side else '<='} {number(nodes.cuts[node])}"
        return f"WHEN {test} THEN {closed(first)} {rest}", max(nesting + 1, deeper)

    def closed(rest: Sql) -> Sql:
        return rest.removeprefix("ELSE ") if rest.startswith("ELSE") else f"CASE {rest} END"

    def sum_of(roots: Ints, values: Floats) -> Sql:
        trees = [f"\n      {closed(branches(root, values)[0])}" for root in roots]
        return query.let("trees", total(trees))

    # DuckDB plans many small expressions much sooner than one large one.
    n_parts = max(_MOST_PARTS // len(model.level), 1)
    parts = [roots for roots in np.array_split(nodes.roots, n_parts) if len(roots)]
    sums = [
        total([number(level), *(sum_of(roots, values) for roots in parts)])
        for level, values in zip(model.level, model.values.T, strict=True)
    ]
    return _logits_in_votes(query, sums) if model.votes else sums


def _logits_in_votes(query: Query, votes: list[Sql]) -> list[Sql]:
    shares = [query.let("share", vote) for vote in votes]
    shares = [f"(1 - {shares[0]})", *shares] if len(shares) == 1 else shares
    least = query.dialect.number(0.1 / len(shares))
    logs = [f"LN(CASE WHEN {share} > 0 THEN {share} ELSE 0 END + {least})" for share in shares]
    return [f"({logs[1]} - {logs[0]})"] if len(votes) == 1 else logs
