"""Scores batches through an engine, and refits whatever the engine cannot vouch for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Bools, Estimator, Floats, Ints
from fewest.core.batches import Additions, Batch, Removals
from fewest.core.errors import Notice, unknown
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.base import Engine
from fewest.engines.registry import find_engine
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.states import StateCache

SMALLEST_FAMILY = 4
"""So many subsets must share all but their last unit to be worth a state for the shared part."""


def make_evaluator(
    estimator: Estimator,
    problem: Problem,
    *,
    engine: str = "auto",
    racing: bool = False,
    shortlist: int | None = None,
    workers: Any = None,
    threads: int = 1,
) -> Evaluator:
    """The fastest evaluator that gives the losses of refitting ``estimator``.

    ``racing``, ``shortlist`` and ``workers`` serve refitting, and ``threads`` an engine.
    """
    if engine not in ("auto", "refit"):
        raise unknown("engine", engine, ["auto", "refit"])
    found = find_engine(estimator, problem) if engine == "auto" else None
    if isinstance(found, Engine):
        return IncrementalEvaluator(found, partial(_refitter, estimator, problem), threads=threads)
    if shortlist is None:
        evaluator = _refitter(estimator, problem, racing=racing, workers=workers)
    else:
        from fewest.wrapper.shortlist import ShortlistEvaluator

        evaluator = ShortlistEvaluator(estimator, problem, shortlist, workers)
    evaluator.reason = found
    return evaluator


def _refitter(estimator: Estimator, problem: Problem, **options: Any) -> Evaluator:
    from fewest.wrapper.refit import RefitEvaluator

    return RefitEvaluator(estimator, problem, **options)


class IncrementalEvaluator(Evaluator):
    """Asks an engine for each batch, starting from the nearest state that it remembers.

    ``n_refitted`` counts the candidates that the engine handed back.
    """

    def __init__(
        self, engine: Engine[Any], refitter: Callable[[], Evaluator], *, threads: int = 1
    ) -> None:
        self.engine = engine.name
        self.failures = []
        self.n_refitted = 0
        self._engine = engine
        self._problem = engine.problem
        self._make_refitter = refitter
        engine.threads = threads
        self._threads = threads if engine.gains_from_threads else 1
        self._batch_size = engine.batch_size()
        self._states = StateCache(engine)
        self._doubtful_units = _units_holding(engine.views.doubtful, engine.problem)

    def evaluate(self, batch: Batch) -> Floats:
        if len(batch) == 0:
            return np.empty((0, self._problem.n_scores))
        losses = self._through_engine(batch)
        handed_back = np.isnan(losses.sum(axis=1))
        if self._doubtful_units:
            subsets = map(batch.subset, range(len(batch)))
            handed_back |= [not self._doubtful_units.isdisjoint(subset) for subset in subsets]
        if handed_back.any():
            losses[handed_back] = self._refitter.evaluate(batch.take(np.flatnonzero(handed_back)))
            self.failures = self._refitter.failures
            self.n_refitted += int(handed_back.sum())
        return losses

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What refitting would say about a model that cannot learn from the weights."""
        model = self._engine.estimator
        if self._problem.weights is None or has_fit_parameter(model, "sample_weight"):
            return ()
        return getattr(self._refitter, "notices", ())

    @cached_property
    def _refitter(self) -> Evaluator:
        return self._make_refitter()

    def _through_engine(self, batch: Batch) -> Floats:
        if isinstance(batch, Additions):
            return self._moves(self._engine.addition_losses, batch.base, batch.candidates)
        if not isinstance(batch, Removals):
            return self._subsets(batch.subsets)
        if len(batch.base) == 1:
            return np.repeat(self._problem.constant_losses(), len(batch), axis=0)
        return self._moves(self._engine.removal_losses, batch.base, batch.candidates)

    def _moves(self, score: Callable[[Any, Ints], Floats], base: Subset, units: Ints) -> Floats:
        """Score moves from ``base`` in pieces that fit in memory and keep each thread busy."""
        state, units = self._states[base], np.asarray(units, dtype=np.intp)
        rounds = -(-len(units) // (self._batch_size * self._threads))
        n_pieces = min(len(units), rounds * self._threads)
        if n_pieces == 1:
            return score(state, units)
        first, *others = np.array_split(units, n_pieces)
        if self._threads == 1:
            return np.concatenate([score(state, piece) for piece in (first, *others)])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.concatenate(list(pool.map(partial(score, state), (first, *others))))

    def _subsets(self, subsets: Sequence[Subset]) -> Floats:
        """Score families of subsets as additions to their shared part, and the rest one by one."""
        losses = np.empty((len(subsets), self._problem.n_scores))
        families = defaultdict(list)
        for position, subset in enumerate(subsets):
            if subset:
                families[subset[:-1]].append(position)
            else:
                losses[position] = self._problem.constant_losses()
        loners = []
        for shared, positions in families.items():
            if len(positions) < SMALLEST_FAMILY:
                loners += positions
            else:
                units = np.array([subsets[position][-1] for position in positions])
                losses[positions] = self._moves(self._engine.addition_losses, shared, units)
        if loners:
            losses[loners] = self._unrelated([subsets[position] for position in loners])
        return losses

    def _unrelated(self, subsets: Sequence[Subset]) -> Floats:
        losses = self._engine.subset_losses(subsets)
        if losses is not None:
            return losses
        return np.concatenate([self._engine.losses(self._states[subset]) for subset in subsets])


def _units_holding(columns: Bools, problem: Problem) -> frozenset[int]:
    if not columns.any():
        return frozenset()
    units = problem.units
    return frozenset(units.owners[columns[units.members]].tolist())
