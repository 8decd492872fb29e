"""Compares pipelines and sizes on rows that their ordering and fitting did not see."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from fewest.auto.judging import Judge
from fewest.auto.pipelines import Pipeline
from fewest.auto.recipe import Recipe
from fewest.auto.workbench import Workbench
from fewest.core.arrays import Floats, Ints
from fewest.core.dataset import Dataset
from fewest.core.folds import Split, draw_folds

ROWS_BEFORE_DROPPING = 100
_STANDARD_ERRORS_TO_DROP = 1.3
_FEWEST_SURVIVORS = 4
FIT_FAILURES = (ValueError, ArithmeticError, np.linalg.LinAlgError)


@dataclass(frozen=True)
class Entry:
    """A pipeline at one size, with the positions of the settings to try."""

    pipeline: int
    size: int
    settings: tuple[int, ...]


@dataclass(frozen=True)
class Standing:
    """How an entry's best setting did on the folds that it has run."""

    entry: Entry
    setting: int
    outputs: Floats = field(repr=False)
    row_losses: Floats = field(repr=False)
    loss: float
    gap: float = 0.0
    """How far behind the leader it was when it was dropped."""


class Tournament:
    """Runs entries fold by fold, and drops those that the first folds rule out."""

    def __init__(
        self,
        data: Dataset,
        recipe: Recipe,
        pipelines: Sequence[Pipeline],
        deadline: float | None = None,
        share: float = 1.0,
    ) -> None:
        self.data, self.recipe, self.pipelines, self.deadline = data, recipe, pipelines, deadline
        self.splits = _inner_splits(data, recipe)
        self.benches = [Workbench(data, recipe, *split, deadline) for split in self.splits]
        self.judge = Judge(data, recipe, np.concatenate([test for _, test in self.splits]), share)
        self.n_rows = len(self.splits[0][0])
        self.finished: dict[Entry, Standing] = {}
        self.dropped: dict[Entry, Standing] = {}
        self.failures: list[Exception] = []
        self.out_of_time = self.out_of_evaluations = False
        self._outputs: dict[Entry, list[Floats]] = {}

    @property
    def n_evaluations(self) -> int:
        return len(self._outputs)

    @property
    def n_fits(self) -> int:
        return sum(len(entry.settings) * len(done) for entry, done in self._outputs.items())

    def is_legal(self, entry: Entry) -> bool:
        """All columns may run as a yardstick even where the constraints forbid them."""
        space = self.recipe.menu.space
        return entry.size < space.n_units or space.allows(tuple(range(space.n_units)))

    def race(self, entries: Iterable[Entry]) -> None:
        """Run new entries, for as long as they have a chance against the leader."""
        alive = self._admit(
            [entry for entry in dict.fromkeys(entries) if entry not in self._outputs]
        )
        seen = 0
        for fold, (_, test) in enumerate(self.splits[:-1]):
            alive, seen = self._run(alive, fold), seen + len(test)
            if seen >= ROWS_BEFORE_DROPPING and alive and not self.out_of_time:
                alive = self._survivors(self._standings(alive))
        alive = self._run(alive, len(self.splits) - 1)
        self.finished.update({standing.entry: standing for standing in self._standings(alive)})

    def complete(self, entries: Iterable[Entry]) -> list[Standing]:
        """Run entries on every fold, however badly they do, without entering them in the race."""
        alive = list(dict.fromkeys(entries))
        for fold in range(len(self.splits)):
            alive = self._run(alive, fold)
        return self._standings(alive)

    def held_out(self, entry: Entry) -> Floats:
        """The entry's outputs for every setting, on the folds that it has run."""
        return np.concatenate(self._outputs[entry], axis=1)

    def outputs(self, pipeline: int, units: Ints, settings: Sequence[int], fold: int) -> Floats:
        chosen = [self.pipelines[pipeline].settings[index] for index in settings]
        return self.benches[fold].held_out_outputs(self.pipelines[pipeline], units, chosen)

    def try_subsets(self, standing: Standing, subsets: Sequence[Ints]) -> Floats:
        """Held-out outputs of the standing's model for each subset, the same in every fold."""
        pipeline, setting, by_fold = standing.entry.pipeline, [standing.setting], []
        for fold, bench in enumerate(self.benches):
            by_fold.append([self.outputs(pipeline, each, setting, fold)[0] for each in subsets])
            bench.rest()
        return np.concatenate(by_fold, axis=1)

    def _admit(self, entries: list[Entry]) -> list[Entry]:
        limit = self.recipe.max_evaluations
        room = len(entries) if limit is None else max(limit - len(self._outputs), 0)
        self.out_of_evaluations |= room < len(entries)
        return entries[:room]

    def _run(self, entries: list[Entry], fold: int) -> list[Entry]:
        """Give each entry its outputs on one more fold, and return those that have them."""
        ready: list[Entry] = []
        for entry in entries:
            if self.deadline is not None and time.monotonic() > self.deadline:
                self.out_of_time = True
                if self.finished:
                    return []
                # The best so far still finishes, so that there is an answer.
                if judged := (entries if fold else ready):
                    best = self._best_so_far(judged, max(fold, 1))
                    return [best] if self.attempt(best, fold) else []
            if self.attempt(entry, fold):
                ready.append(entry)
        self.benches[fold].rest()
        return ready

    def _best_so_far(self, entries: list[Entry], n_folds: int) -> Entry:
        legal = [entry for entry in entries if self.is_legal(entry)] or entries
        outputs = [np.concatenate(self._outputs[entry][:n_folds], axis=1) for entry in legal]
        losses = [self.judge.mean(rows).min() for rows in self.judge.row_losses(outputs)]
        return legal[int(np.argmin(losses))]

    def attempt(self, entry: Entry, fold: int) -> bool:
        """Run an entry on its next fold. A failure is recorded, and ends the entry's run."""
        done = self._outputs.setdefault(entry, [])
        if len(done) > fold:
            return True
        units = self.benches[fold].subset(self.pipelines[entry.pipeline], entry.size)
        try:
            outputs = self.outputs(entry.pipeline, units, entry.settings, fold)
            if not np.isfinite(outputs).all():
                raise ValueError("A model gave predictions that are not finite.")
        except FIT_FAILURES as error:
            self.failures.append(error)
            return False
        done.append(outputs)
        return True

    def _standings(self, entries: list[Entry]) -> list[Standing]:
        outputs = [self.held_out(entry) for entry in entries]
        standings = []
        for entry, own, rows in zip(entries, outputs, self.judge.row_losses(outputs), strict=True):
            losses = self.judge.mean(rows)
            best = int(losses.argmin())
            standings.append(
                Standing(entry, entry.settings[best], own[best], rows[best], float(losses[best]))
            )
        return standings

    def _survivors(self, standings: list[Standing]) -> list[Entry]:
        seen = len(standings[0].row_losses)
        rivals = [
            each for each in (*standings, *self.finished.values()) if self.is_legal(each.entry)
        ]
        leader = min(rivals or standings, key=lambda each: self.judge.mean(each.row_losses[:seen]))
        differences = np.array([each.row_losses for each in standings]) - leader.row_losses[:seen]
        gaps = self.judge.mean(differences)
        charges = np.array([self.judge.charge(each.entry.size, leader.loss) for each in standings])
        savings = self.judge.charge(leader.entry.size, leader.loss) - charges
        grace = np.clip(savings, 0, self.judge.tolerance(differences, leader.loss))
        hopeful = gaps - grace <= _STANDARD_ERRORS_TO_DROP * self.judge.standard_error(differences)
        hopeful &= np.array([self.is_legal(each.entry) or each is leader for each in standings])
        ranked = [at for at in np.argsort(gaps - grace, kind="stable") if hopeful[at]]
        kept = set(ranked[: max(_FEWEST_SURVIVORS, len(standings) // 2)])
        for at, each in enumerate(standings):
            if at not in kept:
                self.dropped[each.entry] = Standing(
                    each.entry, each.setting, each.outputs, each.row_losses, each.loss, gaps[at]
                )
        return [standings[at].entry for at in sorted(kept)]


def _inner_splits(data: Dataset, recipe: Recipe) -> list[Split]:
    n_rows, work = len(data.target), recipe.work
    classes = data.target if data.n_classes else None
    splits: list[Split] = []
    for repeat in range(2 if n_rows < work.repeat_below and data.rows.time is None else 1):
        seed = recipe.seed + 1000 * repeat
        splits += draw_folds(n_rows, work.folds, classes=classes, rows=data.rows, seed=seed)
    # The latest blocks come first: under time order they are the most like the rows to come.
    splits.reverse()
    held_out = np.cumsum([len(test) for _, test in splits])
    rarest = 1.0 if classes is None else np.bincount(classes).min() / n_rows
    enough = max(work.enough_held_out, min(200 / max(rarest, 1e-9), 4 * work.enough_held_out))
    return splits[: int(np.searchsorted(held_out, enough)) + 1]
