"""The whole choice of preparation, columns, model and setting, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewest.auto.decision import Decision
from fewest.auto.pipelines import Pipeline, candidate_pipelines
from fewest.auto.recipe import Recipe
from fewest.auto.stages import contenders, pick, run_stages, shortfalls, sizes
from fewest.auto.tournament import Entry, Standing, Tournament
from fewest.auto.voting import confirmed
from fewest.auto.workbench import Workbench
from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.dataset import Dataset
from fewest.core.errors import InputError

_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Choice:
    """All that is needed to fit the final model, given the same data and recipe."""

    pipeline: int | None
    """A position among the candidate pipelines; None where no columns are best."""
    setting: int
    units: Ints
    decision: Decision
    selection_score: float
    """The inner folds' figure, on the metric's own scale. It is optimistic."""
    emphasis: Floats | None = None
    """For a weighted preparation, the factor of each chosen column."""
    care: int = 1
    """How many times the trees or landmarks of the comparison the final model gets."""

    def final_pipeline(self, pipelines: Sequence[Pipeline]) -> Pipeline | None:
        if self.pipeline is None:
            return None
        compared = pipelines[self.pipeline]
        return replace(compared, family=compared.family.refined(self.care))


class Chooser:
    """Runs the tournament on a data set, and answers questions about its outcome."""

    def __init__(self, data: Dataset, recipe: Recipe, deadline: float | None = None) -> None:
        self.recipe, self.sample = recipe, comparison_sample(data, recipe)
        self.pipelines = candidate_pipelines(data, recipe)
        share = len(self.sample.target) / len(data.target)
        self.tournament = Tournament(self.sample, recipe, self.pipelines, deadline, share)
        everything = np.arange(len(self.sample.target))
        self.bench = Workbench(self.sample, recipe, everything, everything[:1], deadline)
        self.winner: Standing | None = None
        self.leader: Standing | None = None
        """The winner, or the entry that gave way where no columns or fewer were preferred."""

    def run(self) -> Choice:
        tournament = self.tournament
        run_stages(tournament)
        return self.declare(pick(tournament))

    def declare(self, winner: Standing | None) -> Choice:
        tournament = self.tournament
        if tournament.failures and not contenders(tournament):
            cause = " ".join(str(tournament.failures[0]).split())
            raise InputError(f"No model could be fitted. The first failure was: {cause}")
        self.winner = winner
        self.leader = self.winner or min(contenders(tournament), key=lambda e: e.loss, default=None)
        if self.recipe.size_rule == "lean":
            self.winner = self.leanest()
        return self.choice(self.winner)

    @property
    def out_of_time(self) -> bool:
        benches = (self.bench, *self.tournament.benches)
        return self.tournament.out_of_time or any(bench.orders.cut_short for bench in benches)

    def choice(self, standing: Standing | None) -> Choice:
        judge = self.tournament.judge
        outputs = judge.constant_outputs if standing is None else standing.outputs
        decision = judge.decision(outputs)
        score = self.recipe.metric.value(judge.metric_loss(outputs))
        if standing is None:
            return Choice(None, 0, np.empty(0, dtype=np.intp), decision, score)
        pipeline, units, emphasis = standing.entry.pipeline, self.final_units(standing), None
        if self.pipelines[pipeline].style == "weighted":
            emphasis = self.bench.designs.emphasis[self.recipe.menu.units.columns(units)]
        care = 1 if self.out_of_time else self.recipe.work.care
        return Choice(pipeline, standing.setting, units, decision, score, emphasis, care)

    def units(self, entry: Entry) -> Ints:
        """The entry's subset when the order is made from all rows."""
        pipeline = self.pipelines[entry.pipeline]
        units = self.bench.subset(pipeline, entry.size)
        if self.bench.orders.cut_short:  # The first fold's search had more time.
            return self.tournament.benches[0].subset(pipeline, entry.size)
        return units

    def final_units(self, standing: Standing) -> Ints:
        """The subset to fit if the standing is chosen, once the inner folds have had their say."""
        own = self.units(standing.entry)
        return own if self.out_of_time else confirmed(self.tournament, standing, own)

    def in_order(self, choice: Choice) -> Choice:
        """The same choice, with all columns listed most relevant first as fewer would be."""
        size = len(choice.units)
        if choice.pipeline is None or size < max(self.recipe.menu.space.n_units, 2):
            return choice
        first = self.bench.subset(self.pipelines[choice.pipeline], size - 1)
        return replace(choice, units=np.append(first, np.setdiff1d(choice.units, first)))

    def all_columns(self) -> Choice | None:
        """The best model that uses every column, where one could be afforded."""
        every = self.recipe.menu.space.n_units
        if self.winner is not None and self.winner.entry.size == every:
            return self.choice(self.winner)
        complete = (each for _, each in shortfalls(self.tournament) if each.entry.size == every)
        best = next(complete, None)
        if best is not None and best.entry not in self.tournament.finished:
            best = next(iter(self.tournament.complete([best.entry])), None)
        return None if best is None else self.choice(best)

    def along_sizes(self) -> list[Standing]:
        """The leading pipeline at every size of its grid, and at the size chosen."""
        if self.leader is None:
            return []
        entry = self.leader.entry
        grid = sorted({*sizes(self.tournament, entry.pipeline), entry.size})
        return self.tournament.complete(replace(entry, size=size) for size in grid)

    def leanest(self) -> Standing | None:
        """The smallest subset whose loss is within one standard error of the leader's."""
        judge = self.tournament.judge
        if self.winner is None or self.leader is None:
            return None
        bar = judge.metric_loss(self.leader.outputs) + judge.metric_error(self.leader.outputs)
        if judge.metric_loss(judge.constant_outputs) <= bar and not self.recipe.menu.space.kept:
            return None
        within = (each for each in self.along_sizes() if judge.metric_loss(each.outputs) <= bar)
        return next(within, self.leader)


def comparison_sample(data: Dataset, recipe: Recipe) -> Dataset:
    """The rows on which candidates are compared: all, or a sample where rows are plentiful."""
    n_rows = len(data.target)
    per_row = data.X.nnz / n_rows if sparse.issparse(data.X) else data.X.shape[1]
    most = min(recipe.work.most_rows, max(3000, int(_MOST_CELLS / max(per_row, 1))))
    if n_rows <= 1.2 * most:
        return data
    order = np.random.default_rng(recipe.seed).permutation(n_rows)
    taken = np.zeros(n_rows, dtype=bool)
    taken[order[:most]] = True
    if data.n_classes:
        return _with_rare_classes(data, order, taken)
    return data.take(np.flatnonzero(taken))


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
