"""What a finished search has to say: its tables, its notices and its guarantee."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewest.core.errors import InputError, Notice, listing
from fewest.core.metrics import Metric
from fewest.core.problem import Problem
from fewest.core.rows import Rows
from fewest.core.space import Menu
from fewest.evaluation.archive import Archive, Record
from fewest.evaluation.sizes import lowest_loss, standard_error

if TYPE_CHECKING:
    import polars as pl

    from fewest.theory import SearchGuarantee

OVERFITS = Notice(
    "search-overfits",
    "With as many columns as rows, some noise column always improves the search's score, so the "
    "size chosen may be too large. Set max_features, or choose the size with fewest.select.",
)


@dataclass(frozen=True)
class Findings:
    """Records in the user's terms. The frames are built only when they are asked for."""

    menu: Menu
    as_score: Callable[[Any], Any]
    chosen: Record
    by_size: Sequence[Record]
    frontier: Sequence[Record]

    def frame(self, records: Sequence[Record]) -> "pl.DataFrame":
        import polars as pl

        menu = self.menu
        schema = {
            "size": pl.Int64,
            "features": pl.List(pl.String),
            "cost": pl.Float64,
            "selection_score": pl.Float64,
            "standard_error": pl.Float64,
            "fold_scores": pl.List(pl.Float64),
            "chosen": pl.Boolean,
        }
        rows = [
            (
                len(record.subset),
                [menu.name(unit) for unit in record.subset],
                menu.space.cost(record.subset),
                float(self.as_score(record.loss)),
                standard_error(record) if len(record.fold_losses) > 1 else None,
                self.as_score(record.fold_losses).tolist(),
                record.subset == self.chosen.subset,
            )
            for record in records
        ]
        return pl.DataFrame(rows, schema=schema, orient="row")  # type: ignore[arg-type]


def choose(archive: Archive, rule: Callable[[Mapping[int, Record]], Record]) -> Record:
    """The answer among the sizes wanted; for a search that was cut short, the best so far."""
    space, records = archive.space, archive.best_by_size()
    if archive.cut_short and max(records, default=0) <= len(space.kept) < space.max_size:
        raise InputError(
            "The search reached its limit before any subset that the constraints allow. "
            "Raise the limit, or use a search that starts small, such as 'forward'."
        )
    if wanted := {size: record for size, record in records.items() if size >= space.min_size}:
        return rule(wanted)
    if archive.cut_short:
        return lowest_loss(records)
    raise archive.first_failure or InputError(
        f"The search scored no subset of {space.min_size} or more columns that the constraints "
        "allow. Use another search, or n_features='auto'."
    )


def search_notices(
    archive: Archive, twins: dict[str, list[str]], text: list[str]
) -> Iterator[Notice]:
    """Failures, limits and twins. ``text`` names the columns that are not numbers."""
    if archive.n_failed:
        cause = " ".join(f"{type(archive.first_failure).__name__}: {archive.first_failure}".split())
        hint = f" These columns are not numbers, and may need encoding: {listing(text)}." * bool(
            text
        )
        yield Notice(
            "candidates-failed",
            f"{archive.n_failed:,} of {archive.n_evaluations:,} subsets could not be scored and "
            f"were passed over. The first cause: {cause[:200].rstrip('.')}.{hint}",
        )
    if archive.cut_short:
        yield Notice(
            "cut-short",
            f"The search reached its limit after {archive.n_evaluations:,} subsets, so this is "
            "the best so far. Raise the limit to let it finish.",
        )
    for name, copies in twins.items():
        message = f"{name!r} has the same values as {listing(copies)}; any one of them would do."
        yield Notice("duplicate-columns", message, (name, *copies))


def hold_out_guarantee(
    problem: Problem, rows: Rows, chosen: Record, log_reachable: float, n_visited: int
) -> "SearchGuarantee | None":
    """A bound on the true error, where independent rows were held out once under 0-1 loss."""
    folds, metric = problem.folds, problem.metric
    if len(folds) > 1 or not isinstance(metric, Metric) or metric.name not in ("accuracy", "error"):
        return None
    test = folds.tests[0]
    is_independent = len(np.setdiff1d(test, folds.train(0))) == len(test)
    if not is_independent or any(x is not None for x in (rows.groups, rows.time, rows.weights)):
        return None
    from fewest.theory import search_guarantee

    chance = 1 - np.bincount(problem.target).max() / len(problem.target)
    errors = round(chosen.loss * len(test))
    return search_guarantee(errors, len(test), log_reachable, max(n_visited, 1), chance=chance)
