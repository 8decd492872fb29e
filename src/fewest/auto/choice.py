"""The whole choice of preparation, columns, model and setting, as plain data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewest.auto.config import Config
from fewest.auto.fitting import working_copy
from fewest.auto.inner_fold import FIT_FAILURES, Candidate, Groundwork, InnerFold
from fewest.auto.pipelines import candidate_pipelines
from fewest.auto.race import CandidateScore, Race
from fewest.auto.size_rule import FEW, pick
from fewest.auto.stages import (
    contenders,
    current_winner,
    entrants,
    likely_candidates,
    ranked,
    run_stages,
    sizes,
)
from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.models.base import Pipeline
from fewest.targets import Decision

_MOST_CELLS = 20_000_000
_LEAST_TELLING = 0.25
"""Where events are rare, the sample grows by up to one over this."""
_ASTRAY = 2.0
"""Paired standard errors."""


@dataclass(frozen=True)
class Choice:
    """All that is needed to fit the final model, given the same data and config."""

    pipeline: int | None
    """A position among the candidate pipelines; None where no columns are best."""
    setting: int
    units: Ints
    decision: Decision
    selection_score: float
    """The inner folds' figure, on the metric's own scale. It is optimistic."""
    emphasis: Floats | None = None
    """For a weighted preparation, the factor of each chosen column."""
    refit_factor: int = 1
    """How many times the trees or landmarks of the comparison the final model gets."""

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two choices from one race that make the same model."""
        return self.pipeline, self.setting, self.selection_score, *self.units.tolist()

    def final_pipeline(self, pipelines: Sequence[Pipeline]) -> Pipeline | None:
        if self.pipeline is None:
            return None
        compared = pipelines[self.pipeline]
        return replace(compared, family=compared.family.refined(self.refit_factor))

    def is_refined(self, pipelines: Sequence[Pipeline]) -> bool:
        """Whether the final model is larger than the one that was compared."""
        if self.pipeline is None or self.refit_factor == 1:
            return False
        compared = pipelines[self.pipeline].family
        return compared.refined(self.refit_factor) is not compared


class Chooser:
    """Runs the race on a data set, and answers questions about its outcome."""

    def __init__(self, data: Dataset, config: Config, deadline: float | None = None) -> None:
        data = working_copy(data)
        self.config, self.sample = config, comparison_sample(data, config)
        self.pipelines = candidate_pipelines(data, config)
        share = self.sample.n_rows / data.n_rows
        planned = _rows_compared(config.planned_rows or data.n_rows, data, config)
        self.race = Race(self.sample, config, self.pipelines, deadline, share, planned)
        everything = np.arange(self.sample.n_rows)
        self.all_rows = InnerFold(self.sample, config, everything, everything[:1], deadline)
        self.winner: CandidateScore | None = None
        self.leader: CandidateScore | None = None
        """The winner, or the candidate that gave way where no columns or fewer were preferred."""

    @property
    def folds(self) -> list[InnerFold]:
        return [*self.race.folds, self.all_rows]

    def lay_groundwork(self, index: int) -> Groundwork:
        """Do what the race may ask of one of the ``folds``, without knowing who will be dropped."""
        inner = self.folds[index]
        for candidate in likely_candidates(self.race):
            pipeline = self.pipelines[candidate.pipeline]
            with suppress(*FIT_FAILURES):  # The race meets the failure again if it matters.
                units = inner.subset(pipeline, candidate.size)
                if inner is not self.all_rows:
                    outputs = inner.held_out_outputs(pipeline, units, candidate.settings)
                    inner.known[candidate] = outputs
        return inner.hand_over()

    def run(self) -> Choice:
        race = self.race
        run_stages(race)
        return self.declare(current_winner(race))

    def declare(self, winner: CandidateScore | None) -> Choice:
        race = self.race
        if race.failures and not contenders(race):
            cause = " ".join(str(race.failures[0]).split())
            raise InputError(f"No model could be fitted. The first failure was: {cause}")
        self.winner = winner
        self.leader = self.winner or min(contenders(race), key=lambda e: e.loss, default=None)
        if self.config.size_rule == "lean":
            self.winner = self.leanest()
        return self.choice(self.winner)

    @property
    def out_of_time(self) -> bool:
        return self.race.out_of_time or any(inner.orders.cut_short for inner in self.folds)

    def choice(self, scored: CandidateScore | None) -> Choice:
        surrogate = self.race.surrogate
        outputs = surrogate.constant_outputs if scored is None else scored.outputs
        decision = surrogate.decision(outputs)
        score = self.config.metric.value(surrogate.metric_loss(outputs))
        if scored is None:
            return Choice(None, 0, np.empty(0, dtype=np.intp), decision, score)
        pipeline, units, emphasis = scored.candidate.pipeline, self.checked_units(scored), None
        if self.pipelines[pipeline].style == "weighted":
            emphasis = self.all_rows.designs.emphasis[self.config.constraints.units.columns(units)]
        refit_factor = 1 if self.out_of_time else self.config.work.refit_factor
        return Choice(pipeline, scored.setting, units, decision, score, emphasis, refit_factor)

    def units(self, candidate: Candidate) -> Ints:
        """The candidate's subset when the order is made from all rows."""
        pipeline = self.pipelines[candidate.pipeline]
        if not self.race.is_shortened:
            units = self.all_rows.subset(pipeline, candidate.size)
            if not self.all_rows.orders.cut_short:
                return units
        return self.race.folds[0].subset(pipeline, candidate.size)  # Its search had more time.

    def checked_units(self, scored: CandidateScore) -> Ints:
        """The same, unless that subset is clearly worse than the one that the first fold found.

        The race judged a way of searching, and one more run of it can go astray. It has seen the
        first fold's held-out rows, so it should do at least as well on them.
        """
        race, candidate = self.race, scored.candidate
        units, pipeline = self.units(candidate), self.pipelines[candidate.pipeline]
        first = race.folds[0].subset(pipeline, candidate.size)
        if self.out_of_time or len(units) > FEW or set(units) == set(first):
            return units
        try:
            outputs = race.folds[0].held_out_outputs(pipeline, units, [scored.setting])
        except FIT_FAILURES:
            return first
        both = [outputs, scored.outputs[None, : outputs.shape[1]]]
        excess = np.subtract(*race.surrogate.row_losses(both))
        is_astray = race.surrogate.mean(excess) > _ASTRAY * race.surrogate.standard_error(excess)
        return first if is_astray else units

    def in_order(self, choice: Choice) -> Choice:
        """The same choice, with all columns listed most relevant first as fewer would be."""
        size = len(choice.units)
        if choice.pipeline is None or size < max(self.config.constraints.space.n_units, 2):
            return choice
        first = self.all_rows.subset(self.pipelines[choice.pipeline], size - 1)
        return replace(choice, units=np.append(first, np.setdiff1d(choice.units, first)))

    def all_columns(self) -> Choice | None:
        """The best model that uses every column, where one could be afforded."""
        every = self.config.constraints.space.n_units
        if self.winner is not None and self.winner.candidate.size == every:
            return self.choice(self.winner)
        complete = (each for _, each in ranked(self.race) if each.candidate.size == every)
        best = next(complete, None)
        if best is not None and best.candidate not in self.race.finished:
            best = next(iter(self.race.complete([best.candidate])), None)
        return None if best is None else self.choice(best)

    def at(self, size: int) -> Choice:
        """The best model with at most so many units. Ask only once the winner is declared."""
        race = self.race
        race.run(entrants(race, size))
        if not any(each.size <= size for each in contenders(race)) and self.leader is not None:
            smallest = race.complete([replace(self.leader.candidate, size=size)])
            race.finished.update({each.candidate: each for each in smallest})
        within = [each for each in contenders(race) if each.size <= size]
        return self.choice(pick(within, race.surrogate, "capped"))

    def along_sizes(self) -> list[CandidateScore]:
        """The leading pipeline at every size of its grid, and at the size chosen."""
        if self.leader is None:
            return []
        candidate = self.leader.candidate
        grid = sorted({*sizes(self.race, candidate.pipeline), candidate.size})
        return self.race.complete(replace(candidate, size=size) for size in grid)

    def leanest(self) -> CandidateScore | None:
        """The smallest subset whose loss is within one standard error of the leader's."""
        surrogate = self.race.surrogate
        if self.winner is None or self.leader is None:
            return None
        bar = surrogate.metric_loss(self.leader.outputs) + surrogate.metric_error(
            self.leader.outputs
        )
        if (
            surrogate.metric_loss(surrogate.constant_outputs) <= bar
            and not self.config.constraints.space.kept
        ):
            return None
        within = (each for each in self.along_sizes() if surrogate.metric_loss(each.outputs) <= bar)
        return next(within, self.leader)


def comparison_sample(data: Dataset, config: Config) -> Dataset:
    """The rows on which candidates are compared: all, or a sample where rows are plentiful."""
    if (count := _rows_compared(data.n_rows, data, config)) == data.n_rows:
        return data
    order = np.random.default_rng(config.seed).permutation(data.n_rows)
    taken = np.zeros(data.n_rows, dtype=bool)
    taken[order[:count]] = True
    if data.n_classes:
        return _with_rare_classes(data, order, taken)
    return data.take(np.flatnonzero(taken))


def _rows_compared(n_rows: int, data: Dataset, config: Config) -> int:
    per_row = data.X.nnz / data.n_rows if sparse.issparse(data.X) else data.X.shape[1]
    telling = max(config.planned_share or data.response.telling_share, _LEAST_TELLING)
    most = min(
        round(config.work.most_rows / telling), max(3000, int(_MOST_CELLS / max(per_row, 1)))
    )
    return n_rows if n_rows <= 1.2 * most else most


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
