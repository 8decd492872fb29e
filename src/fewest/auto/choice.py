"""The whole choice on one training set: a path, a model at each size, and a size."""

import math
import time
from dataclasses import replace
from functools import cached_property

import numpy as np

from fewest.auto.comparison import FIT_FAILURES, InnerFolds, OutOfTimeError, Settings, Tuned
from fewest.auto.config import Point
from fewest.auto.fitting import working_copy
from fewest.auto.panels import Panels
from fewest.auto.portfolio import Portfolio
from fewest.auto.predictor import Choice
from fewest.auto.size_rule import SizeChoice, SizeCurve, choose_size, leanest
from fewest.auto.surrogate import RowMeans
from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.core.space import unit_costs
from fewest.data import Dataset

_FIRST_SIZE = 10
"""Sizes are tried from here outwards, so that a time limit leaves a useful one."""
_MOST_KITS = 12


class Chooser:
    """Each size is worked out once, and apart from the others: no question changes an answer.

    A rough one picks its size from a short grid, on one draw of the folds.
    """

    def __init__(
        self,
        data: Dataset,
        portfolio: Portfolio,
        deadline: float | None = None,
        is_rough: bool = False,
    ) -> None:
        data, self._is_rough = working_copy(data), is_rough
        self.portfolio, self.config, self.sample = (
            portfolio,
            portfolio.config,
            portfolio.sample(data),
        )
        self.panels = Panels(self.sample, portfolio, deadline, is_inner=False)
        self.comparison = InnerFolds(
            self.sample, portfolio, deadline, self.sample.n_rows / data.n_rows
        )
        self.rivals: dict[Point, list[Tuned]] = {}
        """For each point that was tried, the pipelines that could be fitted."""
        self._untuned: dict[Point, list[Tuned]] = {}

    @property
    def out_of_time(self) -> bool:
        deadline = self.comparison.deadline  # A search that it ended has not told the comparison.
        return self.comparison.out_of_time or (deadline is not None and time.monotonic() > deadline)

    @property
    def sizes_by_urgency(self) -> list[int]:
        sizes = self.portfolio.rough_sizes if self._is_rough else self.portfolio.sizes
        return sorted(sizes, key=lambda size: abs(math.log(size / _FIRST_SIZE)))

    @cached_property
    def verdict(self) -> SizeChoice:
        config, curve = self.config, self.curve
        if len(curve.sizes) == 1 or (self.out_of_time and len(curve.sizes) == 2):
            return SizeChoice(int(curve.sizes[-1]), "There was no other size to choose.")
        if config.rule == "lean":
            return self.lean
        most = config.n_kept + self.sample.response.most_columns()
        return choose_size(curve, config.rule, config.share_given_up, most)

    @cached_property
    def lean(self) -> SizeChoice:
        outputs, surrogate = self._outputs_by_size, self.comparison.surrogate
        losses = np.array([surrogate.metric_loss(own) for own in outputs.values()])
        error = surrogate.metric_error(list(outputs.values())[int(losses.argmin())])
        return leanest(np.array(list(outputs)), losses, error)

    @cached_property
    def curve(self) -> SizeCurve:
        found, surrogate = self.along_sizes, self.comparison.surrogate
        sizes = [0] * (not self.config.n_kept) + [tuned.point.size for tuned in found]
        row_losses, means = self._row_losses(found, self.comparison), surrogate.means
        if again := self._drawn_again(found):
            row_losses, means = np.hstack([row_losses, again[0]]), means.joined(again[1])
        is_squared = self.config.metric.name == "rmse"
        criterion = None if self.out_of_time else self.panels.criterion(sizes)
        curve = SizeCurve(
            np.array(sizes),
            row_losses,
            means,
            criterion,
            surrogate.floor,
            1 + is_squared,
            self.sample.response.has_weak_signals,
            has_few_rows=not self.portfolio.shape.has_rows,
        )
        if curve.shows_a_gain() or self.out_of_time or len(sizes) == 1:
            return curve
        return replace(curve, p_value=self.panels.p_value())

    def _row_losses(self, found: list[Tuned], comparison: InnerFolds) -> Floats:
        base = [comparison.surrogate.constant_losses] * (not self.config.n_kept)
        return np.array([*base, *(tuned.row_losses for tuned in found)])

    def _drawn_again(self, found: list[Tuned]) -> tuple[Floats, RowMeans] | None:
        """The same pipelines on other folds: among few rows, one draw has too much say."""
        portfolio, first = self.portfolio, self.comparison
        is_small = max(portfolio.n_rows, self.sample.n_rows) < self.config.work.repeat_below
        is_limited = self._is_rough or self.out_of_time or self.config.max_evaluations is not None
        if not is_small or is_limited or self.sample.rows.time is not None or not found:
            return None
        other = InnerFolds(self.sample, portfolio, first.deadline, draw=1)
        try:
            tuned = [other.tuned(own.pipeline, own.point) for own in found]
        except (OutOfTimeError, *FIT_FAILURES):
            tuned = []
        first.out_of_time |= other.out_of_time
        if not tuned or other.out_of_time or len(other.held_out) != len(first.held_out):
            return None
        return self._row_losses(tuned, other), other.surrogate.means

    @property
    def _outputs_by_size(self) -> dict[int, Floats]:
        found = {tuned.point.size: tuned.outputs for tuned in self.along_sizes}
        return (
            found if self.config.n_kept else {0: self.comparison.surrogate.constant_outputs} | found
        )

    @cached_property
    def along_sizes(self) -> list[Tuned]:
        tried = [self._for_the_curve(Point(size)) for size in self.sizes_by_urgency]
        found = sorted(filter(None, tried), key=lambda tuned: tuned.point.size)
        if not found and self.config.largest:
            causes = self.comparison.failures or ["the constraints leave no size that it can take"]
            raise InputError(f"No model could be fitted. The first failure was: {causes[0]}")
        # Under a budget, a larger size may buy nothing more.
        distinct = {len(self.units(tuned)): tuned for tuned in reversed(found)}
        return [distinct[size] for size in sorted(distinct)]

    def tuned(self, point: Point) -> Tuned | None:
        """The best model at a point, or None if there is none or no time."""
        if point not in self.rivals:
            found = self.comparison.at(point, lambda at: self._settings(at, point))
            self.rivals[point] = found or self._untuned.get(point, [])
        return self.comparison.best(self.rivals[point]) if self.rivals[point] else None

    def at(self, point: Point) -> Choice | None:
        if point.size == len(self.config.covariates) * point.is_shipped:
            return self.choice(None, point)
        return None if (tuned := self.tuned(point)) is None else self.choice(tuned, point)

    def chosen(self, size: int) -> Choice:
        """The model to ship at a size, or else at the nearest that can be fitted, if need be none.

        A user's estimator may need several columns, and time may run out.
        """
        sizes = sorted({size, *self.portfolio.sizes}, key=lambda own: (own < size, abs(own - size)))
        choices = (self.at(self.shipped(own)) for own in sizes)
        return next(filter(None, choices), None) or self.choice(None, self.shipped(size))

    def shipped(self, size: int) -> Point:
        return Point(size, is_shipped=bool(self.config.covariates))

    def budgets(self, dearest: Point) -> list[float]:
        """What each kit costs, from below ``dearest`` down: each is the best that costs less than
        the last. Among many units it must cost less by a step, so that they do not grow too many.
        """
        space, pipeline = self.config.constraints.space, self.portfolio.pipelines[0]
        base, prices = space.cost(space.kept), np.delete(unit_costs(space), space.kept)
        spent = space.cost(self.panels.subset(pipeline, dearest).tolist()) - base
        least, found = prices[prices > 0].min(), list[float]()
        step = (least / max(spent, least)) ** (1 / _MOST_KITS) if len(prices) > _MOST_KITS else 1
        while len(found) < _MOST_KITS and (budget := min(step, 1 - 1e-6) * spent) >= prices.min():
            kit = self.panels.subset(pipeline, Point(0, base + budget))
            found.append(space.cost(kit.tolist()))
            if (spent := found[-1] - base) <= 0:
                break
        return found[::-1]

    def kit(self, budget: float) -> Point:
        """Which models it gets depends on how many units this training set buys."""
        units = self.panels.subset(self.portfolio.pipelines[0], Point(0, budget))
        return self.shipped(len(units))._replace(budget=budget)

    def units(self, tuned: Tuned) -> Ints:
        return self.panels.subset(self.portfolio.pipelines[tuned.pipeline], tuned.point)

    def score(self, outputs: Floats) -> float:
        return self.config.metric.value(self.comparison.surrogate.metric_loss(outputs))

    def choice(self, tuned: Tuned | None, point: Point) -> Choice:
        surrogate = self.comparison.surrogate
        outputs = surrogate.constant_outputs if tuned is None else tuned.outputs
        judged = surrogate.decision(outputs), self.score(outputs)
        if tuned is None:
            return Choice(None, point, np.empty(0, dtype=np.intp), (), (), *judged)
        factor = 1 if self.out_of_time else self.config.work.refit_factor
        model = tuned.settings, tuned.weights
        return Choice(tuned.pipeline, point, self.units(tuned), *model, *judged, factor)

    def _for_the_curve(self, point: Point) -> Tuned | None:
        """Under ``tune="after"``, the size is chosen at each model's middle setting."""
        if self.config.tune != "after":
            return self.tuned(point)

        def middle(pipeline: int) -> Settings:
            return tuple(
                [own[len(own) // 2]] for own in self.comparison.all_settings(pipeline, point)
            )

        rivals = self.comparison.at(point, middle)
        self._untuned[point] = rivals
        return self.comparison.best(rivals) if rivals else None

    def _settings(self, pipeline: int, point: Point) -> Settings | None:
        """Under ``tune="before"``, those that did best at the pipeline's largest size."""
        if self.config.tune != "before":
            return None
        portfolio, members = self.portfolio, self.portfolio.members(pipeline, point.size)
        alike = (size for size in portfolio.sizes if pipeline in portfolio.at(size))
        largest = max(
            (size for size in alike if portfolio.members(pipeline, size) == members), default=0
        )
        if point.size >= largest or self.tuned(Point(largest)) is None:
            return None
        found = (own.settings for own in self.rivals[Point(largest)] if own.pipeline == pipeline)
        return tuple([setting] for setting in next(found, ())) or None
