"""Why each column is in a subset or out of it. "Not selected" never means "unrelated"."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import stdtrit

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.batches import Additions, Batch, Removals, Subsets
from fewest.core.constraints import Constraints
from fewest.core.errors import InputError
from fewest.core.units import Subset
from fewest.wrapper.evaluator import Evaluator

if TYPE_CHECKING:
    import polars as pl

Verdict = Literal[
    "needed",
    "dispensable",
    "stand-in",
    "would-help",
    "explained-away",
    "relevant-alone",
    "irrelevant-alone",
    "failed",
]

_CONFIDENCE = 0.95
_NEGLIGIBLE = 0.01
"""A difference below this share of the loss is never clear, however steady it is."""
_ROUNDING = 1e-9
_RECOVERED = 0.75
"""A stand-in makes up at least this share of what is lost with the chosen column."""


@dataclass(frozen=True)
class ColumnRelevance:
    """What is known about one column or bundle. A loss is None where it was not measured.

    ==================== =======================================================================
    ``needed``           chosen, and the loss is clearly higher without it
    ``dispensable``      chosen, but the others do about as well without it
    ``stand-in``         can replace the chosen columns in ``interchangeable_with``
    ``would-help``       adding it clearly lowers the loss
    ``explained-away``   useful alone, but adds nothing to those in ``explained_by``
    ``relevant-alone``   useful alone, and not tried with the chosen ones for lack of time
    ``irrelevant-alone`` no clear use alone to this model; it may have one in other company
    ``failed``           could not be scored
    ==================== =======================================================================
    """

    name: str
    chosen: bool
    verdict: Verdict
    loss_alone: float | None
    loss_without: float | None = None
    """For a chosen column, the loss of the other chosen ones."""
    loss_with: float | None = None
    """For an unchosen column, the loss when it joins the chosen ones."""
    explained_by: tuple[str, ...] = ()
    interchangeable_with: tuple[str, ...] = ()


@dataclass(frozen=True)
class Relevance:
    """The chosen columns, most needed first, then the others, best alone first.

    The losses come from the folds that guided the search. They compare columns, and do not
    estimate the error on new rows.
    """

    loss: float
    baseline_loss: float
    columns: tuple[ColumnRelevance, ...]
    n_unexamined: int = 0

    def to_frame(self) -> "pl.DataFrame":
        """One row for each column that was examined."""
        import polars as pl

        schema = pl.Schema(
            {"name": pl.String(), "chosen": pl.Boolean(), "verdict": pl.String()}
            | dict.fromkeys(["loss_alone", "loss_without", "loss_with"], pl.Float64())
            | dict.fromkeys(["explained_by", "interchangeable_with"], pl.List(pl.String))
        )
        return pl.DataFrame([asdict(column) for column in self.columns], schema=schema)


def explain(
    evaluator: Evaluator,
    constraints: Constraints,
    subset: Iterable[int],
    *,
    units: Iterable[int] | None = None,
    max_evaluations: int | None = None,
) -> Relevance:
    """Score each unit alone, beside ``subset``, and in place of each chosen unit.

    Parameters
    ----------
    evaluator : Evaluator
        It must not race, since every loss is needed.
    units : iterable of int, optional
        The unchosen units to examine, most interesting first. By default, all.
    max_evaluations : int, optional
        The most subsets to score for unchosen units: by default 2,000 when refitting, and 50,000
        with an engine. If that is too few, up to half go to scoring units alone, and the rest to
        the best of them. Each chosen unit costs two more.
    """
    chosen = tuple(sorted(set(map(int, subset))))
    wanted = range(len(constraints.units)) if units is None else dict.fromkeys(map(int, units))
    others = np.array([unit for unit in wanted if unit not in chosen], dtype=np.intp)
    if max_evaluations is None:
        max_evaluations = 2_000 if evaluator.engine == "refit" else 50_000
    n_alone, n_in_company = _share_budget(max_evaluations, len(others), len(chosen))
    study = _Study(evaluator, constraints, chosen)
    unchosen = study.examine_unchosen(others[:n_alone], n_in_company)
    return Relevance(
        float(study.whole.mean()),
        float(study.empty.mean()),
        (*study.examine_chosen(unchosen), *unchosen),
        len(constraints.units) - len(chosen) - len(unchosen),
    )


def _share_budget(budget: int, n_others: int, n_chosen: int) -> tuple[int, int]:
    """How many units to score alone, and how many of those beside and in place of the chosen."""
    if budget < 0:
        raise InputError(f"max_evaluations is {budget}. Use a whole number of zero or more.")
    n_alone = min(n_others, budget if n_chosen == 0 else budget // 2)
    return n_alone, min(n_alone, (budget - n_alone) // (n_chosen + 1))


class _Study:
    """The fold losses that every verdict is measured against."""

    def __init__(self, evaluator: Evaluator, constraints: Constraints, chosen: Subset) -> None:
        self.evaluator = evaluator
        self.constraints = constraints
        self.chosen = chosen
        self.names = np.array([constraints.name(unit) for unit in chosen], dtype=object)
        self.empty, self.whole = evaluator.evaluate(Subsets([(), chosen]))
        if not np.isfinite(self.whole).all():
            cause = evaluator.failures[-1] if evaluator.failures else None
            raise InputError(f"The chosen columns cannot be scored, so not explained: {cause}")
        self.without = self._score(Removals(chosen, np.array(chosen, dtype=np.intp)))
        self.is_needed = self._beats(self.whole, self.without)

    def examine_chosen(self, unchosen: Sequence[ColumnRelevance]) -> list[ColumnRelevance]:
        alone = self._score(Additions((), np.array(self.chosen, dtype=np.intp)))
        order = np.argsort(-self.without.mean(axis=1), kind="stable")
        return [self._judge_chosen(at, alone[at], unchosen) for at in order]

    def examine_unchosen(self, units: Ints, n_in_company: int) -> list[ColumnRelevance]:
        alone = self._score(Additions((), units))
        order = np.argsort(alone.mean(axis=1), kind="stable")
        units, alone = units[order], alone[order]
        best = units[:n_in_company]
        added = self._score(Additions(self.chosen, best)) if self.chosen else alone[: len(best)]
        swapped = np.empty((len(best), *self.without.shape))
        for at in range(len(self.chosen)):
            swapped[:, at] = self._score(Additions(self.chosen[:at] + self.chosen[at + 1 :], best))
        return [
            *map(self._judge_in_company, best, alone, added, swapped),
            *map(self._judge_alone, units[len(best) :], alone[len(best) :]),
        ]

    def _score(self, batch: Batch) -> Floats:
        return self.evaluator.evaluate(batch) if len(batch) else np.empty((0, len(self.whole)))

    def _judge_chosen(
        self, at: int, alone: Floats, unchosen: Sequence[ColumnRelevance]
    ) -> ColumnRelevance:
        name, without = self.names[at], _mean(self.without[at])
        verdict: Verdict = "needed" if self.is_needed[at] else "dispensable"
        return ColumnRelevance(
            name,
            chosen=True,
            verdict="failed" if without is None else verdict,
            loss_alone=_mean(alone),
            loss_without=without,
            interchangeable_with=tuple(c.name for c in unchosen if name in c.interchangeable_with),
        )

    def _judge_alone(self, unit: int, alone: Floats) -> ColumnRelevance:
        loss = _mean(alone)
        verdict: Verdict = (
            "relevant-alone" if self._beats(alone, self.empty) else "irrelevant-alone"
        )
        name = self.constraints.name(int(unit))
        return ColumnRelevance(name, False, "failed" if loss is None else verdict, loss)

    def _judge_in_company(
        self, unit: int, alone: Floats, added: Floats, swapped: Floats
    ) -> ColumnRelevance:
        """``swapped`` has the losses with ``unit`` in place of each chosen unit in turn."""
        solo = self._judge_alone(unit, alone)
        replaces = tuple(self.names[self._stands_in(swapped)])
        verdict = solo.verdict
        explained_by: tuple[str, ...] = ()
        if self._beats(added, self.whole):
            verdict = "would-help"
        elif replaces:
            verdict, explained_by = "stand-in", replaces
        elif verdict == "relevant-alone" and _mean(added) is not None:
            verdict, explained_by = "explained-away", self._overlapping(swapped)
        return ColumnRelevance(
            solo.name,
            chosen=False,
            verdict=verdict,
            loss_alone=solo.loss_alone,
            loss_with=_mean(added),
            explained_by=explained_by,
            interchangeable_with=replaces,
        )

    def _stands_in(self, swapped: Floats) -> Bools:
        """A twin gives the very same losses. Any other must repair a clear harm, nearly in full."""
        is_twin = self._matches_whole(swapped) & ~self._matches_whole(self.without)
        harm = (self.without - self.whole).mean(axis=1)
        is_repaired = (swapped - self.whole).mean(axis=1) <= (1 - _RECOVERED) * harm
        is_as_good = is_repaired & ~self._beats(self.whole, swapped)
        return is_twin | (self.is_needed & is_as_good)

    def _matches_whole(self, losses: Floats) -> Bools:
        return np.isclose(losses, self.whole, rtol=_ROUNDING, atol=self._rounding).all(axis=-1)

    def _overlapping(self, swapped: Floats) -> tuple[str, ...]:
        """The chosen units whose absence makes this one useful, the most useful first."""
        with np.errstate(invalid="ignore"):
            gains = np.nan_to_num((self.without - swapped).mean(axis=1), posinf=0)
        order = np.argsort(-gains, kind="stable")
        clear = order[self._beats(swapped, self.without)[order]]
        # Where no one absence matters, the chosen ones explain it only together.
        return tuple(self.names[clear] if clear.size else self.names[order])

    @property
    def _rounding(self) -> float:
        return _ROUNDING * abs(_mean(self.empty) or 0.0)

    def _beats(self, losses: Floats, others: Floats) -> Bools:
        """Whether ``losses`` are lower by more than the noise between folds, on the last axis."""
        with np.errstate(invalid="ignore"):
            gaps = others - losses
            least = _NEGLIGIBLE * np.abs(losses.mean(axis=-1)) + self._rounding
            return np.isfinite(gaps).all(axis=-1) & (
                gaps.mean(axis=-1) > np.fmax(least, _noise(gaps))
            )


def _noise(gaps: Floats) -> Floats | float:
    """A one-sided paired t margin.

    It is not widened for the overlap of training sets: cross-validation already handicaps a
    useless column, and a wider margin calls many useful ones irrelevant.
    """
    n_folds = gaps.shape[-1]
    if n_folds < 2:
        return 0.0
    spread = gaps.std(axis=-1, ddof=1) / np.sqrt(n_folds)
    return stdtrit(n_folds - 1, _CONFIDENCE) * spread


def _mean(losses: Floats) -> float | None:
    return float(losses.mean()) if np.isfinite(losses).all() else None
