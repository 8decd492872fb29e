"""k nearest neighbours, for classes and for numbers.

Which of several equally distant rows scikit-learn takes depends on how its search happens to meet
them. A tie that cannot change a prediction is ignored. For one that can, scikit-learn's own tree is
asked about that row alone. Where a refit builds no tree, or first puts the values through steps
that may round them differently, the subset is handed back.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.neighbors import BallTree, KDTree, KNeighborsClassifier, KNeighborsRegressor

from fewest.core.arrays import Array, Estimator, Floats, Ints
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.additive import AdditiveEngine
from fewest.engines.fold_columns import FoldColumns
from fewest.engines.steps import FoldViews

if TYPE_CHECKING:
    from fewest.engines.voting_kernels import Rule

POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}
TREES = {"auto": KDTree, "kd_tree": KDTree, "ball_tree": BallTree, "brute": None}
MOST_TREE_COLUMNS = 15
"""With more columns than this, ``algorithm="auto"`` compares all pairs of rows."""
BLOCK_CELLS = 2**21
"""The most neighbours to hold at once, over the test rows and candidates of one block."""
TREE_ROWS = 1500
"""A tree finds neighbours in about the time of scanning so many rows for each of its columns."""


@dataclass(frozen=True)
class _Layout:
    """The columns that a batch needs, shared ones first. Candidate ``c`` uses ``places[c]``."""

    columns: Ints
    places: Ints
    n_shared: int
    is_removal: bool = False

    @classmethod
    def extending(cls, shared: Ints, extras: Ints) -> Self:
        """Every candidate's first extra column, then every candidate's second, and so on."""
        places = np.empty((len(extras), len(shared) + extras.shape[1]), dtype=np.intp)
        places[:, : len(shared)] = np.arange(len(shared))
        places[:, len(shared) :] = len(shared) + np.arange(extras.size).reshape(extras.T.shape).T
        return cls(np.concatenate([shared, extras.T.ravel()]), places, len(shared))

    @classmethod
    def removing(cls, columns: Ints, removed: Ints) -> Self:
        shared, others = np.setdiff1d(columns, removed), np.arange(len(columns) - 1)
        places = others + (others >= np.arange(len(shared), len(columns))[:, None])
        return cls(np.concatenate([shared, removed]), places, len(shared), is_removal=True)


class NeighboursEngine(AdditiveEngine):
    """Works through the test rows one by one, so it never holds a matrix of distances."""

    name = "neighbours"
    estimators = (KNeighborsClassifier, KNeighborsRegressor)

    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self.columns = FoldColumns(views)
        self._target = problem.target.astype(np.float64)

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if is_classifier(estimator) != bool(problem.n_classes):
            return "the model does not suit the kind of target"
        if _power(estimator) not in (1, 2) or estimator.metric_params:
            return "the distance is neither Euclidean nor Manhattan"
        if estimator.weights not in ("uniform", "distance", None):
            return "the neighbours are weighted by a function"
        counts = (estimator.n_neighbors, estimator.leaf_size)
        if estimator.algorithm not in TREES or not all(map(_is_count, counts)):
            return "n_neighbors, leaf_size or algorithm is not valid"
        if any(len(train) <= estimator.n_neighbors for train, _ in problem.folds):
            return "a fold has no more training rows than neighbours"
        if max(views.X.max(), -views.X.min()) > 1e100:
            return "some values are so large that distances may overflow"
        return None

    def has_exact_probabilities(self, n_columns: int) -> bool:
        return self.estimator.weights != "distance"

    def predict_extensions(self, shared: Ints, extras: Ints) -> Array:
        return self._predict(_Layout.extending(shared, extras))

    def predict_removals(self, state: Subset, units: Ints) -> Array:
        table = self.problem.units
        is_ranked = self.metric.needs == "score"
        if not table.are_single or (is_ranked and not self.has_exact_probabilities(len(state))):
            return super().predict_removals(state, units)
        predictions = self._predict(_Layout.removing(table.columns(state), table.members[units]))
        return predictions[:, :, 1] if is_ranked and self.problem.n_classes == 2 else predictions

    def _predict(self, layout: _Layout) -> Array:
        has_proba = self.metric.needs in ("proba", "score")
        n_outputs = self.problem.n_classes if has_proba else 1
        out = np.empty((self.problem.folds.bounds[-1], n_outputs, len(layout.places)))
        answer = partial(self._answer, layout, out)
        if self.threads == 1:
            answer(0, len(out))
        else:
            cuts = np.linspace(0, len(out), self.threads + 1).astype(int)
            list(self._pool.map(answer, cuts[:-1], cuts[1:]))
        if has_proba:
            return out.transpose(2, 0, 1)
        values = out[:, 0].T
        return np.fmax(values, -1).astype(np.intp) if self.metric.needs == "label" else values

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        """Threads divide the test rows: dividing the candidates would repeat the shared work."""
        return ThreadPoolExecutor(self.threads)

    def _answer(self, layout: _Layout, out: Floats, start: int, stop: int) -> None:
        """Fill ``out[start:stop]``, a stretch of held-out rows, in blocks that lie in one fold."""
        block = max(1, BLOCK_CELLS // (len(layout.places) * (self.estimator.n_neighbors + 1)))
        for fold, (first, last) in enumerate(pairwise(self.problem.folds.bounds)):
            for low in range(max(start, first), min(stop, last), block):
                rows = slice(low - first, min(low + block, stop) - first)
                self._answer_block(fold, rows, layout, out[first:last][rows])

    def _answer_block(self, fold: int, rows: slice, layout: _Layout, out: Floats) -> None:
        columns, places = layout.columns, layout.places
        train, test = self.columns.train(fold, columns), self.columns.test(fold, columns)
        test = np.ascontiguousarray(test[:, rows])
        target = self._target[self.problem.folds.train(fold)]
        tree = self._tree_type(len(target), places.shape[1])
        if tree and places.shape[1] > 1 and len(target) > TREE_ROWS * places.size:
            out[:] = np.nan
        else:
            noise = self._noise(test, layout, has_tree=tree is not None)
            _scan(train, test, layout, target, noise, self._rule(len(target)), out)
        if tree and self.views.is_shared and np.isnan(out.min()):
            unanswered = np.isnan(out[:, 0])
            for candidate in np.flatnonzero(unanswered.any(axis=0)):
                own = places[candidate][columns[places[candidate]].argsort()]
                asked = unanswered[:, candidate]
                distances, nearest = self._ask_tree(tree, train[own].T, test[own].T[asked])
                out[asked, :, candidate] = self._combine(distances, target[nearest])

    def _rule(self, n_rows: int) -> "Rule":
        from fewest.engines.voting_kernels import Rule

        row_mask = 2 ** n_rows.bit_length() - 1
        return Rule(
            k=int(self.estimator.n_neighbors),
            n_classes=self.problem.n_classes,
            wants_label=self.metric.needs == "label",
            by_distance=self.estimator.weights == "distance",
            is_euclidean=bool(_power(self.estimator) == 2),
            row_mask=row_mask,
            relative_noise=max(1e-9, row_mask * 1e-15),
        )

    def _noise(self, test: Floats, layout: _Layout, *, has_tree: bool) -> Floats:
        """How far a refit's distances may stray from ours, for each test row and candidate."""
        power, places = _power(self.estimator), layout.places
        if power == 2 and not has_tree:
            share = 1e-14  # A refit expands the square, and so loses digits far from the origin.
        elif not self.views.is_shared:
            share = 1e-18 if power == 2 else 1e-14  # Steps round the values themselves.
        else:
            return np.zeros((test.shape[1], len(places)))
        sizes = share * (np.square(test) if power == 2 else np.abs(test))
        if layout.is_removal:
            return np.repeat(sizes.sum(axis=0)[:, None], len(places), axis=1)
        own = sizes[places[:, layout.n_shared :]].sum(axis=1)
        return np.ascontiguousarray((own + sizes[: layout.n_shared].sum(axis=0)).T)

    def _tree_type(self, n_rows: int, n_columns: int) -> type | None:
        """The tree that a refit would build, by scikit-learn's documented rule."""
        model = self.estimator
        is_large = n_columns > MOST_TREE_COLUMNS or model.n_neighbors >= n_rows // 2
        if sparse.issparse(self.views.X) or (model.algorithm == "auto" and is_large):
            return None
        return TREES[model.algorithm]

    def _ask_tree(self, tree: type, X: Floats, queries: Floats) -> tuple[Floats, Ints]:
        metric = "euclidean" if _power(self.estimator) == 2 else "manhattan"
        return tree(X, self.estimator.leaf_size, metric).query(queries, self.estimator.n_neighbors)

    def _combine(self, distances: Floats, heard: Floats) -> Floats:
        """Predictions ``(rows, outputs)`` from each row's neighbours and their targets."""
        weights = np.ones_like(distances)
        if self.estimator.weights == "distance":
            coincide = distances == 0
            weights = coincide.astype(np.float64)
            np.divide(1, distances, out=weights, where=~coincide.any(axis=1, keepdims=True))
        if self.metric.needs == "value":
            return np.average(heard, axis=1, weights=weights, keepdims=True)
        is_class = heard[:, None, :] == np.arange(self.problem.n_classes)[:, None]
        votes = (is_class * weights[:, None, :]).sum(axis=2)
        if self.metric.needs == "label":
            return votes.argmax(axis=1, keepdims=True)
        return votes / votes.sum(axis=1, keepdims=True)


def _scan(
    train: Floats,
    test: Floats,
    layout: _Layout,
    target: Floats,
    noise: Floats,
    rule: "Rule",
    out: Floats,
) -> None:
    """Fill ``out`` (test rows, outputs, candidates), with NaN where a tie decides."""
    from fewest.engines import neighbours_kernels as search
    from fewest.engines.voting_kernels import count_votes, settle_ties

    places, n_shared = layout.places, layout.n_shared
    found = np.empty((len(out), rule.k + 1, len(places)))
    if layout.is_removal:
        search.find_nearest_without(train, test, noise, rule, found)
    elif places.shape[1] == 1 and len(train) == len(places):
        search.find_nearest_on_lines(train, train.argsort(), test, rule, found)
    else:
        shape = (places.shape[1] - n_shared, len(places))
        own, own_test = (
            np.ascontiguousarray(part[n_shared:].T).reshape(part.shape[1], *shape)
            for part in (train, test)
        )
        search.find_nearest(train[:n_shared], test[:n_shared], own, own_test, noise, rule, found)
    count_votes(found, target, noise, rule, out)
    settle_ties(found, train, test, places, target, noise, rule, out)


def _power(estimator: Estimator) -> float | None:
    return estimator.p if estimator.metric == "minkowski" else POWERS.get(estimator.metric)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0
