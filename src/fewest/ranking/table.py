"""The table of scores, p-values and false discovery rates for a whole dataset."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewest.core.arrays import Ints, dense
from fewest.core.columns import ColumnFinder, Columns
from fewest.core.errors import InputError, Notice, listing
from fewest.core.notebook import HtmlTable, as_html
from fewest.data import Dataset
from fewest.ranking.adjusted import adjusted_for, is_adjustable
from fewest.ranking.rankers import rank_columns
from fewest.ranking.sample import Sample
from fewest.ranking.significance import Significance

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class RankedColumn:
    """One line of a ``RankTable``."""

    name: str
    score: float
    p_value: float
    """The false positive rate of a cut just below this column."""
    adjusted_p_value: float
    """Under ``"bh"`` and ``"by"``, the lowest false discovery rate at which it is chosen."""
    chosen: bool


@dataclass(frozen=True)
class RankTable:
    """Every column, best first, as plain data."""

    ranker: str
    correction: str
    level: float
    n_probes: int
    """How many probes gave the p-values; 0 if the statistic's own distribution did."""
    columns: tuple[RankedColumn, ...]
    notices: tuple[Notice, ...] = ()
    adjusted_for: tuple[str, ...] = ()
    """The covariates, which are not among ``columns``."""

    @property
    def chosen(self) -> list[str]:
        return [column.name for column in self.columns if column.chosen]

    def to_frame(self) -> "pl.DataFrame":
        """A polars frame with one row for each column."""
        import polars as pl

        return pl.DataFrame([vars(column) for column in self.columns])

    def _repr_html_(self) -> str:
        headline = (
            f"{len(self.chosen):,} of {len(self.columns):,} columns stand out from chance by "
            f"{self.ranker}, at the level {self.level:g} ({self.correction})"
            + (f", beyond {listing(self.adjusted_for)}." if self.adjusted_for else ".")
        )
        rows = [
            (
                column.name,
                column.score,
                column.p_value,
                column.adjusted_p_value,
                "yes" * column.chosen,
            )
            for column in self.columns
        ]
        header = ("Column", "Score", "p", "Adjusted p", "Chosen")
        return as_html(headline, HtmlTable(rows, header), notices=self.notices)


def rank_table(
    dataset: Dataset,
    ranker: str = "f",
    *,
    n_probes: int | None = None,
    correction: str = "bh",
    level: float = 0.05,
    seed: int = 0,
    adjust: Columns | None = None,
) -> RankTable:
    """Rank the columns of a dataset, and say which stand out from chance.

    Parameters
    ----------
    dataset : Dataset
        Its weights count, and its groups are shuffled whole.
    ranker : str
        The name of one of ``RankingSelector``'s rankers.
    n_probes : int or True, optional
        Take the p-values from at least this many probes; True draws enough for ``level``. By
        default probes are drawn only where the statistic has no formula that holds: for groups,
        and for columns and a target that are skewed or have rare values.
    correction : {"bh", "by", "holm", "bonferroni", "none"}
        How to allow for the number of columns.
    level : float
        A column is chosen if its adjusted p-value is no higher.
    seed : int
        For the probes, and for the rankers that draw random numbers.
    adjust : names, positions or patterns, optional
        Covariates, such as age or batch. The other columns are ranked by what they add to a linear
        model of these. It serves ``"f"`` and ``"correlation"``.

    Notes
    -----
    With ``adjust``, probes shuffle what the covariates leave of the target (Freedman and Lane). A
    number gets a straight line, so for a curved effect add its square, or its bands as a category.
    For survival times and counts it is a score test at the covariates' fit, with a sandwich
    variance.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> from fewest.tables import build_study, read_table
    >>> study = build_study(read_table(X), target=2 * X[:, 2] + X[:, 0])
    >>> rank_table(study.dataset).chosen
    ['x2', 'x0']
    """
    significance = Significance(correction, level, n_probes)
    covariates = ColumnFinder(dataset.names).find(adjust)
    sample, notices = _sample(dataset, covariates, ranker)
    ranking = rank_columns(ranker, sample, seed=seed)
    evidence = significance.evidence(ranker, sample, ranking, seed)
    adjusted, order = significance.adjust(evidence.p_values), ranking.order
    figures = (ranking.scores, evidence.p_values, adjusted, significance.passes(adjusted))
    ranked = np.delete(np.arange(len(dataset.names)), covariates)
    names = [dataset.names[column] for column in ranked[order].tolist()]
    columns = tuple(map(RankedColumn, names, *(figure[order].tolist() for figure in figures)))
    notices, known = notices + evidence.notices, tuple(dataset.names[at] for at in covariates)
    return RankTable(ranker, correction, level, evidence.n_probes, columns, notices, known)


def _sample(dataset: Dataset, covariates: Ints, ranker: str) -> tuple[Sample, tuple[Notice, ...]]:
    """Rows that lack a covariate are left out: filling it in would leave them unadjusted."""
    sample = Sample.of(dataset)
    if not covariates.size:
        return sample, ()
    if ranker not in ("f", "correlation"):
        raise InputError(
            f"The ranker {ranker!r} cannot adjust for covariates. Use 'f' or 'correlation'."
        )
    if len(covariates) == sample.n_columns:
        raise InputError("Every column is a covariate, so none is left to rank. Adjust for fewer.")
    is_missing = np.isnan(dense(sample.X[:, covariates]))
    complete = np.flatnonzero(~is_missing.any(axis=1))
    lacking = listing(dataset.names[at] for at in covariates[is_missing.any(axis=0)])
    if not dataset.weights[complete].any():
        raise InputError(f"Every row lacks one of the covariates {lacking}. Adjust for fewer.")
    adjusted = adjusted_for(sample.take_rows(complete) if is_missing.any() else sample, covariates)
    if not is_adjustable(adjusted):
        raise InputError(
            "The covariates explain the whole target, or use up all rows, so no column can add "
            "anything. Adjust for fewer columns, or for categories with fewer levels."
        )
    message = (
        f"{sample.n_rows - len(complete):,} of {sample.n_rows:,} rows have no value for {lacking}, "
        "so they cannot be adjusted and were left out."
    )
    return adjusted, (Notice("rows-without-covariate", message),) if is_missing.any() else ()
