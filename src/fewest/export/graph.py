"""An ONNX graph, written as arithmetic."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

ML = "ai.onnx.ml"
OPSETS = {"": 20, ML: 4}


@dataclass
class Graph:
    prefix: str
    """Starts every inner name, and no column's."""
    inputs: list[ValueInfoProto] = field(default_factory=list)
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)

    def input(self, name: str, kind: int) -> "Tensor":
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows"]))
        return Tensor(self, name)

    def constant(self, value: Any) -> "Tensor":
        """Floats are doubles, and whole numbers have 64 bits."""
        array = np.asarray(value)
        array = array.astype({"f": "f8", "i": "i8", "u": "i8", "U": "O"}.get(array.dtype.kind, "?"))
        name = f"{self.prefix}c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return Tensor(self, name)

    def apply(
        self, operator: str, *operands: Any, outputs: int = 1, **settings: Any
    ) -> list["Tensor"]:
        inputs = [each if isinstance(each, Tensor) else self.constant(each) for each in operands]
        names = [f"{self.prefix}{len(self.nodes)}_{at}" for at in range(outputs)]
        self.nodes.append(helper.make_node(operator, [x.name for x in inputs], names, **settings))
        return [Tensor(self, name) for name in names]

    def side_by_side(self, blocks: "list[Tensor]") -> "Tensor":
        return self.apply("Concat", *blocks, axis=1)[0]


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str

    def to(self, operator: str, *operands: Any, **settings: Any) -> "Tensor":
        """The result of an operator whose first operand is this."""
        return self.graph.apply(operator, self, *operands, **settings)[0]

    def __add__(self, other: Any) -> "Tensor":
        return self.to("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.to("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.to("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        return self.to("Div", other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self.to("MatMul", other)

    def columns(self, positions: Any) -> "Tensor":
        return self.to("Gather", positions, axis=1)

    def rows_of(self, table: Any) -> "Tensor":
        """The entries of ``table`` at these positions."""
        return self.graph.apply("Gather", table, self, axis=0)[0]

    def sum(self, *, keepdims: bool = True) -> "Tensor":
        return self.to("ReduceSum", [1], keepdims=int(keepdims))

    def as_double(self) -> "Tensor":
        return self.to("Cast", to=TensorProto.DOUBLE)

    def as_whole(self) -> "Tensor":
        return self.to("Cast", to=TensorProto.INT64)
