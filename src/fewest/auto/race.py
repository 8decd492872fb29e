"""Compares pipelines and sizes on rows that their ordering and fitting did not see."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fewest.auto.config import Config
from fewest.auto.inner_fold import FIT_FAILURES, Candidate, InnerFold
from fewest.auto.splits import inner_splits
from fewest.auto.surrogate import Surrogate
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.models.base import Pipeline

ROWS_BEFORE_DROPPING = 100
_STANDARD_ERRORS_TO_DROP = 1.3


@dataclass(frozen=True)
class CandidateScore:
    """How a candidate's best setting did on the folds that it has run."""

    candidate: Candidate
    setting: int
    outputs: Floats = field(repr=False)
    row_losses: Floats = field(repr=False)
    loss: float
    gap: float = 0.0
    """How far it was behind the best that is no larger, when it was dropped."""

    @property
    def size(self) -> int:
        return self.candidate.size


class Race:
    """Runs candidates fold by fold, and drops those that the first folds rule out."""

    def __init__(
        self,
        data: Dataset,
        config: Config,
        pipelines: Sequence[Pipeline],
        deadline: float | None = None,
        share: float = 1.0,
        planned_rows: int | None = None,
    ) -> None:
        self.data, self.config, self.pipelines, self.deadline = data, config, pipelines, deadline
        self.splits = inner_splits(data, config)
        self.folds = [InnerFold(data, config, *split, deadline) for split in self.splits]
        self._share, self._slowest = share, 0.0
        self.surrogate = Surrogate(data, config, self._tested(len(self.splits)), share)
        self.n_rows = (planned_rows or data.n_rows) * (config.work.folds - 1) // config.work.folds
        """The training rows of an inner fold of the final choice, which limit each model's size."""
        self.finished: dict[Candidate, CandidateScore] = {}
        self.dropped: dict[Candidate, CandidateScore] = {}
        self.failures: list[Exception] = []
        self.out_of_time = self.out_of_evaluations = self.is_shortened = False
        self._outputs: dict[Candidate, list[Floats]] = {}

    @property
    def n_evaluations(self) -> int:
        return len(self._outputs)

    @property
    def n_fits(self) -> int:
        return sum(len(candidate.settings) * len(done) for candidate, done in self._outputs.items())

    def is_legal(self, candidate: Candidate) -> bool:
        """All columns may run as a yardstick even where the constraints forbid them."""
        n_units = self.config.constraints.space.n_units
        return candidate.size < n_units or self.config.largest == n_units

    def run(self, candidates: Iterable[Candidate]) -> None:
        """Run new candidates, each for as long as it may be the best of its size or less."""
        wanted = [each for each in dict.fromkeys(candidates) if each not in self.finished]
        complete = [each for each in wanted if len(self._outputs.get(each, ())) == len(self.splits)]
        self.finished.update({scored.candidate: scored for scored in self._scores(complete)})
        alive, seen = self._admit([each for each in wanted if each not in self._outputs]), 0
        for fold, (_, test) in enumerate(self.splits[:-1]):
            alive, seen = self._run(alive, fold), seen + len(test)
            if seen >= ROWS_BEFORE_DROPPING and alive and not self.out_of_time:
                alive = self._survivors(self._scores(alive))
        alive = self._run(alive, len(self.splits) - 1)
        self.finished.update({scored.candidate: scored for scored in self._scores(alive)})

    def complete(self, candidates: Iterable[Candidate]) -> list[CandidateScore]:
        """Run candidates on every fold, however badly they do, outside the race."""
        alive = list(dict.fromkeys(candidates))
        for fold in range(len(self.splits)):
            alive = self._run(alive, fold)
        return self._scores(alive)

    def held_out(self, candidate: Candidate) -> Floats:
        """The candidate's outputs for every setting, on the folds that it has run."""
        return np.concatenate(self._outputs[candidate], axis=1)

    def try_subsets(self, scored: CandidateScore, subsets: Sequence[Ints]) -> Floats:
        """Held-out outputs of the candidate's model for each subset, the same in every fold."""
        pipeline, setting, by_fold = self.pipelines[scored.candidate.pipeline], [scored.setting], []
        for inner in self.folds:
            by_fold.append([inner.held_out_outputs(pipeline, each, setting)[0] for each in subsets])
            inner.rest()
        return np.concatenate(by_fold, axis=1)

    def _admit(self, candidates: list[Candidate]) -> list[Candidate]:
        limit = self.config.max_evaluations
        room = len(candidates) if limit is None else max(limit - len(self._outputs), 0)
        self.out_of_evaluations |= room < len(candidates)
        return candidates[:room]

    def _run(self, candidates: list[Candidate], fold: int) -> list[Candidate]:
        """Give each candidate its outputs on one more fold, and return those that have them."""
        needed = min(fold + 1, len(self.splits))
        if all(len(self._outputs.get(each, ())) >= needed for each in candidates):
            return candidates
        ready: list[Candidate] = []
        for candidate in candidates:
            started = time.monotonic()
            if self.deadline is not None and started + self._slowest > self.deadline:
                self.out_of_time = True
                if self.finished:
                    return []
                # The best so far goes on until it can be calibrated, so that there is an answer.
                if judged := (candidates if fold else ready):
                    best = self._best_so_far(judged, max(fold, 1))
                    has_enough = self._shorten(max(fold, 1))
                    return [best] if has_enough or self.attempt(best, fold) else []
            if self.attempt(candidate, fold):
                ready.append(candidate)
            self._slowest = max(self._slowest, time.monotonic() - started)
        self.folds[fold].rest()
        return ready

    def _tested(self, n_folds: int) -> Ints:
        return np.concatenate([test for _, test in self.splits[:n_folds]])

    def _shorten(self, n_folds: int) -> bool:
        """Give up the later folds, if the first ones hold enough rows of every class."""
        rows = self._tested(n_folds)
        tested = self.data.response.take(rows).present()
        if tested.worth() < ROWS_BEFORE_DROPPING or tested.n_classes < self.data.n_classes:
            return False
        self.splits, self.folds = self.splits[:n_folds], self.folds[:n_folds]
        self._outputs = {each: done[:n_folds] for each, done in self._outputs.items()}
        self.surrogate = Surrogate(self.data, self.config, rows, self._share)
        self.is_shortened = True
        return True

    def _best_so_far(self, candidates: list[Candidate], n_folds: int) -> Candidate:
        """Time is up, so each is judged by its middle setting alone."""
        legal = [candidate for candidate in candidates if self.is_legal(candidate)] or candidates
        if len(legal) == 1:
            return legal[0]
        outputs = [
            np.concatenate(self._outputs[each][:n_folds], axis=1)[[len(each.settings) // 2]]
            for each in legal
        ]
        losses = [self.surrogate.mean(rows)[0] for rows in self.surrogate.row_losses(outputs)]
        return legal[int(np.argmin(losses))]

    def attempt(self, candidate: Candidate, fold: int) -> bool:
        """Run a candidate on its next fold. A failure is recorded, and ends the candidate's run."""
        done = self._outputs.setdefault(candidate, [])
        if len(done) > fold:
            return True
        inner, pipeline = self.folds[fold], self.pipelines[candidate.pipeline]
        units = inner.subset(pipeline, candidate.size)
        try:
            if (outputs := inner.known.get(candidate)) is None:
                outputs = inner.held_out_outputs(pipeline, units, candidate.settings)
            if not np.isfinite(outputs).all():
                raise ValueError("A model gave predictions that are not finite.")
        except FIT_FAILURES as error:
            self.failures.append(error)
            return False
        done.append(outputs)
        return True

    def _scores(self, candidates: list[Candidate]) -> list[CandidateScore]:
        outputs = [self.held_out(candidate) for candidate in candidates]
        scores = []
        for candidate, own, rows in zip(
            candidates, outputs, self.surrogate.row_losses(outputs), strict=True
        ):
            losses = self.surrogate.mean(rows)
            best = int(losses.argmin())
            scores.append(
                CandidateScore(
                    candidate, candidate.settings[best], own[best], rows[best], float(losses[best])
                )
            )
        return scores

    def _survivors(self, scores: list[CandidateScore]) -> list[Candidate]:
        """Those not clearly behind a legal rival that is no larger: a few of each size."""
        seen, surrogate = len(scores[0].row_losses), self.surrogate
        rivals = [
            each for each in (*scores, *self.finished.values()) if self.is_legal(each.candidate)
        ]
        rivals.sort(key=lambda each: float(surrogate.mean(each.row_losses[:seen])))
        leaders = [next((one for one in rivals if one.size <= each.size), each) for each in scores]
        differences = np.array(
            [a.row_losses - b.row_losses[:seen] for a, b in zip(scores, leaders, strict=True)]
        )
        gaps = surrogate.mean(differences)
        is_close = gaps <= _STANDARD_ERRORS_TO_DROP * surrogate.standard_error(differences)
        places: Counter[int] = Counter()
        for at in np.argsort(gaps, kind="stable").tolist():
            each = scores[at]
            places[each.size] += 1
            has_place = places[each.size] <= self.config.work.finalists + 1
            if not (is_close[at] and has_place and self.is_legal(each.candidate)):
                self.dropped[each.candidate] = replace(each, gap=gaps[at])
        return [each.candidate for each in scores if each.candidate not in self.dropped]
