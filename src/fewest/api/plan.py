"""Before any data is gathered: how many rows are needed, and what search they can afford."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log
from typing import TYPE_CHECKING

from scipy.optimize import brentq

from fewest.core.errors import InputError
from fewest.core.notebook import HtmlTable, as_html
from fewest.search import STRATEGIES, Space, get_strategy
from fewest.search.counting import log_legal_subsets
from fewest.stats import clopper_pearson
from fewest.theory import Bound, rows_for_relative_error, rows_needed
from fewest.theory.bounds import bound_at_complexity, rows_at_complexity
from fewest.theory.checks import check_count, check_share
from fewest.theory.margins import fewest_rows

if TYPE_CHECKING:
    import polars as pl

RANKING = "ranking"
"""Not a strategy: an order built on training rows, of which validation rows pick only a prefix."""


@dataclass(frozen=True)
class Goal:
    """The error rate that is expected, and how closely and surely it should be known."""

    error: float
    margin: float
    confidence: float
    chance: float

    def bound(self, n_rows: int, complexity: float) -> Bound:
        errors, risk = round(self.error * n_rows), 1 - self.confidence
        return bound_at_complexity(errors, n_rows, complexity, "exact", risk, self.chance)

    def rows(self, complexity: float) -> int:
        return rows_at_complexity(self.margin, self.error, complexity, "exact", 1 - self.confidence)


@dataclass(frozen=True)
class RowsForTest:
    """How many untouched rows one fixed model needs, for each kind of statement."""

    interval: int
    """For the exact interval to lie within the margin on both sides."""
    upper_bound: int
    """For the exact upper bound alone to lie within it."""
    any_loss: int
    """For both sides, whatever the error and for any loss from 0 to 1 (Hoeffding)."""
    relative: int | None
    """For a standard error of a tenth of the error. None where the error is 0 or 1."""


@dataclass(frozen=True)
class Allowance:
    """What a number of validation rows can afford within the margin."""

    rows: int
    one_model: Bound
    complexity: float | None
    """The log of the most candidates. None where even one model misses the margin."""
    max_features: int | None
    """The highest size cap that any search can afford, where there are columns to search."""


@dataclass(frozen=True)
class SearchCost:
    """What one strategy costs in computing (``fits``) and in rows (``complexity``)."""

    search: str
    fits: int | None
    """About how many; None where that is beyond counting."""
    complexity: float
    """The log of the number of candidates that it could return."""
    rows_needed: int
    guarantee: Bound | None
    """On the validation rows that were given, should the winner show the expected error."""
    refusal: str | None
    """Why the search would not be started."""


@dataclass(frozen=True, repr=False)
class Plan:
    """What `plan` returns. It prints as tables, in a terminal or a notebook."""

    goal: Goal
    test_rows: RowsForTest
    allowance: Allowance | None
    searches: tuple[SearchCost, ...]

    def to_frame(self) -> "pl.DataFrame":
        """One row for each search that was priced."""
        import polars as pl

        rows = [
            (
                each.search,
                None if each.fits is None else float(each.fits),
                each.complexity,
                each.rows_needed,
                each.guarantee.value if each.guarantee else None,
            )
            for each in self.searches
        ]
        schema = {"search": pl.String, "fits": pl.Float64, "complexity": pl.Float64}
        schema |= {"rows_needed": pl.Int64, "error_at_most": pl.Float64}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def __repr__(self) -> str:
        return "\n\n".join("\n".join([text, *_aligned(rows)]) for text, rows in _parts(self))

    def _repr_html_(self) -> str:
        return "".join(as_html(text, HtmlTable(rows[1:], *rows[:1])) for text, rows in _parts(self))


def plan(
    *,
    error: float = 0.1,
    margin: float = 0.05,
    confidence: float = 0.95,
    chance: float = 0.5,
    rows: int | None = None,
    columns: int | None = None,
    max_features: int | None = None,
    search: str | Sequence[str] | None = None,
    settings: int = 1,
    folds: int = 1,
) -> Plan:
    """Size a test set, and price a feature search in fits and in validation rows.

    Parameters
    ----------
    error : float, default=0.1
        The error rate that you expect to observe.
    margin : float, default=0.05
        How far from it the true error may be.
    confidence : float, default=0.95
    chance : float, default=0.5
        The error of guessing. A bound at or above it is vacuous.
    rows : int, optional
        The validation rows that you have.
    columns, max_features : int, optional
        The columns to search, and the most that may be chosen.
    search : str or list of str, optional
        The strategies to price; by default all, and ``"ranking"``.
    settings : int, default=1
        How many models and settings are tried with each subset.
    folds : int, default=1
        Fits for each candidate. The guarantees hold for a single hold-out split only.

    Examples
    --------
    >>> answer = plan(rows=2000, columns=100, max_features=5, search="forward")
    >>> answer.searches[0].fits, round(answer.searches[0].complexity, 2)
    (490, 18.19)
    >>> answer.to_frame()["search"].to_list()
    ['forward']
    """
    for name, share in {"margin": margin, "confidence": confidence, "chance": chance}.items():
        check_share(name, share)
    check_share("error", error, closed=True)
    counts = {"rows": rows, "columns": columns, "max_features": max_features}
    for name, count in (counts | {"settings": settings, "folds": folds}).items():
        if count is not None:
            check_count(name, count)
    if columns is None and (max_features is not None or search):
        raise InputError("A search is priced from its columns. Give the number of columns too.")
    goal = Goal(error, margin, confidence, chance)
    allowance = None if rows is None else _allowance(goal, rows, columns, settings)
    if columns is None:
        return Plan(goal, _test_rows(goal), allowance, ())
    names = [search] if isinstance(search, str) else search or [RANKING, *STRATEGIES]
    space = Space(columns, min(max_features or columns, columns))
    return Plan(
        goal, _test_rows(goal), allowance, tuple(_costs(goal, names, space, rows, settings, folds))
    )


def _test_rows(goal: Goal) -> RowsForTest:
    def longer_side(n_rows: int) -> float:
        low, high = clopper_pearson(goal.error * n_rows, n_rows, confidence=goal.confidence)
        return max(goal.error - low, high - goal.error)

    return RowsForTest(
        interval=fewest_rows(longer_side, goal.margin),
        upper_bound=goal.rows(0),
        any_loss=rows_needed(goal.margin, method="two_sided", risk=1 - goal.confidence),
        relative=rows_for_relative_error(goal.error) if 0 < goal.error < 1 else None,
    )


def _allowance(goal: Goal, n_rows: int, columns: int | None, settings: int) -> Allowance:
    def overshoot(complexity: float) -> float:
        return goal.bound(n_rows, complexity).margin - goal.margin

    one_model = goal.bound(n_rows, 0)
    if overshoot(0) > 0:
        return Allowance(n_rows, one_model, None, None if columns is None else 0)
    beyond_any = 100.0 * n_rows
    if overshoot(beyond_any) <= 0:
        raise InputError("The error and the margin add up to 1 or more. Ask for a smaller margin.")
    most = float(brentq(overshoot, 0, beyond_any))
    size = None if columns is None else _highest_cap(columns, most - log(settings))
    return Allowance(n_rows, one_model, most, size)


def _highest_cap(columns: int, complexity: float) -> int:
    caps = range(1, columns + 1)
    return bisect_right(caps, complexity, key=lambda cap: log_legal_subsets(Space(columns, cap)))


def _costs(
    goal: Goal, names: Sequence[str], space: Space, n_rows: int | None, settings: int, folds: int
) -> Iterator[SearchCost]:
    for name in names:
        n_subsets, log_subsets, refusal = _extent(name, space)
        complexity = log_subsets + log(settings)
        yield SearchCost(
            search=name,
            fits=None if n_subsets is None else int(n_subsets) * settings * folds,
            complexity=complexity,
            rows_needed=goal.rows(complexity),
            guarantee=None if n_rows is None else goal.bound(n_rows, complexity),
            refusal=refusal,
        )


def _extent(name: str, space: Space) -> tuple[int | None, float, str | None]:
    """The subsets scored, the log of those within reach, and any reason not to start."""
    if name == RANKING:
        # The empty prefix is a candidate too, though it needs no fit.
        return space.max_size, log(space.max_size + 1), None
    strategy, refusal = get_strategy(name), None
    try:
        strategy.check(space)
    except InputError as error:
        refusal = str(error)
    return strategy.n_evaluations(space), strategy.log_reachable(space), refusal


Cells = list[list[str]]
"""A table, with its headings first. Every column but the first holds figures."""

_NOTES = (
    "Complexity is the log of the candidates within reach, however few are visited.\n"
    "A ranking is built on training rows, so validation rows choose only its length.\n"
    "Guarantees cover the winner on one hold-out split, not a cross-validated score."
)


def _parts(plan: Plan) -> Iterator[tuple[str, Cells]]:
    """Each table under its title, and each paragraph with no rows."""
    goal = plan.goal
    title = (
        f"Test rows to know an error near {goal.error:g} within {goal.margin:g}, "
        f"with {100 * goal.confidence:g}% confidence"
    )
    yield title, _statements(plan)
    if plan.allowance:
        yield _affordable(plan.allowance), []
    if plan.searches:
        yield "The cost of each search", _search_rows(plan)
        yield _NOTES, []
    else:
        yield "Add --columns, and --rows if you know them, to price a feature search.", []


def _statements(plan: Plan) -> Cells:
    needed = {
        "Exact interval, both sides": plan.test_rows.interval,
        "Exact upper bound only": plan.test_rows.upper_bound,
        "Both sides, for any error or loss from 0 to 1": plan.test_rows.any_loss,
        "Or: a standard error of a tenth of the error": plan.test_rows.relative,
    }
    rows = ([name, f"{count:,}"] for name, count in needed.items() if count is not None)
    return [["Statement", "Rows"], *rows]


def _affordable(allowance: Allowance) -> str:
    rows, size = f"{allowance.rows:,} validation rows", allowance.max_features
    if allowance.complexity is None:
        return f"{rows} miss that margin even for one model: {allowance.one_model}."
    digits = allowance.complexity / log(10)
    count = f"{int(exp(allowance.complexity)):,}" if digits < 9 else f"10^{int(digits)}"
    sentence = f"{rows} afford a complexity of {allowance.complexity:.1f} (candidates: {count})"
    if size is None:
        return f"{sentence}."
    return f"{sentence}:\n" + (
        f"any search with --max-features {size}." if size else "too few to search these columns."
    )


def _search_rows(plan: Plan) -> Cells:
    guarantee = ["True error at most"] if plan.allowance else []
    rows = [["Search", "Fits", "Complexity", "Rows needed", *guarantee]]
    for cost in plan.searches:
        rows.append([cost.search, _fits(cost), f"{cost.complexity:.1f}", f"{cost.rows_needed:,}"])
        if bound := cost.guarantee:
            rows[-1].append(f"{'(vacuous) ' if bound.vacuous else ''}{bound.value:.3f}")
    return rows


def _fits(cost: SearchCost) -> str:
    if cost.fits is None:
        return "too many" if cost.refusal else "unknown"
    count = f"{cost.fits:,}" if cost.fits < 10**12 else f"{cost.fits:.1e}"
    return f"(too many) {count}" if cost.refusal else count


def _aligned(rows: Cells) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        yield "  ".join(["", name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
