"""What a finished search has to say: its answer, its tables and its notices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from fewest.core.constraints import Constraints
from fewest.core.errors import InputError, Notice, cause_of, listing
from fewest.selectors.sizes import SizeRule
from fewest.wrapper.archive import Archive, ScoredSubset
from fewest.wrapper.sizes import lowest_loss, standard_error

if TYPE_CHECKING:
    import polars as pl

OVERFITS = Notice(
    "search-overfits",
    "With as many columns as rows, some noise column always improves the search's score, so the "
    "size chosen may be too large. Set max_features, or choose the size with fewest.select.",
)


@dataclass(frozen=True)
class Findings:
    """Scored subsets in the user's terms. The frames are built only when they are asked for."""

    constraints: Constraints
    offset: float
    """A score is this less the loss."""
    chosen: ScoredSubset
    by_size: Sequence[ScoredSubset]
    frontier: Sequence[ScoredSubset]

    @classmethod
    def of(
        cls, constraints: Constraints, offset: float, archive: Archive, chosen: ScoredSubset
    ) -> Self:
        return cls(
            constraints, offset, chosen, list(archive.best_by_size().values()), archive.frontier()
        )

    def frame(self, records: Sequence[ScoredSubset]) -> "pl.DataFrame":
        import polars as pl

        constraints = self.constraints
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
                [constraints.name(unit) for unit in record.subset],
                constraints.space.cost(record.subset),
                float(self.offset - record.loss),
                standard_error(record) if len(record.fold_losses) > 1 else None,
                (self.offset - record.fold_losses).tolist(),
                record.subset == self.chosen.subset,
            )
            for record in records
        ]
        return pl.DataFrame(rows, schema=schema, orient="row")  # type: ignore[arg-type]


def choose(archive: Archive, rule: SizeRule) -> ScoredSubset:
    """The answer among the sizes wanted; for a search that was cut short, the best so far."""
    space, records = archive.space, archive.best_by_size()
    if archive.cut_short and max(records, default=0) <= len(space.kept) < space.max_size:
        raise InputError(
            "The search reached its limit before any subset that the constraints allow. "
            "Raise the limit, or use a search that starts small, such as 'forward'."
        )
    wanted = {size: record for size, record in records.items() if size >= space.min_size}
    if wanted and archive.n_failed < max(archive.n_evaluations, 1):
        return rule(wanted)
    if archive.cut_short:
        return lowest_loss(records)
    if archive.dead_end is not None:
        raise InputError(
            f"The search cannot go on, since every subset of size {archive.dead_end} that it tried "
            f"failed. {first_cause(archive.first_failure)} Start it from columns that work with "
            "keep, leave out those that fail with drop, or use another search, such as 'backward'."
        ) from archive.first_failure
    raise archive.first_failure or InputError(
        f"The search scored no subset of {space.min_size} or more columns that the constraints "
        "allow. Use another search, or n_features='auto'."
    )


def search_notices(archive: Archive, text: list[str]) -> Iterator[Notice]:
    """Failures and limits. ``text`` names the columns that are not numbers."""
    if archive.n_failed:
        hint = f" These columns are not numbers, and may need encoding: {listing(text)}."
        yield Notice(
            "candidates-failed",
            f"{archive.n_failed:,} of {archive.n_evaluations:,} subsets could not be scored and "
            f"were passed over. {first_cause(archive.first_failure)}{hint if text else ''}",
        )
    if archive.cut_short:
        yield Notice(
            "cut-short",
            f"A limit or an interruption ended the search after {archive.n_evaluations:,} subsets, "
            "so this is the best so far. Give it longer to let it finish.",
        )


def first_cause(failure: Exception | None) -> str:
    """A sentence that quotes a failure on one short line."""
    return f"The first cause: {cause_of(failure)[:200].rstrip('.')}."


def twin_notices(twins: Mapping[str, list[str]]) -> Iterator[Notice]:
    for name, copies in twins.items():
        message = f"{name!r} has the same values as {listing(copies)}; any one of them would do."
        yield Notice("duplicate-columns", message, (name, *copies))
