"""The inner folds: each seeks its own path, and says how each model does on its held-out rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewest.auto.config import Point
from fewest.auto.fitting import fit_model, prepared
from fewest.auto.panels import Panels
from fewest.auto.portfolio import Portfolio
from fewest.auto.splits import inner_splits
from fewest.auto.surrogate import Surrogate
from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset

FIT_FAILURES = (ValueError, ArithmeticError, np.linalg.LinAlgError)
_WORTH_OF_SIMPLICITY = 0.02
"""An earlier pipeline, such as one with a formula, may give up this share of the loss."""

Settings = tuple[Sequence[int], ...]
"""For each member of a pipeline's family, the positions of some of its settings."""


@dataclass(frozen=True)
class Tuned:
    """A pipeline at one point, with a setting and a weight for each member of its family."""

    pipeline: int
    point: Point
    settings: tuple[int, ...]
    weights: tuple[float, ...]
    outputs: Floats
    row_losses: Floats
    loss: float


class OutOfTimeError(Exception):
    pass


class InnerFolds:
    """``data`` may be a sample, and then ``share`` says of how much of the training set."""

    def __init__(
        self,
        data: Dataset,
        portfolio: Portfolio,
        deadline: float | None,
        share: float = 1.0,
        draw: int = 0,
    ) -> None:
        self.data, self.portfolio, self.config = data, portfolio, portfolio.config
        self.deadline, self._share = deadline, share
        self.splits = inner_splits(data, self.config, portfolio.shape.rows, draw)
        self.folds = [
            Panels(data.take(train), portfolio, deadline, True) for train, _ in self.splits
        ]
        pairs = zip(self.splits, self.folds, strict=True)
        self._tested = [data.held_out(test, fold.data) for (_, test), fold in pairs]
        self.failures: list[str] = []
        self.out_of_time = False
        self._slowest, self._has_answer = 0.0, False

    @property
    def held_out(self) -> Ints:
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def surrogate(self) -> Surrogate:
        return Surrogate(self.data, self.config, self.held_out, self._share)

    def at(self, point: Point, settings: Callable[[int], Settings | None]) -> list[Tuned]:
        """Every pipeline that could be fitted at a point, in the time that is left."""
        found = []
        for pipeline in self.portfolio.at(point.size):
            try:
                found.append(self.tuned(pipeline, point, settings(pipeline)))
            except OutOfTimeError:
                break
            except InputError:
                raise
            except FIT_FAILURES as error:
                self.failures.append(" ".join(str(error).split()))
        return found

    def best(self, rivals: Sequence[Tuned]) -> Tuned:
        lowest = min(rival.loss for rival in rivals)
        bar = lowest + _WORTH_OF_SIMPLICITY * self.surrogate.loss_scale(lowest)
        return next(rival for rival in rivals if rival.loss <= bar)

    def tuned(self, pipeline: int, point: Point, settings: Settings | None = None) -> Tuned:
        settings = settings or self.all_settings(pipeline, point)
        return self.combined(pipeline, point, settings, self.outputs(pipeline, point, settings))

    def all_settings(self, pipeline: int, point: Point) -> Settings:
        members = self.portfolio.members(pipeline, point.size)
        return tuple(range(len(member.settings)) for member in members)

    def combined(
        self, pipeline: int, point: Point, settings: Settings, outputs: list[Floats]
    ) -> Tuned:
        """Each member at its best setting, and then stacked."""
        losses = [self.surrogate.row_losses(own) for own in outputs]
        best = [int(self.surrogate.means.of(own).argmin()) for own in losses]
        chosen = np.array([own[at] for own, at in zip(outputs, best, strict=True)])
        weights: Floats = np.ones(1)
        row_losses = losses[0][best[0]]
        if len(outputs) > 1:
            weights = self.surrogate.stacked(chosen)
            row_losses = self.surrogate.row_losses(np.tensordot(weights, chosen, 1)[None])[0]
        return Tuned(
            pipeline,
            point,
            tuple(own[at] for own, at in zip(settings, best, strict=True)),
            tuple(weights.tolist()),
            np.tensordot(weights, chosen, 1),
            row_losses,
            float(self.surrogate.means.of(row_losses)),
        )

    def replayed(self, tuned: Tuned, units: Ints) -> Floats:
        """The held-out outputs of the same model on these units, in every fold."""
        pairs = zip(tuned.settings, tuned.weights, strict=True)
        settings = tuple([setting] if weight else [] for setting, weight in pairs)
        outputs = self.outputs(tuned.pipeline, tuned.point, settings, units)
        return np.tensordot([own for own in tuned.weights if own], np.concatenate(outputs), 1)

    def outputs(
        self, position: int, point: Point, settings: Settings, units: Ints | None = None
    ) -> list[Floats]:
        """For each member that has settings, its held-out outputs ``(settings, rows, width)``."""
        pipeline, members = (
            self.portfolio.pipelines[position],
            self.portfolio.members(position, point.size),
        )
        found: list[list[Floats]] = []
        for fold, held_out in zip(self.folds, self._tested, strict=False):
            if self._is_late(len(found)):
                break
            columns = self.config.columns(fold.subset(pipeline, point) if units is None else units)
            started = time.monotonic()
            preparation, training = prepared(fold.data, columns, pipeline.style, self.config)
            training = replace(training, growth=self.data.n_rows / self._share / fold.data.n_rows)
            tested = preparation.apply(held_out[:, columns])
            models = (
                fit_model(member, training, [member.settings[at] for at in own], self.config.metric)
                for member, own in zip(members, settings, strict=True)
                if own
            )
            found.append([model.outputs(tested) for model in models])
            self._slowest = max(self._slowest, time.monotonic() - started)
        outputs = [np.concatenate(parts, axis=1) for parts in zip(*found, strict=True)]
        if not all(np.isfinite(own).all() for own in outputs):
            raise ValueError(f"{pipeline.family.title} predicted values that are not finite.")
        self._has_answer = True
        return outputs

    def _is_late(self, n_done: int) -> bool:
        """There must be an answer, so the first candidate makes do with the folds that it has."""
        if self.deadline is None or time.monotonic() + self._slowest < self.deadline:
            return False
        self.out_of_time = True
        if self._has_answer or "surrogate" in vars(self):
            raise OutOfTimeError
        if n_done:
            self.folds, self.splits = self.folds[:n_done], self.splits[:n_done]
        return n_done > 0
