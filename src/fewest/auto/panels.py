"""From one training set to its panel of each size: the pool, the reference, then the path."""

import time
from dataclasses import replace
from functools import cached_property

import numpy as np

from fewest.auto.config import FEW, Point
from fewest.auto.criterion import PathCriterion
from fewest.auto.global_test import global_p_value
from fewest.auto.path import PanelPath, PathSearch, first_seen, narrowed
from fewest.auto.pool import Pool, UnitDesign, kept_first
from fewest.auto.portfolio import Portfolio
from fewest.auto.reference import fit_reference
from fewest.auto.searched import searched_path
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.models.base import Pipeline
from fewest.models.registry import FAMILIES

_MOST_PENALTY, _MOST_PENALTY_IF_WIDE, _PENALTY_FOR_FEW_EVENTS = 0.03, 0.3, 5.0
"""The criterion's. The stronger it is, the more a column is judged alone, and not for what it adds
to the others, which among many columns and few rows is mostly noise."""


class Panels:
    """Sees only ``data``. All pipelines share one path, unless they have searches of their own.

    An inner fold's panels only serve to compare models and sizes, so they are sought less hard.
    """

    def __init__(
        self, data: Dataset, portfolio: Portfolio, deadline: float | None, is_inner: bool
    ) -> None:
        self.data, self.portfolio, self.deadline = data, portfolio, deadline
        self.config, self.space = portfolio.config, portfolio.config.constraints.space
        self._is_inner = is_inner
        self._paths: dict[object, PanelPath] = {}
        self._kits: dict[object, Ints] = {}
        self._search: PathSearch | None = None

    def subset(self, pipeline: Pipeline, point: Point) -> Ints:
        if point.budget is not None:
            units = self._kit(pipeline, point.budget)
        elif point.size == self.config.n_kept or point.size > self.config.largest:
            units = kept_first(self._ranking, self.space)[: point.size]
        else:
            units = self._path(pipeline).subset(point.size)
        return units[~np.isin(units, self.config.covariates)] if point.is_shipped else units

    def criterion(self, sizes: list[int]) -> Floats | None:
        """The loss by which the shared path was sought, at the sizes within its reach."""
        if self._search is None or len(self._paths) > 1:
            return None
        criterion, path = self._search.criterion, self._paths[None]
        positions = {unit: at for at, unit in enumerate(criterion.pool.units.tolist())}
        panels = (path.subset(size).tolist() for size in sizes if size <= self.config.n_kept + FEW)
        return np.array(
            [
                criterion.loss([positions[unit] for unit in panel if unit in positions])
                for panel in panels
            ]
        )

    def p_value(self) -> float | None:
        """That no column adds anything to the kept ones. None where rows follow one another."""
        if self.data.rows.time is not None:
            return None
        return global_p_value(UnitDesign.of(self.data, self.config, "clipped"))

    def _kit(self, pipeline: Pipeline, budget: float) -> Ints:
        if (key := (id(path := self._path(pipeline)), budget)) not in self._kits:
            space = replace(self.space, budget=budget)
            found = space.follow(first_seen(path.order, self._ranking))[: self.config.n_kept + FEW]
            if self._search is not None and path is self._paths.get(None):
                kit = replace(self._search, whole=space).kit()
                found = found if kit is None else kit
            self._kits[key] = found
        return self._kits[key]

    @cached_property
    def _ranking(self) -> Ints:
        return UnitDesign.of(self.data, self.config, "clipped").ranking

    def _path(self, pipeline: Pipeline) -> PanelPath:
        config, family = self.config, pipeline.family
        has_own = family.has_own_path
        key = family if has_own or (config.search and config.models is not None) else None
        if key not in self._paths:
            if config.search is not None:
                simplest = next(own for own in FAMILIES if self.data.task in own.tasks)()
                design = UnitDesign.of(self.data, config, pipeline.style if has_own else "standard")
                self._paths[key] = searched_path(design, key or simplest, self.deadline)
            else:
                self._paths[key] = self._own(pipeline) if has_own else self._projected()
        return self._paths[key]

    def _own(self, pipeline: Pipeline) -> PanelPath:
        design = UnitDesign.of(self.data, self.config, pipeline.style)
        most = min(self.config.n_kept + FEW, pipeline.family.most_columns(self.data.n_rows))
        most = most if self.space.budget is not None else min(most, self.space.max_size)
        order = pipeline.family.own_path(design.training, design.pieces, self.space.kept, most)
        assert order is not None
        return PanelPath.along(self.space, order, np.arange(self.space.n_units))

    def _projected(self) -> PanelPath:
        design, work = UnitDesign.of(self.data, self.config, "clipped"), self.config.work
        self._ranking = rest = design.ranking
        if self.deadline is not None and time.monotonic() > self.deadline:
            return PanelPath.along(self.space, rest)
        is_wide = not self.portfolio.shape.can_curve
        are_lines = all(pipeline.family.is_linear for pipeline in self.portfolio.pipelines)
        pool = Pool.of(design, is_wide)
        reference = fit_reference(pool, can_curve=not (is_wide or are_lines))
        if reference.importances is not None:
            rest = first_seen(pool.units[np.argsort(-reference.importances, kind="stable")], rest)
        pool, reference = narrowed(pool, reference, self.config.n_kept)
        favourites = (
            rest[:0] if reference.importances is None else np.argsort(-reference.importances)
        )
        landmarks = work.landmarks * 2 // (5 if self._is_inner else 3)
        tries = 1 if is_wide else max(work.tries // (4 if self._is_inner else 1), 2)
        penalty = min(reference.penalty, _MOST_PENALTY_IF_WIDE if is_wide else _MOST_PENALTY)
        if is_wide and self.data.response.has_weak_signals:
            penalty = _PENALTY_FOR_FEW_EVENTS
        criterion = PathCriterion(pool, reference, landmarks, penalty, self.config.n_kept)
        search = PathSearch(criterion, self.space, tries, favourites, self.deadline)
        self._search = search if self.config.has_kits or not self._is_inner else None
        return search.path(rest)
