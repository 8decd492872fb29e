"""The ways to put the columns in order, each of which finds another kind of signal."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from fewest.auto.config import Config
from fewest.auto.designs import Designs
from fewest.auto.score_order import by_score_tests
from fewest.auto.shortlist import FamilyEvaluator, Shortlist, first_seen
from fewest.auto.swapping import POOL, SwapSearch
from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.models.base import Family, Pipeline
from fewest.models.preparation import Style, stays_sparse
from fewest.models.registry import FAMILIES
from fewest.ranking import Sample, rank_columns
from fewest.search import Forward, Strategy, get_strategy
from fewest.targets import Numbers
from fewest.wrapper.driver import run_search
from fewest.wrapper.evaluator import Evaluator

ORDER_TITLES = {
    "filter": "a univariate filter",
    "forward": "forward search around least squares",
    "scores": "forward search by score tests",
    "lasso": "the lasso's path",
    "trees": "elimination by boosted trees",
    "swaps": "elimination, then swaps around a kernel model",
    "slopes": "the slopes of a kernel model",
    "search": "the requested search",
}

SEARCH_SHORTLIST = 1000
"""A requested search on a wider table sees only the columns that the filter ranks highest."""
SEARCH_SIZE = 30
"""How large a requested search's subsets may grow, unless ``max_features`` says otherwise."""

_SHORTLIST = 500


@dataclass(frozen=True)
class Path:
    """A subset for each size: what a search found, and beyond that the prefixes of ``order``."""

    order: Ints
    found: dict[int, Ints] = field(default_factory=dict)
    improve: Callable[[int], Ints] | None = None
    """Searches for the subset of a size, when that size is first asked for."""
    ranking: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """The order before the constraints took units out of it."""

    def subset(self, size: int) -> Ints:
        if self.improve is not None:
            if size not in self.found:
                self.found[size] = self.improve(size)
            return self.found[size]
        reached = [each for each in self.found if 0 < each <= size]
        if reached and (size in self.found or size > len(self.order)):
            return self.found[max(reached)]
        return self.order[:size]


class Orders:
    """Works out each order once for one training set. Every subset honours the constraints."""

    def __init__(self, config: Config, deadline: float | None, is_final: bool) -> None:
        self.config, self.space, self.is_final = config, config.constraints.space, is_final
        # The built-in orders are short, and half of one would spoil the best answer so far.
        self.deadline = None if config.search is None else deadline
        self.cut_short = False
        self._paths: dict[object, Path] = {}
        self._rankings: dict[Style, Ints] = {}

    def subset(self, designs: Designs, pipeline: Pipeline, size: int) -> Ints:
        if size == self.space.n_units:
            return np.arange(size)
        return self._path(designs, pipeline).subset(size)

    def _path(self, designs: Designs, pipeline: Pipeline) -> Path:
        order, style = pipeline.order, pipeline.style
        shared = {"trees": order, "swaps": order, "search": self._searched_model(designs, pipeline)}
        if (key := shared.get(order, (order, style))) not in self._paths:
            build: Callable[[Designs, Pipeline], Path] = getattr(self, f"_{order}")
            self._paths[key] = build(designs, pipeline)
        return self._paths[key]

    def _searched_model(self, designs: Designs, pipeline: Pipeline) -> Family | None:
        """Named models each get their own search. The default ones share one around the simplest.

        None stands for ridge, whose search runs on plain least squares.
        """
        family = pipeline.family
        if self.config.models is None:
            family = next(each for each in FAMILIES if designs.data.task in each.tasks)()
        return None if family.name == "ridge" else family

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
        ranking = np.concatenate([first, rest[~np.isin(rest, first)]])
        return Path(self.space.follow(ranking), ranking=ranking[:POOL])

    def _filter(self, designs: Designs, pipeline: Pipeline) -> Path:
        return Path(self.space.follow(self._ranked(designs, pipeline.style)))

    def _forward(self, designs: Designs, pipeline: Pipeline) -> Path:
        ranked, data = self._ranked(designs, pipeline.style), designs.data
        steps = int(np.clip(data.n_rows // 6, 5, 40))
        shortlist = Shortlist.of(designs[pipeline.style], self.space, ranked[:_SHORTLIST]).limited(
            steps
        )
        if data.n_classes > 2:
            sample = Sample(shortlist.X, data.response, designs.weights)
            order = rank_columns("gram_schmidt", sample, limit=2 * steps).order[: 2 * steps]
            return self._then(first_seen(shortlist.owners[order]), ranked)
        is_budgeted = self.space.budget is not None
        shortlist = shortlist if is_budgeted else shortlist.in_pieces()
        found = self._run(shortlist, Forward(), self._around_ridge(designs, shortlist))
        path = self._then(first_seen(*found.values()), ranked)
        return replace(path, found=found) if is_budgeted else path

    def _scores(self, designs: Designs, pipeline: Pipeline) -> Path:
        ranked = self._ranked(designs, pipeline.style)
        return self._then(by_score_tests(designs, pipeline.style, ranked[:_SHORTLIST]), ranked)

    def _trees(self, designs: Designs, pipeline: Pipeline) -> Path:
        return self._then(designs.elimination[0], self._ranked(designs, "raw"))

    def _lasso(self, designs: Designs, pipeline: Pipeline) -> Path:
        """A model that is fitted to a prefix, with a penalty of its own, is the relaxed lasso."""
        ranked = self._ranked(designs, pipeline.style)
        shortlist = Shortlist.of(
            designs[pipeline.style], self.space, ranked[: designs.shortlist_size]
        )
        return self._then(first_seen(shortlist.lasso_order(designs.data, designs.weights)), ranked)

    def _swaps(self, designs: Designs, pipeline: Pipeline) -> Path:
        names = ("trees", "lasso") if stays_sparse(designs.data.X) else ("trees", "lasso", "slopes")
        starts = [Pipeline("clipped", name, pipeline.family) for name in names]
        paths = [self._path(designs, each) for each in starts]
        orders, rankings = [each.order for each in paths], [each.ranking for each in paths]
        return Path(orders[0], improve=SwapSearch(designs, orders, rankings, self.is_final).subset)

    def _slopes(self, designs: Designs, pipeline: Pipeline) -> Path:
        return self._by_scores(designs, designs.sensitivities)

    def _by_scores(self, designs: Designs, scores: Floats) -> Path:
        used = np.flatnonzero(scores > 0)
        return self._then(self._best_first(scores[used], used), self._ranked(designs, "raw"))

    def _search(self, designs: Designs, pipeline: Pipeline) -> Path:
        ranked = self._ranked(designs, "standard")
        shortlist = Shortlist.of(designs["standard"], self.space, ranked[:SEARCH_SHORTLIST])
        shortlist = (
            shortlist.limited(SEARCH_SIZE)
            if self.space.max_size == self.space.n_units
            else shortlist
        )
        self.cut_short |= self.deadline is not None and time.monotonic() > self.deadline
        found = (
            {}
            if self.cut_short
            else self._run(shortlist, *self._requested(designs, pipeline, shortlist))
        )
        if self.cut_short or not any(found):  # The filter settles what the search left open.
            reached = (ranked[np.isin(ranked, units)] for units in found.values())
            return replace(self._then(first_seen(*reached), ranked), found=found)
        return Path(first_seen(*found.values())[: min(size for size in found if size)], found)

    def _requested(
        self, designs: Designs, pipeline: Pipeline, shortlist: Shortlist
    ) -> tuple[Strategy, Evaluator]:
        """The user's search, around the named model or else a linear one, by a smooth loss."""
        strategy, data, seed = get_strategy(self.config.search), designs.data, self.config.seed
        metric = self.config.metric.name
        if (family := self._searched_model(designs, pipeline)) is not None:
            if (estimator := family.as_estimator(seed)) is None:
                return strategy, FamilyEvaluator(family, shortlist, designs)
            metric = "c_index" if data.task == "survival" else metric
            metric = "brier" if data.n_classes and hasattr(estimator, "predict_proba") else metric
        elif data.n_classes > 2:
            estimator, metric = LinearDiscriminantAnalysis(), "log_loss"
        else:
            pruned = shortlist.pruned(strategy, _as_numbers(data).target, designs.weights)
            return pruned or (strategy, self._around_ridge(designs, shortlist))
        return strategy, shortlist.cross_validation(
            estimator, data, data.rows.weights, metric, seed
        )

    def _around_ridge(self, designs: Designs, shortlist: Shortlist) -> Evaluator:
        data = _as_numbers(designs.data)
        return shortlist.cross_validation(Ridge(), data, designs.weights, "mse", self.config.seed)

    def _run(
        self, shortlist: Shortlist, strategy: Strategy, evaluator: Evaluator
    ) -> dict[int, Ints]:
        """The best subset of each size that the search finds."""
        seed, deadline = self.config.seed, self.deadline
        try:
            archive = run_search(strategy, shortlist.space, evaluator, seed=seed, deadline=deadline)
        except InputError:
            raise
        except (ValueError, ArithmeticError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(
                f"A search within {len(shortlist.X):,} training rows could score no subset "
                f"({cause}). "
                "Give more rows or groups, or use another model."
            ) from error
        self.cut_short |= archive.cut_short
        best = archive.best_by_size()
        return {size: shortlist.units[list(record.subset)] for size, record in best.items()}


def _as_numbers(data: Dataset) -> Dataset:
    """Two classes as the numbers 0 and 1, whose squared error is smooth where a count is not."""
    return replace(data, response=Numbers(data.response.responses[:, 0]))
