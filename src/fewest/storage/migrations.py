"""From each past format of a saved run to the next."""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

Node = dict[str, Any]


def _from_1(record: Node) -> Node:
    record["search"] = record.pop("insight")
    return record


def _from_2(record: Node) -> Node:
    """Every field that format 3 adds has a default."""
    return record


MIGRATIONS: dict[int, Callable[[Any], Any]] = {1: _from_1, 2: _from_2}
"""For each past format version, the function that turns its plain record into the next one's."""

MOVED = {
    "fewest.core.menu.Menu": "fewest.core.constraints.Constraints",
    "fewest.evaluation.archive.Record": "fewest.wrapper.archive.ScoredSubset",
    "fewest.auto.insight.ModelSummary": "fewest.models.predictor.ModelSummary",
    "fewest.auto.summary.ModelSummary": "fewest.models.predictor.ModelSummary",
    "fewest.auto.predictor.Predictor": "fewest.models.predictor.Predictor",
    "fewest.auto.preparation.Preparation": "fewest.models.preparation.Preparation",
    "fewest.auto.decision.Decision": "fewest.targets.calibration.Decision",
    "fewest.auto.calibration.Calibration": "fewest.targets.calibration.Calibration",
    "fewest.auto.models.linear.LinearModel": "fewest.models.linear.LinearModel",
    "fewest.auto.models.kernel.KernelModel": "fewest.models.kernel.KernelModel",
    "fewest.auto.models.neighbours.NeighbourModel": "fewest.models.neighbours.NeighbourModel",
    "fewest.auto.models.trees.TreeModel": "fewest.models.trees.TreeModel",
    "fewest.auto.models.custom.CustomModel": "fewest.models.custom.CustomModel",
}
"""Types of ours that an earlier run's estimator may hold. Trust in a name follows its move."""


def migrate_estimator(data: bytes, version: int) -> bytes:
    """A skops file, whose ``schema.json`` names each type, with the names of today."""
    if version not in MIGRATIONS:
        return data
    renew = _node_from_1 if version == 1 else _moved
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=renew)).encode()
            new.writestr(name, content)
    return rewritten.getvalue()


def _type_name(node: Node) -> str:
    return f"{node.get('__module__')}.{node.get('__class__')}"


def _moved(node: Node) -> Node:
    if (name := _type_name(node)) in MOVED:
        node["__module__"], _, node["__class__"] = MOVED[name].rpartition(".")
    return node


def _node_from_1(node: Node) -> Node:
    if _type_name(_moved(node)) == "fewest.selectors.findings.Findings":
        fields = node["content"]["content"]
        fields["constraints"] = fields.pop("menu")
        fields["offset"] = {
            "__class__": "str",
            "__module__": "builtins",
            "__loader__": "JsonNode",
            "content": json.dumps(_offset(fields.pop("as_score"))),
            "is_json": True,
        }
    return node


def _offset(as_score: Node) -> float:
    """Format 1 held a function: of a metric that is a gain or not, or a subtraction from 1 or 0."""
    arguments = as_score.get("content", {}).get("args", {}).get("content", [])
    for argument in arguments:
        if argument["__class__"] == "Metric":
            argument = argument["content"]["content"]["gain"]
        if argument.get("is_json"):
            return float(json.loads(argument["content"]))
    return 0.0
