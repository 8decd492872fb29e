"""Any built-in model as an ONNX graph, in double precision and of standard operators only."""

from functools import reduce
from importlib.metadata import version
from itertools import combinations_with_replacement
from operator import add, mul

import numpy as np
from onnx import ModelProto, TensorProto, helper

from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.export.graph import OPSETS, Graph, Tensor
from fewest.export.onnx_card import card_points
from fewest.export.onnx_values import values
from fewest.export.parts import Nodes, unexportable
from fewest.models.average import AverageModel
from fewest.models.base import Model
from fewest.models.kernel import KernelModel
from fewest.models.linear import LinearModel
from fewest.models.neighbours import NeighbourModel
from fewest.models.preparation import DATE_PERIODS, Preparation, squared_lengths
from fewest.models.trees import TreeModel
from fewest.record import Record
from fewest.record.card import card_of
from fewest.targets.links import LARGEST_LOG, Hazard

_IR_VERSION = 9


def onnx_model(record: Record) -> ModelProto:
    names, predictor = record.schema.names, record.predictor
    if not names:
        raise InputError("This model uses no columns, so a graph would have no input. Use .sql.")
    graph = Graph(_unused("_", names))
    if card := card_of(record):
        points = card_points(card, values(record, graph))
        score = points["score"].as_double().to("Unsqueeze", [1])
        answers = _answers(record, score * card.model.unit + card.model.levels)
        answers |= {name: (tensor, TensorProto.INT64, []) for name, tensor in points.items()}
    else:
        design = _design(predictor.preparation, values(record, graph))
        answers = _answers(record, _outputs(predictor.model, design, record))
    outputs = []
    for name, (tensor, kind, shape) in answers.items():
        name = _unused(name, names) if name in names else name
        graph.nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))
    return helper.make_model(
        helper.make_graph(graph.nodes, "fewest", graph.inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*each) for each in OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="fewest",
        producer_version=version("fewest"),
    )


def _unused(start: str, names: list[str]) -> str:
    while any(name.startswith(start) for name in names):
        start += "_"
    return start


def _design(preparation: Preparation, X: Tensor) -> Tensor:
    blocks = []
    if preparation.numbers.size:
        x = X.columns(preparation.numbers)
        is_missing = x.to("IsNaN")
        if preparation.rooted.any():
            roots = x.to("Abs").to("Sqrt") * x.to("Sign")
            x = X.graph.constant(preparation.rooted).to("Where", roots, x)
        x = is_missing.to("Where", preparation.fill, x)
        if (bounds := preparation.bounds) is not None:
            x = x.to("Max", bounds[0]).to("Min", bounds[1])
        blocks.append((x - preparation.centre) / preparation.scale)
    if preparation.flagged.size:
        blocks.append(X.columns(preparation.flagged).to("IsNaN").as_double())
    for period in DATE_PERIODS if preparation.dates.size else ():
        angle = X.columns(preparation.dates) * (2 * np.pi) / period
        # Up to at least version 1.27, onnxruntime has no cosine of doubles.
        waves = (angle.to("Sin"), (angle + np.pi / 2).to("Sin"))
        blocks += [angle.to("IsNaN").to("Where", 0.0, wave) for wave in waves]
    for column, table in preparation.lookups.items():
        code, other = X.columns(column), float(len(table) - 1)
        blocks.append(code.to("Less", other).to("Where", code, other).as_whole().rows_of(table))
    design = X.graph.side_by_side(blocks)
    if preparation.emphasis is not None:
        design = design * preparation.emphasis
    if preparation.style != "counts":
        return design
    length = (design * design).sum().to("Sqrt")
    return design / length.to("Greater", 0.0).to("Where", length, 1.0)


def _outputs(model: Model, design: Tensor, record: Record) -> Tensor:
    """``(rows, width)``."""
    match model:
        case LinearModel():
            return _linear(model, design, len(record.predictor.preparation.owners))
        case KernelModel():
            return _kernel(model, design)
        case NeighbourModel():
            return _neighbours(model, design)
        case TreeModel():
            return _trees(model, design)
        case AverageModel():
            parts = zip(model.members, model.weights, strict=True)
            return reduce(add, (_outputs(each, design, record) * weight for each, weight in parts))
    raise unexportable(record, "Score rows with fewest predict, or select among built-in models.")


def _linear(model: LinearModel, design: Tensor, width: int) -> Tensor:
    terms = [design]
    for order in range(2, model.degree + 1):
        if model.interactions:
            factors = np.array(list(combinations_with_replacement(range(width), order)))
            terms.append(reduce(mul, (design.columns(each) / 2**0.5 for each in factors.T)))
        else:
            terms.append(terms[-1] * design)
    return design.graph.side_by_side(terms) @ model.coefficients[0] + model.intercepts[0]


def _squared_distances(design: Tensor, rows: Floats) -> Tensor:
    return design @ (-2 * rows.T) + squared_lengths(rows) + (design * design).sum()


def _kernel(model: KernelModel, design: Tensor) -> Tensor:
    design = design if model.projection is None else design @ model.projection
    scaled = _squared_distances(design, model.rows) * float(model.gammas[0])
    if model.shape == "gaussian":
        likeness = scaled.to("Neg").to("Exp")
    else:
        radius = (scaled.to("Abs") * 3.0).to("Sqrt")
        likeness = (radius + 1.0) * radius.to("Neg").to("Exp")
    return likeness @ model.duals[0] + model.level


def _neighbours(model: NeighbourModel, design: Tensor) -> Tensor:
    count, stored = model.counts[0], len(model.rows)
    # Equal distances go to the earlier row, as TopK has it.
    distances = (_squared_distances(design, model.rows) * 1e6).to("Round")
    _, nearest = design.graph.apply("TopK", distances, [min(count, stored)], outputs=2, largest=0)
    say = nearest.rows_of(model.weights + 1e-12) * np.linspace(1, 0, count, endpoint=False)[:stored]
    sums = (nearest.rows_of(model.responses) * say.to("Unsqueeze", [2])).sum(keepdims=False)
    means = sums / say.sum()
    return _logits_in_votes(means, model.responses.shape[1]) if model.votes else means


def _trees(model: TreeModel, design: Tensor) -> Tensor:
    """All rows go down all trees together."""
    nodes, graph = Nodes.of(model), design.graph
    tables = np.maximum(nodes.columns, 0), nodes.cuts, nodes.lefts
    columns, cuts, lefts = map(graph.constant, tables)
    reached = graph.apply("Expand", nodes.roots, design.columns([0]).to("Shape"))[0]
    for _ in range(nodes.depth):
        value = design.to("GatherElements", reached.rows_of(columns), axis=1)
        reached = reached.rows_of(lefts) + value.to("Greater", reached.rows_of(cuts)).as_whole()
    sums = reached.rows_of(model.values).sum(keepdims=False) + model.level
    return _logits_in_votes(sums, len(model.level)) if model.votes else sums


def _logits_in_votes(shares: Tensor, width: int) -> Tensor:
    def softened(x: Tensor) -> Tensor:
        return (x.to("Max", 0.0) + 0.1 / max(width, 2)).to("Log")

    return softened(shares) - softened(shares.to("Neg") + 1.0) if width == 1 else softened(shares)


def _of_events(record: Record, output: Tensor) -> dict[str, Tensor]:
    link, target = record.predictor.decision.inverse_link, record.schema.target
    score = output * link.slopes if isinstance(link, Hazard) else output
    rate = score.to("Max", -LARGEST_LOG).to("Min", LARGEST_LOG).to("Exp")
    if isinstance(link, Hazard):
        free = (rate * -link.baseline(link.horizon)).to("Exp")
        return {"prediction": score, link.heading: free.to("Neg") + 1.0}
    if target is None or target.exposure is None:
        return {"prediction": rate}
    exposure = output.graph.input(target.exposure, TensorProto.DOUBLE)
    return {"prediction": rate * exposure, "rate": rate}


def _answers(record: Record, outputs: Tensor) -> dict[str, tuple[Tensor, int, list[int]]]:
    """Each output with its type, and its shape after the rows."""
    decision, classes = record.predictor.decision, record.schema.classes
    if decision.line is not None:
        outputs = outputs * decision.line[1] + decision.line[0]
    if decision.inverse_link is not None:
        found = _of_events(record, outputs.columns(0))
        return {name: (each, TensorProto.DOUBLE, []) for name, each in found.items()}
    if classes is None or (calibration := decision.frequencies) is None:
        return {"prediction": (outputs.columns(0), TensorProto.DOUBLE, [])}
    scores = outputs * calibration.slopes + calibration.intercepts[0]
    if decision.link == "logit":
        chances = (scores * np.array([0.0, 1.0])).to("Softmax", axis=1)
        said = chances.columns(1).to("GreaterOrEqual", decision.threshold).as_whole()
    else:
        chances = scores.to("Softmax", axis=1)
        said = (scores + decision.handicaps).to("ArgMax", axis=1, keepdims=0)
    labels = outputs.graph.constant(classes)
    kind = outputs.graph.constants[-1].data_type
    return {
        "prediction": (said.rows_of(labels), kind, []),
        "probabilities": (chances, TensorProto.DOUBLE, [len(classes)]),
    }
