"""The ways to put the columns in order, each of which finds another kind of signal."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fewest.auto.designs import Design, Designs
from fewest.auto.pipelines import Pipeline
from fewest.auto.pool import Pool
from fewest.auto.preparation import Style
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Floats, Ints
from fewest.core.dataset import Dataset
from fewest.core.errors import InputError
from fewest.evaluation.driver import run_search
from fewest.evaluation.evaluator import Evaluator
from fewest.ranking import Sample, rank_columns
from fewest.search import Forward, Strategy, get_strategy

ORDER_TITLES = {
    "filter": "a univariate filter",
    "forward": "forward search around least squares",
    "trees": "boosted trees' importances",
    "slopes": "the slopes of a kernel model",
    "neighbours": "ReliefF and forward search around nearest neighbours",
    "search": "the requested search",
}

SEARCH_POOL = 1000
"""A requested search on a wider table sees only the columns that the filter ranks highest."""
SEARCH_SIZE = 30
"""How large a requested search's subsets may grow, unless ``max_features`` says otherwise."""

_POOL = 500
_NEIGHBOUR_POOL = 24
_NEIGHBOUR_ROWS = 2000


@dataclass(frozen=True)
class Path:
    """A subset for each size: what a search found, and beyond that the prefixes of ``order``."""

    order: Ints
    found: dict[int, Ints] = field(default_factory=dict)

    def subset(self, size: int) -> Ints:
        reached = [each for each in self.found if 0 < each <= size]
        if reached and (size in self.found or size > len(self.order)):
            return self.found[max(reached)]
        return self.order[:size]


class Orders:
    """Works out each order once for one training set. Every subset honours the constraints."""

    def __init__(self, recipe: Recipe, deadline: float | None = None) -> None:
        self.recipe, self.space = recipe, recipe.menu.space
        # The built-in orders are short, and half of one would spoil the best answer so far.
        self.deadline = None if recipe.search is None else deadline
        self.cut_short = False
        self._paths: dict[object, Path] = {}
        self._rankings: dict[Style, Ints] = {}

    def subset(self, designs: Designs, pipeline: Pipeline, size: int) -> Ints:
        if size == self.space.n_units:
            return np.arange(size)
        order, style = pipeline.order, pipeline.style
        key = {"trees": order, "search": self._searched_model(pipeline)}.get(order, (order, style))
        if key not in self._paths:
            build: Callable[[Designs, Pipeline], Path] = getattr(self, f"_{order}")
            self._paths[key] = build(designs, pipeline)
        return self._paths[key].subset(size)

    def _searched_model(self, pipeline: Pipeline) -> object:
        """Named models each get their own search; the default ones share one around ridge."""
        return "ridge" if self.recipe.models is None else pipeline.family

    def _best_first(self, scores: Floats, units: Ints) -> Ints:
        if self.space.costs is not None and self.space.budget is not None:
            scores = scores / np.maximum(self.space.costs[units], 1e-12)
        return units[np.argsort(-scores, kind="stable")]

    def _ranked(self, designs: Designs, style: Style) -> Ints:
        if style not in self._rankings:
            scores = designs.filter_scores(style)
            self._rankings[style] = self._best_first(scores, np.arange(len(scores)))
        return self._rankings[style]

    def _then(self, first: Ints, rest: Ints) -> Path:
        return Path(self.space.follow(np.concatenate([first, rest[~np.isin(rest, first)]])))

    def _filter(self, designs: Designs, pipeline: Pipeline) -> Path:
        return Path(self.space.follow(self._ranked(designs, pipeline.style)))

    def _forward(self, designs: Designs, pipeline: Pipeline) -> Path:
        ranked, data = self._ranked(designs, pipeline.style), designs.data
        steps = int(np.clip(len(data.target) // 6, 5, 40))
        pool = Pool.of(designs[pipeline.style], self.space, ranked[:_POOL]).limited(steps)
        if data.n_classes > 2:
            sample = Sample(pool.X, data.target, data.n_classes, designs.weights)
            order = rank_columns("gram_schmidt", sample, limit=2 * steps).order[: 2 * steps]
            return self._then(_first_seen(pool.owners[order]), ranked)
        is_budgeted = self.space.budget is not None
        pool = pool if is_budgeted else pool.in_pieces()
        found = self._run(pool, Forward(), self._around_ridge(designs, pool))
        path = self._then(_first_seen(*found.values()), ranked)
        return replace(path, found=found) if is_budgeted else path

    def _trees(self, designs: Designs, pipeline: Pipeline) -> Path:
        return self._by_scores(designs, designs.importances)

    def _slopes(self, designs: Designs, pipeline: Pipeline) -> Path:
        return self._by_scores(designs, designs.sensitivities)

    def _by_scores(self, designs: Designs, scores: Floats) -> Path:
        used = np.flatnonzero(scores > 0)
        return self._then(self._best_first(scores[used], used), self._ranked(designs, "raw"))

    def _neighbours(self, designs: Designs, pipeline: Pipeline) -> Path:
        """ReliefF sees columns that only work together; the search then thins out their twins."""
        design, ranked = designs[pipeline.style], self._ranked(designs, pipeline.style)
        random = np.random.default_rng(self.recipe.seed)
        rows = np.sort(random.permutation(len(designs.weights))[:_NEIGHBOUR_ROWS])
        relevant = self._relief(designs, design, rows, ranked[: 2 * designs.pool_size])
        # Noise columns blur who is a neighbour, so a second look at the best is much sharper.
        if len(relevant) > 12:
            best = relevant[: max(len(relevant) // 8, 12)]
            relevant = _first_seen(self._relief(designs, design, rows, best), relevant)
        start = self.space.follow(relevant)[: len(self.space.kept) + 2]
        space = replace(self.space, kept=tuple(sorted(start.tolist())))
        steps = 6 if self.recipe.effort == "quick" else 10
        pool = Pool.of(design, space, relevant[:_NEIGHBOUR_POOL]).limited(steps)
        if pool.X.shape[1] > 1.5 * len(pool.units):
            return self._then(relevant, ranked)
        # A trace of noise settles the ties in distance that whole numbers make.
        pool = replace(pool, X=pool.X[rows] + 1e-4 * random.standard_normal(pool.X[rows].shape))
        data, count = designs.data.take(rows), int(np.clip(len(rows) // 20, 3, 7))
        if data.n_classes > 2:
            model, metric = KNeighborsClassifier(count), "brier"
        else:
            model, metric, data = KNeighborsRegressor(count), "mse", _as_numbers(data)
        evaluator = pool.cross_validation(model, data, None, metric, self.recipe.seed)
        found = self._run(pool, Forward(), evaluator)
        return self._then(_first_seen(start, *found.values(), relevant), ranked)

    def _relief(self, designs: Designs, design: Design, rows: Ints, units: Ints) -> Ints:
        pool, data = Pool.of(design, self.space, units), designs.data
        sample = Sample(pool.X[rows], data.target[rows], data.n_classes, designs.weights[rows])
        scores = rank_columns("relieff", sample, seed=self.recipe.seed).scores
        return self._best_first(pool.by_unit(np.add, scores), pool.units)

    def _search(self, designs: Designs, pipeline: Pipeline) -> Path:
        ranked = self._ranked(designs, "standard")
        pool = Pool.of(designs["standard"], self.space, ranked[:SEARCH_POOL])
        pool = pool.limited(SEARCH_SIZE) if self.space.max_size == self.space.n_units else pool
        self.cut_short |= self.deadline is not None and time.monotonic() > self.deadline
        found = {} if self.cut_short else self._run(pool, *self._requested(designs, pipeline, pool))
        if self.cut_short or not any(found):  # The filter settles what the search left open.
            reached = (ranked[np.isin(ranked, units)] for units in found.values())
            return replace(self._then(_first_seen(*reached), ranked), found=found)
        return Path(_first_seen(*found.values())[: min(size for size in found if size)], found)

    def _requested(
        self, designs: Designs, pipeline: Pipeline, pool: Pool
    ) -> tuple[Strategy, Evaluator]:
        """The user's search, around the named model or else a linear one, by a smooth loss."""
        strategy, data, seed = get_strategy(self.recipe.search), designs.data, self.recipe.seed
        metric = self.recipe.metric.name
        if self.recipe.models is not None and pipeline.family.name != "ridge":
            estimator = pipeline.family.counterpart(data.n_classes, seed)
            metric = "brier" if data.n_classes and hasattr(estimator, "predict_proba") else metric
        elif data.n_classes > 2:
            estimator, metric = LinearDiscriminantAnalysis(), "log_loss"
        else:
            pruned = pool.pruned(strategy, _as_numbers(data).target, designs.weights)
            return pruned or (strategy, self._around_ridge(designs, pool))
        return strategy, pool.cross_validation(estimator, data, data.rows.weights, metric, seed)

    def _around_ridge(self, designs: Designs, pool: Pool) -> Evaluator:
        data = _as_numbers(designs.data)
        return pool.cross_validation(Ridge(), data, designs.weights, "mse", self.recipe.seed)

    def _run(self, pool: Pool, strategy: Strategy, evaluator: Evaluator) -> dict[int, Ints]:
        """The best subset of each size that the search finds."""
        seed, deadline = self.recipe.seed, self.deadline
        try:
            archive = run_search(strategy, pool.space, evaluator, seed=seed, deadline=deadline)
        except InputError:
            raise
        except (ValueError, ArithmeticError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(
                f"A search within {len(pool.X):,} training rows could score no subset ({cause}). "
                "Give more rows or groups, or use another model."
            ) from error
        self.cut_short |= archive.cut_short
        best = archive.best_by_size()
        return {size: pool.units[list(record.subset)] for size, record in best.items()}


def _as_numbers(data: Dataset) -> Dataset:
    """Two classes as the numbers 0 and 1, whose squared error is smooth where a count is not."""
    return replace(data, target=data.target.astype(np.float64), classes=None)


def _first_seen(*subsets: Ints) -> Ints:
    """Each unit once, in the order of its first appearance."""
    units = np.concatenate([np.empty(0, dtype=np.intp), *subsets])
    return units[np.sort(np.unique(units, return_index=True)[1])]
