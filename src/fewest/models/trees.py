"""A tree, a forest and gradient boosting, as plain arrays.

They are grown here because the choice fits thousands of small ensembles, where scikit-learn's
overhead outweighs the work, and because its fast boosting keeps its trees private.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.core.effort import Effort
from fewest.models.base import (
    Family,
    Offers,
    Pipeline,
    Setting,
    TableShape,
    Training,
    votes_as_logits,
)

_DEEPEST = 24
_ROWS_PER_TREE = 50_000


class TreeModel(msgspec.Struct, frozen=True, tag="trees"):
    edges: Floats
    """``(columns, bins)``: the upper edge of each bin, padded with infinity."""
    links: Ints
    values: Floats
    roots: Ints
    level: Floats
    stages: list[tuple[int, int]]
    """For each setting, how many trees speak and to what depth."""
    votes: bool

    def outputs(self, X: Matrix) -> Floats:
        from fewest.models.tree_kernels import walk

        bins = _binned(dense(X), self.edges)
        outputs = np.empty((len(self.stages), X.shape[0], len(self.level)))
        outputs[:] = self.level
        for index, (count, depth) in enumerate(self.stages):
            done, last_depth = self.stages[index - 1] if index else (0, 0)
            if depth == last_depth and done <= count:
                outputs[index] = outputs[index - 1]
            else:
                done = 0
            walk(bins, self.links, self.values, self.roots[done:count], depth, outputs[index])
        return votes_as_logits(outputs) if self.votes else outputs


def _edges(X: Floats, most: int) -> Floats:
    from fewest.models.bin_kernels import place_edges

    ordered = np.array(X[:: max(1, len(X) // 20_000)].T, dtype=np.float64, order="C")
    ordered.sort(axis=1)
    edges = np.full((X.shape[1], int(np.clip(len(X) // 8, 24, most))), np.inf)
    place_edges(ordered, edges)
    return edges


def _binned(X: Floats, edges: Floats) -> Array:
    from fewest.models.bin_kernels import find_bins

    bins = np.empty(X.shape[::-1], dtype=np.uint8)
    find_bins(np.array(X.T, dtype=np.float64, order="C"), edges.copy(), bins)
    return bins


@dataclass(frozen=True)
class Binned:
    """A design as trees see it: ``bins`` is ``(columns, rows)``."""

    edges: Floats
    bins: Array

    @classmethod
    def of(cls, X: Matrix, most_edges: int = 255) -> Self:
        edges = _edges(X := dense(X), most_edges)
        return cls(edges, _binned(X, edges))


class _Ensemble:
    """Trees under construction on one design."""

    def __init__(self, binned: Binned, seed: int, signs: Ints | None) -> None:
        self.edges, self.bins = binned.edges, binned.bins
        self.random = np.random.default_rng(seed)
        self.gains = np.zeros(len(self.bins))
        self.signs = np.zeros(len(self.bins), np.intp) if signs is None else signs.astype(np.intp)
        self.trees: list[tuple[Ints, Floats]] = []

    def sample(self, share: float) -> Ints:
        n_rows = self.bins.shape[1]
        return np.flatnonzero(self.random.random(n_rows) < min(share, _ROWS_PER_TREE / n_rows))

    def add_tree(
        self, rows: Ints, stats: Floats, depth: int, least: int, share: float, penalty: float
    ) -> tuple[Ints, Floats]:
        from fewest.models.tree_kernels import grow

        n_columns, n_bins = len(self.bins), self.edges.shape[1] + 1
        seed = int(self.random.random() * 2**31)
        n_tried = min(n_columns, max(2, round(share * n_columns)))
        limits = depth, least, n_tried, penalty
        links, values = grow(self.bins, n_bins, rows, stats, *limits, seed, self.gains, self.signs)
        self.trees.append((links, values))
        return links, values

    def model(self, level: Floats, stages: list[tuple[int, int]], votes: bool) -> TreeModel:
        links, values = zip(*self.trees, strict=True)
        roots = np.cumsum([0, *map(len, links[:-1])])
        return TreeModel(
            self.edges, np.vstack(links), np.vstack(values), roots, level, stages, votes
        )


def _squared_loss_stats(training: Training) -> tuple[Floats, Floats]:
    responses, weights = training.responses, training.weights[:, None]
    level = training.weights @ responses / weights.sum()
    return level, np.hstack([weights * (responses - level), weights * np.ones_like(responses)])


def boosting_gains(X: Matrix, responses: Floats, weights: Floats) -> Floats:
    """How much each column lowers the squared error in a short run of boosting with no draws."""
    from fewest.models.tree_kernels import walk

    grown, rows = _Ensemble(Binned.of(X, 24), 0, None), np.arange(len(responses))
    sums, root, weights = np.zeros(responses.shape), np.zeros(1, dtype=np.int64), weights[:, None]
    for _ in range(12):
        stats = np.hstack([weights * (responses - sums), weights * np.ones_like(sums)])
        links, values = grown.add_tree(rows.copy(), stats, 5, max(len(rows) // 100, 5), 1.0, 1.0)
        walk(grown.bins, links, 0.3 * values, root, 5, sums)
    return grown.gains


class Tree(Family):
    name = "tree"
    obeys_directions = True
    model = TreeModel
    title = "a decision tree"

    settings = tuple({"depth": depth} for depth in (1, 2, 3, 4, 6, 9))

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline("raw", cls()), False

    def fit(self, training: Training, settings: Sequence[Setting]) -> TreeModel:
        grown = _Ensemble(Binned.of(training.X), training.seed, training.signs)
        level, stats = _squared_loss_stats(training)
        stages = [(1, each["depth"]) for each in settings]
        least = int(np.clip(len(stats) // 30, 1, 5))
        grown.add_tree(np.arange(len(stats)), stats, max(stages)[1], least, 1.0, 1e-9)
        return grown.model(level, stages, training.n_classes > 0)


class Forest(Family):
    name = "forest"
    obeys_directions = True
    model = TreeModel
    title = "a random forest"

    def __init__(self, n_trees: int = 80, depths: Sequence[int] = (4, 8, _DEEPEST)) -> None:
        self.n_trees, self.depths = n_trees, depths
        self.settings = [{"depth": depth} for depth in depths]

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline("raw", cls(effort.rounds)), False

    def fit(self, training: Training, settings: Sequence[Setting]) -> TreeModel:
        grown = _Ensemble(Binned.of(training.X), training.seed, training.signs)
        level, stats = _squared_loss_stats(training)
        stages = [(self.n_trees, each["depth"]) for each in settings]
        share = len(grown.bins) ** -0.5 if training.n_classes else 1 / 3
        least = max(2, min(len(stats), _ROWS_PER_TREE) // 3000)
        for _ in range(self.n_trees):
            rows = grown.sample(0.63)
            _, values = grown.add_tree(
                rows, stats.take(rows, 0), max(stages)[1], least, share, 1e-9
            )
            values /= self.n_trees
        return grown.model(level, stages, training.n_classes > 0)

    def refined(self, refit_factor: int) -> "Forest":
        return Forest(self.n_trees * refit_factor, self.depths)


class Boosting(Family):
    """Newton boosting on samples of the rows and columns, with one tree a round for all classes."""

    name = "boosting"
    obeys_directions = True
    tasks = (*Family.tasks, "survival", "counts")
    model = TreeModel

    def __init__(
        self, depth: int = 4, rounds: int = 200, rate: float = 0.1, share: float = 0.4
    ) -> None:
        self.depth, self.rounds, self.rate, self.share = depth, rounds, rate, share
        self.title = f"gradient boosting of depth {depth}"
        self.settings = [
            {"rounds": round(rounds * part), "rate": rate} for part in (0.07, 0.15, 0.3, 0.55, 1)
        ]

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        # Elsewhere the average, of which boosting is a part, does better.
        is_needed = shape.has_rows and (shape.has_many_levels or shape.is_directed)
        yield Pipeline("raw", cls(2, effort.rounds, rate=0.2)), is_needed and effort.level >= 2
        yield Pipeline("raw", cls.deep(shape, effort)), is_needed

    @classmethod
    def deep(cls, shape: TableShape, effort: Effort) -> "Boosting":
        if shape.rows < 400:
            return cls(4, effort.rounds * 2 // 3, rate=0.21)
        return cls(6, effort.rounds, rate=0.27, share=0.3)

    def fit(self, training: Training, settings: Sequence[Setting]) -> TreeModel:
        stages = [(each["rounds"], self.depth) for each in settings]
        grown, level = self._boost(Binned.of(training.X), training, max(stages)[0], training.signs)
        return grown.model(level, stages, votes=False)

    def refined(self, refit_factor: int) -> "Boosting":
        refit_factor = min(refit_factor, max(refit_factor - 1, 2))  # It gains least from more.
        return Boosting(
            self.depth, self.rounds * refit_factor, round(self.rate / refit_factor, 3), self.share
        )

    def _boost(
        self, binned: Binned, training: Training, rounds: int, signs: Ints | None
    ) -> tuple[_Ensemble, Floats]:
        from fewest.models.tree_kernels import walk

        grown, root = _Ensemble(binned, training.seed, signs), np.zeros(1, dtype=np.int64)
        derivatives = training.response.derivatives(training.weights)
        level = training.response.link(training.weights)
        sums = np.tile(level, (len(training.weights), 1))
        least = int(np.clip(len(sums) // 100, 3, 15))
        for _ in range(rounds):
            rows = grown.sample(0.7)
            stats = derivatives(sums, rows)
            links, values = grown.add_tree(rows, stats, self.depth, least, self.share, 1.0)
            values *= self.rate
            walk(grown.bins, links, values, root, self.depth, sums)
        return grown, level
