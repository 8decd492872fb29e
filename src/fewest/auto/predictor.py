"""The final model: a choice fitted on all rows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fewest.auto.choice import Choice
from fewest.auto.config import Config
from fewest.auto.fitting import constant_output, fit_model, fitting_weights, working_copy
from fewest.core.arrays import Floats
from fewest.data import Dataset
from fewest.models.base import Pipeline, Training
from fewest.models.linear import LinearModel
from fewest.models.predictor import Predictor
from fewest.models.preparation import learn_preparation

Name = TypeVar("Name")


def fit_choice(
    choice: Choice, pipelines: Sequence[Pipeline], data: Dataset, config: Config
) -> Predictor:
    data, columns = working_copy(data), config.constraints.units.columns(choice.units)
    if (pipeline := choice.final_pipeline(pipelines)) is None:
        preparation = learn_preparation(data, columns, "raw")
        level = constant_output(data, config.metric)
        constant = LinearModel(np.zeros((1, 0, len(level))), level[None])
        return _finished(Predictor(columns, preparation, constant, choice.decision), data, config)
    preparation = learn_preparation(data, columns, pipeline.style)
    if choice.emphasis is not None:
        preparation = preparation.weighted(choice.emphasis)
    design = preparation.apply(data.X if len(columns) == data.X.shape[1] else data.X[:, columns])
    weights = fitting_weights(data, config.metric)
    training = Training(design, data.response, weights, config.seed, data.rows)
    model = fit_model(pipeline.family, training, [pipeline.settings[choice.setting]], config.metric)
    return _finished(Predictor(columns, preparation, model, choice.decision), data, config)


def _finished(predictor: Predictor, data: Dataset, config: Config) -> Predictor:
    def outputs() -> Floats:
        return predictor.outputs(data.X[:, predictor.columns])

    decision = data.response.finished(predictor.decision, outputs, data.weights, config.metric)
    return replace(predictor, decision=decision)


def fit_choices(
    choices: Mapping[Name, Choice],
    pipelines: Sequence[Pipeline],
    data: Dataset,
    config: Config,
    deadline: float | None = None,
) -> dict[Name, Predictor]:
    """Each distinct choice is fitted once: the first always, the others while there is time."""
    data, slowest = working_copy(data), 0.0
    fitted: dict[object, Predictor] = {}
    for key, choice in {choice.key: choice for choice in choices.values()}.items():
        started = time.monotonic()
        if fitted and deadline is not None and started + slowest > deadline:
            break
        fitted[key] = fit_choice(choice, pipelines, data, config)
        slowest = max(slowest, time.monotonic() - started)
    return {name: fitted[choice.key] for name, choice in choices.items() if choice.key in fitted}
