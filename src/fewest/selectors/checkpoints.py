"""Opens a selector's checkpoint, which must belong to the same data and options."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from fewest.evaluation.fingerprint import fingerprint
from fewest.evaluation.journal import Journal
from fewest.selectors.wrapper_setup import Setup

_FREE_TO_CHANGE = {
    "callback",
    "checkpoint",
    "max_evaluations",
    "n_jobs",
    "scheduler",
    "time_limit",
    "verbose",
}


def open_checkpoint(parameters: Mapping[str, Any], setup: Setup) -> Journal:
    """``cv`` and ``random_state`` count through the folds and the seed that they gave."""
    inputs = setup.inputs
    parts = {name: value for name, value in parameters.items() if name not in _FREE_TO_CHANGE}
    parts |= {"X": inputs.X, "y": inputs.y, "cv": setup.folds, "random_state": setup.seed}
    parts |= {"groups, time or sample_weight": inputs.rows}
    identity = {name: _describe(value) for name, value in parts.items()}
    return Journal(parameters["checkpoint"], identity, resume=True)


def _describe(value: object) -> str:
    """A simple value as itself, so that a refusal to resume can quote it."""
    return repr(value) if value is None or isinstance(value, str | Real) else fingerprint(value)
