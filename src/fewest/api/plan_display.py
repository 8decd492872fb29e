"""A plan in words and tables: as text for a terminal, and as HTML for a notebook."""

from collections.abc import Iterator, Sequence
from html import escape
from math import exp, log
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewest.api.plan import Allowance, Plan, SearchCost

Rows = list[list[str]]
"""A table, with its headings first. Every column but the first holds figures."""

_NOTES = (
    "Complexity is the log of the candidates within reach, however few are visited.\n"
    "A ranking is built on training rows, so validation rows choose only its length.\n"
    "Guarantees cover the winner on one hold-out split, not a cross-validated score."
)


def as_text(plan: "Plan") -> str:
    return "\n\n".join("\n".join([text, *_aligned(rows)]) for text, rows in _parts(plan))


def as_html(plan: "Plan") -> str:
    return "\n".join(
        f"<p><b>{escape(text)}</b></p>{_html_table(rows)}" if rows else f"<p>{escape(text)}</p>"
        for text, rows in _parts(plan)
    )


def _parts(plan: "Plan") -> Iterator[tuple[str, Rows]]:
    """Each table under its title, and each paragraph with no rows."""
    goal = plan.goal
    title = (
        f"Test rows to know an error near {goal.error:g} within {goal.margin:g}, "
        f"with {100 * goal.confidence:g}% confidence"
    )
    yield title, _test_rows(plan)
    if plan.allowance:
        yield _affordable(plan.allowance), []
    if plan.searches:
        yield "The cost of each search", _search_rows(plan)
        yield _NOTES, []
    else:
        yield "Add --columns, and --rows if you know them, to price a feature search.", []


def _test_rows(plan: "Plan") -> Rows:
    needed = {
        "Exact interval, both sides": plan.test_rows.interval,
        "Exact upper bound only": plan.test_rows.upper_bound,
        "Both sides, for any error or loss from 0 to 1": plan.test_rows.any_loss,
        "Or: a standard error of a tenth of the error": plan.test_rows.relative,
    }
    rows = ([name, f"{count:,}"] for name, count in needed.items() if count is not None)
    return [["Statement", "Rows"], *rows]


def _affordable(allowance: "Allowance") -> str:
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


def _search_rows(plan: "Plan") -> Rows:
    guarantee = ["True error at most"] if plan.allowance else []
    rows = [["Search", "Fits", "Complexity", "Rows needed", *guarantee]]
    for cost in plan.searches:
        rows.append([cost.search, _fits(cost), f"{cost.complexity:.1f}", f"{cost.rows_needed:,}"])
        if bound := cost.guarantee:
            rows[-1].append(f"{'(vacuous) ' if bound.vacuous else ''}{bound.value:.3f}")
    return rows


def _fits(cost: "SearchCost") -> str:
    if cost.fits is None:
        return "too many" if cost.refusal else "unknown"
    count = f"{cost.fits:,}" if cost.fits < 10**12 else f"{cost.fits:.1e}"
    return f"(too many) {count}" if cost.refusal else count


def _aligned(rows: Rows) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        yield "  ".join(["", name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])


def _html_table(rows: Rows) -> str:
    body = "".join(_html_row("td", row) for row in rows[1:])
    return f"<table><thead>{_html_row('th', rows[0])}</thead><tbody>{body}</tbody></table>"


def _html_row(tag: str, row: Sequence[str]) -> str:
    cells = (
        f'<{tag} style="text-align:{"right" if index else "left"}">{escape(cell)}</{tag}>'
        for index, cell in enumerate(row)
    )
    return f"<tr>{''.join(cells)}</tr>"
