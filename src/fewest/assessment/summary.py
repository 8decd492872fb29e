"""From the results of the folds to an assessment: plain data that can be saved and shown."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from fewest.assessment.findings import findings, seeming_conflict
from fewest.assessment.held_out import held_out_frame
from fewest.assessment.joining import Joined
from fewest.assessment.loop import Experiment
from fewest.assessment.pooling import FinalModel, Pooled, compare_pools
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array
from fewest.core.drawing import Drawable
from fewest.core.errors import Notice
from fewest.core.notebook import HtmlTable, as_html
from fewest.core.terminal import printable_lines
from fewest.data import Dataset
from fewest.metrics import Metric
from fewest.stats.agreement import stability
from fewest.stats.estimate import Difference, Estimate
from fewest.targets import HeldOut

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Permutation:
    """The metric after each shuffle of the target, and the share that did at least as well."""

    p_value: float
    values: tuple[float, ...]


@dataclass(frozen=True, repr=False)
class Assessment(Drawable):
    """How well a whole procedure will do on new rows.

    Attributes
    ----------
    estimate : Estimate
        The honest figure, with its interval.
    baseline : Estimate
        The same for the best guess that uses no column.
    against_baseline : Difference
        The paired comparison of the two.
    description : str
        How the rows were split.
    n_fits : int
        How often the procedure was run for the estimate.
    fold_values : tuple of float or None
        The metric in each fold, or ``None`` where a fold alone cannot define it.
    frequencies : dict of str to float
        For each column that was ever selected, the share of folds that did so, highest first.
    stability : float or None
        1 if all folds select alike and near 0 if at random; ``None`` where it is undefined.
    selection_score : float or None
        The mean of the best scores that the procedure saw while choosing, by its own scoring and
        with scikit-learn's sign. It is optimistic.
    held_out : HeldOut or None
        Predictions for plots.
    permutation : Permutation or None
        The permutation test, if one was asked for.
    notices : tuple of Notice
    inflation : tuple of float or None
        What multiplied the variance towards the better and the worse end of the interval.
    """

    estimate: Estimate
    baseline: Estimate
    against_baseline: Difference
    description: str
    n_fits: int
    fold_values: tuple[float | None, ...] = ()
    frequencies: dict[str, float] = field(default_factory=dict)
    stability: float | None = None
    selection_score: float | None = None
    held_out: HeldOut | None = None
    permutation: Permutation | None = None
    notices: tuple[Notice, ...] = ()
    inflation: tuple[float, float] | None = None
    predictions: dict[str, Array] = field(default_factory=dict, compare=False)

    def held_out_frame(self) -> "pl.DataFrame":
        """Each tested row: its position, its fold, the true value and the held-out prediction."""
        return held_out_frame(self.predictions)

    def to_frame(self) -> "pl.DataFrame":
        """The estimate and the baseline, one row each."""
        import polars as pl

        estimates = {"model": self.estimate, "baseline": self.baseline}
        return pl.DataFrame([{"name": name, **vars(each)} for name, each in estimates.items()])

    def frequency_frame(self) -> "pl.DataFrame":
        """How often each column was selected."""
        import polars as pl

        schema = {"feature": pl.String, "frequency": pl.Float64}
        return pl.DataFrame(list(self.frequencies.items()), schema=schema, orient="row")

    def __repr__(self) -> str:
        lines = {"Estimate": str(self.estimate), **self._details()}
        table = [f"{name:<17}{text}" for name, text in lines.items()]
        return printable_lines(
            "\n".join(table + [f"Note: {notice.message}" for notice in self.notices])
        )

    def _repr_html_(self) -> str:
        details = HtmlTable(list(self._details().items()))
        return as_html(f"On new rows: {self.estimate}", details, notices=self.notices)

    def _details(self) -> dict[str, str]:
        lines = {"From": self.description}
        lines["No columns"] = f"{self.baseline.metric} {self.baseline.value:.4g}"
        if why := seeming_conflict(self.estimate, self.baseline.value, self.against_baseline):
            lines["Against them"] = f"{self.against_baseline.verdict.capitalize()}. {why}"
        if self.selection_score is not None:
            lines["Selection score"] = f"{self.selection_score:.4g} (optimistic)"
        if self.frequencies:
            leaders = list(self.frequencies.items())[:6]
            lines["Most selected"] = ", ".join(f"{name} {share:.0%}" for name, share in leaders)
        if self.stability is not None:
            lines["Stability"] = f"{self.stability:.2f}"
        if self.permutation is not None:
            count = len(self.permutation.values)
            lines["Permutation test"] = f"p = {self.permutation.p_value:.2g} from {count} shuffles"
        return lines


def summarise(
    experiment: Experiment,
    fold_results: Sequence[FoldResult],
    *,
    final: FinalModel | None = None,
    kept: Collection[int] = (),
    places: Array | None = None,
    confidence: float = 0.95,
    optimism: float = 0.0,
) -> Assessment:
    """Sum up one result for each split of the experiment.

    With the ``final`` model, a stable procedure gets a narrower interval. The columns that had to
    be ``kept`` were no choice, and do not count towards stability.
    ``places`` gives each row's position in the user's table, where some rows were left out.
    ``optimism`` is added to the loss, for a choice that the folds did not repeat.
    """
    scheme, data = experiment.scheme, experiment.data
    n_classes, rows, names = data.n_classes, data.rows, data.names
    pool = replace(experiment.pooled(fold_results), optimism=optimism)
    pool = pool if final is None else pool.beside(final)
    guess = experiment.pooled(baseline_folds(scheme, data, experiment.metric))
    against = compare_pools(pool, guess, ("the model", "a guess without columns"), confidence)
    selections = [result.selected for result in fold_results if result.selected is not None]
    scores = [each.selection_score for each in fold_results if each.selection_score is not None]
    passed_on = [notice for result in fold_results for notice in result.notices]
    notices = [*scheme.notices, *passed_on, *findings(pool, n_classes, rows, against, places)]
    return Assessment(
        estimate=pool.estimate(scheme.method, confidence),
        baseline=_baseline_estimate(guess, scheme.method, confidence),
        against_baseline=against,
        description=scheme.description,
        n_fits=len(scheme),
        fold_values=_fold_values(pool, len(scheme), n_classes),
        frequencies=_frequencies(selections, names),
        stability=_stability(selections, len(names), kept),
        selection_score=float(np.mean(scores)) if scores else None,
        held_out=_held_out(scheme, fold_results, data.target),
        notices=tuple(dict.fromkeys(notices)),
        inflation=pool.factors,
    )


def _baseline_estimate(guess: Pooled, method: str, confidence: float) -> Estimate:
    if guess.metric.is_balanced or guess.metric.compares_pairs:
        # Chance is known exactly for these, whatever the rows.
        span = guess.loss, guess.loss
        return Estimate.from_loss(guess.metric, guess.loss, span, method, confidence)
    return replace(guess, instability=0.0).estimate(method, confidence)


def _fold_values(pool: Pooled, n_folds: int, n_classes: int) -> tuple[float | None, ...]:
    values: list[float | None] = [None] * n_folds
    for own, loss in zip(pool.members, pool.fold_losses, strict=True):
        if np.isfinite(loss) and pool.metric.is_defined_on(pool.target[own], n_classes):
            values[pool.folds[own[0]]] = float(pool.metric.value(loss))
    return tuple(values)


def _frequencies(selections: list[tuple[int, ...]], names: Sequence[str]) -> dict[str, float]:
    counts = Counter(sorted(column for chosen in selections for column in chosen))
    return {str(names[column]): count / len(selections) for column, count in counts.most_common()}


def _stability(made: list[tuple[int, ...]], n_columns: int, kept: Collection[int]) -> float | None:
    free = np.delete(np.arange(n_columns), list(kept))
    selections = [np.searchsorted(free, np.setdiff1d(each, list(kept))).tolist() for each in made]
    n_columns = len(free)
    if len(selections) < 2 or sum(map(len, selections)) in (0, len(selections) * n_columns):
        return None
    return stability(selections, n_columns).index


def _held_out(scheme: Scheme, results: Sequence[FoldResult], target: Array) -> HeldOut:
    joined = Joined.of(scheme, results).first_of_each_row()
    extras = map(joined.form, ("labels", "probabilities", "scores"))
    return HeldOut(joined.rows, target[joined.rows], joined.predictions, *extras)


def baseline_folds(scheme: Scheme, data: Dataset, metric: Metric) -> list[FoldResult]:
    """The results, on the splits of ``scheme``, of the constant that suits the metric best."""
    response, weights = data.response, data.weights
    constants = [response.take(train).baseline(metric, weights[train]) for train, _ in scheme.folds]
    if metric.needs == "label" and (data.rows.time is None or metric.is_balanced):
        # Holding rows out tips an even vote against them, so that the majority would do worse
        # than chance. All folds therefore name the same class.
        commonest = np.bincount(np.concatenate(constants)).argmax(axis=0, keepdims=True)
        constants = [commonest] * len(scheme)
    return [
        FoldResult(np.repeat(constant, len(test), axis=0))
        for constant, test in zip(constants, scheme.folds.tests, strict=True)
    ]
