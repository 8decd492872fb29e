"""The stable core, and the marks of false discovery control, told as one story.

A column is marked if it stands out from chance and most folds choose it or a close neighbour. It is
in the core if nearly all do, and something besides the folds, which share most rows, speaks for it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewest.api.evidence import kept_columns
from fewest.api.setup import Selection
from fewest.assessment.procedure import FoldResult
from fewest.auto.substitutes import Examination
from fewest.ranking.marks import LEVEL, standing_out
from fewest.ranking.sample import Sample
from fewest.record import Marks, Record

_NEARLY_ALWAYS, _MOSTLY = 0.9, 0.5


def grouped(folds: Sequence[FoldResult | None], found: Examination) -> list[FoldResult | None]:
    """The folds, in which a column that closely follows a chosen one counts as that one."""
    stands_for: dict[int, list[int]] = {}
    for own, neighbours in found.groups:
        for column in neighbours.tolist():
            stands_for.setdefault(column, []).extend(own.tolist())

    def selected(fold: FoldResult) -> tuple[int, ...]:
        return tuple(
            sorted({own for at in fold.selected or () for own in stands_for.get(at, [at])})
        )

    return [fold and replace(fold, selected=selected(fold)) for fold in folds]


def with_core(record: Record, run: Selection, found: Examination) -> Record:
    record = replace(record, marks=_marks(record, run), substitutes=found.substitutes)
    evidence = record.evidence
    if evidence is None or not (shares := evidence.frequencies):
        return record if record.features or evidence is None else replace(record, core=())
    marks = record.marks
    supported = {*(marks.features if marks else ())}
    if run.portfolio.shape.can_curve or marks is None:  # The marks' test sees only lines.
        supported |= {*found.needed}
    against = evidence.against_kept or evidence.against_baseline
    is_real = against is not None and against.verdict == "better"
    free = [name for name in record.features if name not in record.kept and is_real]
    core = tuple(name for name in free if name in supported and shares[name] >= _NEARLY_ALWAYS)
    if marks is not None:
        marks = replace(
            marks, features=tuple(name for name in marks.features if shares[name] >= _MOSTLY)
        )
    return replace(record, core=core, marks=marks)


def _marks(record: Record, run: Selection) -> Marks | None:
    """No test here allows for rows that follow one another in time."""
    chosen, kept = record.predictor.columns, kept_columns(run)
    if run.data.rows.time is not None or np.isin(chosen, kept).all():
        return None
    marked = standing_out(Sample.of(run.data), chosen, kept, seed=run.config.seed)
    return Marks(tuple(run.data.names[at] for at in chosen[np.isin(chosen, marked)]), LEVEL)
