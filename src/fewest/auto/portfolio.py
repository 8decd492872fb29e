"""The pipelines and sizes that a choice compares. They are fixed once, for the whole table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from fewest.auto.config import Config
from fewest.auto.fitting import working_copy
from fewest.core.arrays import Bools, Ints, dense
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.models.base import Family, Pipeline, TableShape
from fewest.models.custom import Custom
from fewest.models.event_estimators import check_predicts_survival
from fewest.models.preparation import MOST_LEVELS, NARROW, skewed_columns, stays_sparse
from fewest.models.registry import FAMILIES, MODELS, get_family
from fewest.models.suiting import obeying

_MOST_CELLS = 20_000_000
_LEAST_EFFECTIVE_SHARE = 0.25
"""Where events are rare, the sample grows by up to one over this."""
_DESCRIBED_CELLS = 2_000_000


@dataclass(frozen=True)
class Portfolio:
    """Outer folds share it with the final fit, so that they judge the very same procedure."""

    config: Config
    shape: TableShape
    pipelines: list[Pipeline]
    """The simplest first."""
    n_rows: int
    """Of the final fit."""
    most_rows: int
    """A larger training set is compared on a sample of so many."""
    cells_per_row: float
    allowed: tuple[int, ...] | None = None
    """The only sizes that the limit on evaluations leaves room for."""

    @classmethod
    def of(cls, whole: Dataset, config: Config, n_rows: int | None = None) -> Self:
        data = working_copy(whole)
        n_rows, share = n_rows or data.n_rows, data.response.effective_share
        shape = _describe(data, round(share * n_rows), config.constraints.space.n_units)
        per_row = data.X.nnz / data.n_rows if sparse.issparse(data.X) else data.X.shape[1]
        most = min(
            round(config.work.most_rows / max(share, _LEAST_EFFECTIVE_SHARE)),
            max(3000, int(_MOST_CELLS / max(per_row, 1))),
        )
        return cls(
            config, shape, _pipelines(data, config, shape), n_rows, most, per_row
        )._within_limit()

    def under(self, config: Config) -> Self:
        """The same pipelines with other constraints."""
        return replace(self, config=config, allowed=None)._within_limit()

    @property
    def sizes(self) -> list[int]:
        """Those among which the size rule picks."""
        return self._possible(self.config.candidate_sizes)

    @property
    def rough_sizes(self) -> list[int]:
        return self._possible(self.config.rough_sizes)

    def shown_sizes(self, chosen: int) -> list[int]:
        return sorted({chosen, *self._possible(self.config.shown_sizes(chosen))})

    def at(self, size: int) -> list[int]:
        """The positions of the pipelines that are tried at a size."""
        least = max(self.config.n_kept, 1)  # What the user keeps must be fitted, however slowly.
        return [
            at
            for at, pipeline in enumerate(self.pipelines)
            if pipeline.least <= size <= max(self._most(pipeline), least)
        ]

    def members(self, pipeline: int, size: int) -> list[Family]:
        return list(self.pipelines[pipeline].family.members(size, self._compared))

    def sample(self, data: Dataset) -> Dataset:
        """The rows on which candidates are compared: all, or a sample where rows are plentiful."""
        if data.n_rows <= 1.2 * self.most_rows:
            return data
        order = np.random.default_rng(self.config.seed).permutation(data.n_rows)
        taken = np.zeros(data.n_rows, dtype=bool)
        taken[order[: self.most_rows]] = True
        if data.n_classes:
            return _with_rare_classes(data, order, taken)
        return data.take(np.flatnonzero(taken))

    @property
    def _compared(self) -> int:
        return min(self.n_rows, self.most_rows)

    def _most(self, pipeline: Pipeline) -> float:
        return min(pipeline.most, pipeline.family.most_columns(self._compared))

    def _possible(self, sizes: list[int]) -> list[int]:
        allowed = sizes if self.allowed is None else self.allowed
        return [size for size in sizes if size in allowed and self.at(size)]

    def _within_limit(self) -> Self:
        """With fewer sizes, evenly spread, and if need be with only the simplest pipelines."""
        limit, sizes = self.config.max_evaluations, self.sizes
        named = set(self._possible(list(self.config.sizes or ())))
        if limit is None or sum(len(self.at(size)) for size in {*sizes, *named}) <= limit:
            return self
        pipelines = sorted(self.pipelines, key=lambda pipeline: pipeline.least)[:limit]
        sizes = replace(self, pipelines=pipelines).sizes
        count = min(limit // len(pipelines), len(sizes))
        allowed = tuple(sizes[int((at + 0.5) * len(sizes) / count)] for at in range(count))
        return replace(self, pipelines=pipelines, allowed=allowed)


def _pipelines(data: Dataset, config: Config, shape: TableShape) -> list[Pipeline]:
    suitable = (family for family in FAMILIES if data.task in family.tasks)
    offered = [offer for family in suitable for offer in family.offers(shape, config.work)]
    offered = [offer for offer in offered if offer[0].least <= config.largest]
    if config.models is None:
        pipelines = [pipeline for pipeline, by_default in offered if by_default]
    else:
        pipelines = [
            pipeline
            for model in requested_models(config.models)
            for pipeline in _pipelines_for(model, [own for own, _ in offered], data, shape)
        ]
    # One that runs at every size makes its twin for some sizes needless.
    whole = [(own.style, own.family) for own in pipelines if own == Pipeline(own.style, own.family)]
    return [
        own
        for own in obeying(pipelines, data)
        if own == Pipeline(own.style, own.family) or (own.style, own.family) not in whole
    ]


def requested_models(models: Any) -> list[Any]:
    """Names, estimators and ``(estimator, grid)`` pairs, however the user listed them."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    is_pair = (
        isinstance(models, tuple) and len(models) == 2 and isinstance(models[1], Mapping | list)
    )
    is_one = hasattr(models, "fit") or not isinstance(models, Iterable)
    listed = [models] if is_pair or is_one else list(models)
    if not listed:
        raise InputError(f"No model is named. Choose from {', '.join(MODELS)}.")
    return listed


def _pipelines_for(
    model: Any, offered: list[Pipeline], data: Dataset, shape: TableShape
) -> list[Pipeline]:
    if isinstance(model, Family):  # One that the user has set up is offered as its kind is.
        return [
            replace(own, family=model) for own in _pipelines_for(model.name, offered, data, shape)
        ]
    if isinstance(model, str):
        name = get_family(model, data.response).name
        return [pipeline for pipeline in offered if pipeline.family.name == name]
    estimator, grid = model if isinstance(model, tuple | list) else (model, None)
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a model. Give a name or a scikit-learn estimator.")
    if is_classifier(estimator) != bool(data.n_classes):
        raise InputError(f"{type(estimator).__name__} is not for {data.task}. Set the task.")
    if data.task == "survival":
        check_predicts_survival(estimator)
    return Custom(estimator, grid, data).pipelines(shape)


def _describe(data: Dataset, n_rows: int, n_units: int) -> TableShape:
    X, is_sparse = data.X, stays_sparse(data.X)
    if not is_sparse and X.shape[0] > (count := max(_DESCRIBED_CELLS // X.shape[1], 200)):
        X = X[np.random.default_rng(0).permutation(X.shape[0])[:count]]
    values = X.data if sparse.issparse(X) else X
    alike = not data.kinds and X.shape[1] > NARROW and bool(np.all(values >= 0))
    numbers = np.delete(np.arange(X.shape[1]), list(data.kinds))
    categories = [column for column, kind in data.kinds.items() if kind == "category"]
    return TableShape(
        rows=n_rows,
        task=data.task,
        n_classes=data.n_classes,
        sparse=is_sparse,
        counts=alike and (sparse.issparse(X) or np.mean(values == 0) > 0.2),
        skewed=not is_sparse
        and len(numbers) > 0
        and skewed_columns(dense(X[:, numbers])).mean() >= 0.2,
        has_many_levels=bool(categories)
        and bool((dense(data.X[:, categories]) >= MOST_LEVELS).any()),
        units=n_units,
        is_directed=data.is_directed,
    )


def _with_rare_classes(data: Dataset, order: Ints, taken: Bools) -> Dataset:
    """Top up rare classes, and weight their rows down so that the frequencies stay true."""
    share, quota = taken.mean(), int(taken.sum()) // (5 * data.n_classes)
    thinning = np.ones(data.n_classes)
    for code in np.flatnonzero(np.bincount(data.target[taken], minlength=data.n_classes) < quota):
        members = order[data.target[order] == code]
        taken[members[:quota]] = True
        thinning[code] = share / taken[members].mean() if members.size else 1
    sample = data.take(np.flatnonzero(taken))
    if (thinning == 1).all():
        return sample
    given = 1 if sample.rows.weights is None else sample.rows.weights
    return replace(sample, rows=replace(sample.rows, weights=given * thinning[sample.target]))
