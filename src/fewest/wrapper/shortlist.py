"""An evaluator that refits only the few candidates of a step that a stand-in ranks best."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from fewest.core.arrays import Data, Estimator, Floats, Ints
from fewest.core.batches import Additions, Batch, Removals, Subsets
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.execution.workers import Workers
from fewest.models.adapter import predictions, response_method
from fewest.wrapper.evaluator import Evaluator, Outcome
from fewest.wrapper.refit import RefitTask, Refitter
from fewest.wrapper.stand_in import StandIn

_MOST_ROWS = 20_000
"""The stand-in looks at no more held-out rows than this."""


class _Observer(Refitter):
    """A refitter that also notes what each fold's model says of its held-out rows."""

    said: list[Floats]

    def observe(self, task: RefitTask) -> tuple[Outcome, Floats | None]:
        own = copy(self)  # Threads of a cluster's worker share this object.
        own.said = []
        (outcome,) = own.answer(task)
        is_known = bool(task.subsets[0]) and not isinstance(outcome, Exception)
        return outcome, np.concatenate(own.said) if is_known else None

    def _fit(
        self, subset: Subset, X: Data, fold: int, options: dict[str, Any]
    ) -> tuple[Estimator, Data]:
        model, unseen = super()._fit(subset, X, fold, options)
        self.said.append(self._outputs(model, unseen, options))
        return model, unseen

    def _outputs(self, model: Estimator, X: Data, options: dict[str, Any]) -> Floats:
        classes, count = self.problem.classes, self.problem.n_classes
        if classes is None:
            said = np.asarray(model.predict(X, **options)).reshape(X.shape[0], -1)
            return (
                said.astype(np.float64) if said.dtype.kind in "biuf" else np.empty((len(said), 0))
            )
        if response_method(model, "score", count) is None:
            return np.eye(count)[predictions(model, X, "label", classes, **options)]
        scores = predictions(model, X, "score", classes, **options).reshape(X.shape[0], -1)
        return np.tanh(scores)  # A margin beyond doubt explains no more of its label.


class ShortlistEvaluator(Evaluator):
    """Of each batch of additions or removals, ``length`` get their exact losses.

    The others are abandoned, as in a race. If all on the shortlist fail, the next ones are tried.
    """

    engine = "refit"

    def __init__(
        self, estimator: Estimator, problem: Problem, length: int, workers: Workers | None
    ) -> None:
        self.problem, self.length, self.workers = problem, length, workers or Workers()
        self.failures = []
        self._observer = _Observer(estimator, problem)
        self.notices = self._observer.notices
        self._is_validated = False
        self._outputs: dict[Subset, Floats | None] = {}
        held_out = problem.folds.held_out
        self._some = slice(None, None, 1 + len(held_out) // _MOST_ROWS)
        rows, (X, is_coded) = held_out[self._some], problem.data.coded
        weights, X = problem.data.weights[rows], X[rows]
        self._stand_in = StandIn(
            X.tocsc() if sparse.issparse(X) else X,
            is_coded,
            problem.data.response.responses[rows],
            weights / weights.mean(),
        )

    def evaluate(self, batch: Batch) -> Floats:
        if isinstance(batch, Subsets) or len(batch) <= self.length:
            return self._refit(batch)
        losses = np.full((len(batch), self.problem.n_scores), np.inf)
        order = self._order(batch)
        for start in range(0, len(order), self.length):
            listed = np.sort(order[start : start + self.length])
            losses[listed] = self._refit(batch.take(listed))
            if np.isfinite(losses[listed]).any():
                break
        return losses

    def _order(self, batch: Additions | Removals) -> Ints:
        """The positions of the candidates, likeliest first. A bundle is as its best column."""
        units, candidates = self.problem.units, np.asarray(batch.candidates)
        chosen = units.columns(batch.base)
        columns = np.concatenate([units[unit] for unit in candidates])
        if isinstance(batch, Additions):
            merits = self._stand_in.promise(chosen, self._outputs_of(batch.base), columns)
        else:
            merits = self._stand_in.need(chosen)[np.searchsorted(chosen, columns)]
        widths = units.widths[candidates]
        merits = np.maximum.reduceat(merits, np.cumsum(widths) - widths) - np.log(widths)
        return np.argsort(-merits if isinstance(batch, Additions) else merits, kind="stable")

    def _outputs_of(self, subset: Subset) -> Floats:
        """Mostly known from the step before. Those of older steps are then let go."""
        if subset and subset not in self._outputs:
            n_failures = len(self.failures)
            self._refit(Subsets([subset]))
            del self.failures[n_failures:]  # It was counted when it was a candidate.
        self._outputs = {s: said for s, said in self._outputs.items() if len(s) >= len(subset)}
        said = self._outputs.get(subset)
        if said is None:
            return np.empty((len(self._stand_in.weights), 0))
        return (said - said.mean(axis=0)) / np.where(np.ptp(said, axis=0), said.std(axis=0), 1)

    def _refit(self, batch: Batch) -> Floats:
        subsets = [batch.subset(position) for position in range(len(batch))]
        scores, checked = range(self.problem.n_scores), not self._is_validated
        tasks = [RefitTask([subset], scores, checked) for subset in subsets]
        answers = dict(self.workers.map(_Observer.observe, self._observer, tasks))
        outcomes = []
        for position, subset in enumerate(subsets):
            outcome, said = answers[position]
            outcomes.append(outcome)
            self._is_validated |= said is not None
            if not isinstance(batch, Removals):
                self._outputs[subset] = None if said is None else said[self._some]
        return self._tabulate(outcomes, len(scores))
