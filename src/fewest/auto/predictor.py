"""The final models: choices fitted on all training rows."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from fewest.auto.config import Point
from fewest.auto.fitting import constant_output, fit_model, prepared, working_copy
from fewest.auto.portfolio import Portfolio
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.models.average import AverageModel
from fewest.models.base import Family, Setting
from fewest.models.linear import LinearModel
from fewest.models.predictor import Predictor
from fewest.models.preparation import learn_preparation
from fewest.targets import Decision

Name = TypeVar("Name")


@dataclass(frozen=True)
class Choice:
    """All that is needed to fit a final model, given the same data and portfolio."""

    pipeline: int | None
    """A position in the portfolio; None for the model without columns."""
    point: Point
    units: Ints
    settings: tuple[int, ...]
    weights: tuple[float, ...]
    """One of each for every member of the pipeline's family."""
    decision: Decision
    selection_score: float
    """The inner folds' figure, on the metric's own scale. It is optimistic."""
    refit_factor: int = 1
    """How many times the trees or landmarks of the comparison the final model gets."""

    def members(self, portfolio: Portfolio) -> list[tuple[Family, Setting, float]]:
        """Those that have any weight, as they are finally fitted."""
        if self.pipeline is None:
            return []
        compared = portfolio.members(self.pipeline, self.point.size)
        families = (family.refined(self.refit_factor) for family in compared)
        parts = zip(families, self.settings, self.weights, strict=True)
        return [(family, family.settings[at], weight) for family, at, weight in parts if weight]

    def is_refined(self, portfolio: Portfolio) -> bool:
        """Whether the final model is larger than the one that was compared."""
        if self.pipeline is None or self.refit_factor == 1:
            return False
        compared = portfolio.members(self.pipeline, self.point.size)
        return any(family.refined(self.refit_factor) is not family for family in compared)


def fit_choice(choice: Choice, portfolio: Portfolio, data: Dataset) -> Predictor:
    config, data = portfolio.config, working_copy(data)
    columns = config.columns(choice.units)
    model: Any
    if choice.pipeline is None:
        preparation = learn_preparation(data, columns, "raw")
        level = constant_output(data, config.metric)
        model = LinearModel(np.zeros((1, 0, len(level))), level[None])
    else:
        pipeline, members = portfolio.pipelines[choice.pipeline], choice.members(portfolio)
        preparation, training = prepared(data, columns, pipeline.style, config)
        models: Any = [
            fit_model(own, training, [setting], config.metric) for own, setting, _ in members
        ]
        is_average = pipeline.family.model is AverageModel
        model = (
            AverageModel(models, [weight for *_, weight in members]) if is_average else models[0]
        )
    predictor = Predictor(columns, preparation, model, choice.decision)

    def outputs() -> Floats:
        return predictor.outputs(data.columns_at(columns))

    decision = data.response.finished(choice.decision, outputs, data.weights, config.metric)
    if choice.pipeline is not None:
        model = pipeline.family.finished(model, decision)
    return replace(predictor, model=model, decision=decision)


def fit_choices(
    choices: Mapping[Name, Choice],
    portfolio: Portfolio,
    data: Dataset,
    deadline: float | None = None,
) -> dict[Name, Predictor]:
    """The first is always fitted, and the others while there is time."""
    data, slowest = working_copy(data), 0.0
    fitted: dict[Name, Predictor] = {}
    for name, choice in choices.items():
        started = time.monotonic()
        if fitted and deadline is not None and started + slowest > deadline:
            break
        fitted[name] = fit_choice(choice, portfolio, data)
        slowest = max(slowest, time.monotonic() - started)
    return fitted
