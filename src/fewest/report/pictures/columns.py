"""Pictures with one row for each column."""

import numpy as np
from matplotlib.axes import Axes

from fewest.core.errors import InputError
from fewest.ranking.table import RankTable
from fewest.record import Record
from fewest.report.facts import Run, record_of, wrong_result
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    OPTIMISTIC,
    add_legend,
    canvas,
    draw_bars,
    label_rows,
    metric_axis,
    percentages,
    plain_numbers,
)
from fewest.report.pictures.search import SEARCH_SCORE

MOST_ROWS = 25


def plot_frequencies(result: Run | Record, ax: Axes | None = None, *, top: int = MOST_ROWS) -> Axes:
    """The share of outer folds that chose each of the ``top`` columns chosen most often."""
    record = record_of(result)
    shares, final = record.evidence.frequencies if record.evidence else {}, set(record.features)
    if not shares:
        raise InputError("No outer folds chose columns in this run. Use assess='nested'.")
    names = sorted(shares, key=lambda name: -shares[name])[: _checked(top)]
    ax = canvas(ax, rows=len(names))
    kinds = [
        (HONEST, "In the final model") if name in final else (NEUTRAL, "Not in it")
        for name in names
    ]
    draw_bars(ax, [shares[name] for name in names], kinds)
    label_rows(ax, names)
    percentages(ax.xaxis)
    ax.set(xlim=(0, 1), xlabel="Share of outer folds that chose the column")
    return ax


def plot_contributions(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The search score without each of the leading columns or bundles, the others being kept."""
    record = record_of(result)
    scores = [(each.name, each.score_without) for each in record.search.contributions]
    known = [(name, score) for name, score in scores if score is not None]
    if not known:
        raise InputError("This run chose no columns, or was cut short before it scored them.")
    names, without = zip(*known, strict=True)
    ax, rows, whole = canvas(ax, rows=len(names)), range(len(names)), record.selection_score
    ax.axvline(whole, color=NEUTRAL, linestyle="--", linewidth=1, label="All chosen columns")
    ax.hlines(rows, whole, without, color=OPTIMISTIC, linewidth=2)
    ax.plot(without, rows, "o", color=OPTIMISTIC, label="Without this one")
    label_rows(ax, names)
    metric_axis(ax.xaxis, record.metric, SEARCH_SCORE)
    add_legend(ax)
    return ax


def plot_ranking(result: RankTable, ax: Axes | None = None, *, top: int = MOST_ROWS) -> Axes:
    """The scores of the ``top`` columns of a ranking, and which of them stand out from chance.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from fewest.ranking import rank_table
    >>> from fewest.tables import build_study, read_table
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> table = rank_table(build_study(read_table(X), target=3 * X[:, 2] + X[:, 0]).dataset)
    >>> plot_ranking(table, ax=Figure().add_subplot()).get_yticklabels()[0].get_text()
    'x2'
    """
    if not isinstance(result, RankTable):
        raise wrong_result(result, "ranking.rank_table")
    columns = result.columns[: _checked(top)]
    ax, scores = canvas(ax, rows=len(columns)), np.array([each.score for each in columns])
    # A column that predicts perfectly can score infinity.
    edge = 1.1 * np.abs(scores[np.isfinite(scores)]).max(initial=0) or 1
    passes = f"Stands out at {result.level:g}"
    kinds = [(HONEST, passes) if each.chosen else (NEUTRAL, "Could be chance") for each in columns]
    draw_bars(ax, np.nan_to_num(scores, posinf=edge, neginf=0).tolist(), kinds)
    for row in np.flatnonzero(np.isposinf(scores)).tolist():
        ax.text(edge, row, " ∞", va="center")
    label_rows(ax, [each.name for each in columns])
    plain_numbers(ax.xaxis)
    shown = f"first {len(columns):,} of {len(result.columns):,}"
    ax.set_xlabel(
        f"Score by the ranker {result.ranker!r}" + f" ({shown})" * (top < len(result.columns))
    )
    return ax


def _checked(top: int) -> int:
    if top < 1:
        raise InputError(f"top is {top}. Show at least one column.")
    return top
