"""Results as HTML for a notebook, whose colours and font they take. All text stays text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from fewest.core.errors import Notice

_FRAME = "max-width:52em;line-height:1.45;border-left:3px solid #0f5fa8;padding-left:1em"
_TABLE = "border-collapse:collapse;margin:0 0 .6em;table-layout:auto;color:inherit"
_CELL = "text-align:left;vertical-align:top;padding:.25em .8em .25em 0;background:none"
_MOST_CHARACTERS = 600
_MOST_ROWS = 30


@dataclass(frozen=True)
class HtmlTable:
    """A table. Without a ``header``, the first cell of each row is its title."""

    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()


def as_html(headline: str, *parts: HtmlTable | str | None, notices: Iterable[Notice] = ()) -> str:
    """A headline, then tables and sentences, then the notices. Empty parts are left out."""
    notes = HtmlTable([("Note", notice.message) for notice in notices])
    body = "".join(_part(part) for part in (*parts, notes) if part)
    # The classes keep a notebook from typesetting a name such as $x$.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_FRAME};overflow-wrap:break-word">'
        f'<p style="margin:0 0 .4em;font-size:1.15em"><b>{_text(headline)}</b></p>{body}</div>'
    )


def _part(part: HtmlTable | str) -> str:
    if isinstance(part, str):
        return f'<p style="margin:0 0 .6em">{_text(part)}</p>'
    if not part.rows:
        return ""
    rows = [_row(part.header, len(part.header))] if part.header else []
    rows += [_row(cells, 0 if part.header else 1) for cells in part.rows[:_MOST_ROWS]]
    if (hidden := len(part.rows) - _MOST_ROWS) > 0:
        rows.append(_row([f"and {hidden:,} more"], 0))
    return f'<table style="{_TABLE}">{"".join(rows)}</table>'


def _row(cells: Sequence[object], n_titles: int) -> str:
    tags = ["th" if position < n_titles else "td" for position in range(len(cells))]
    pairs = zip(tags, cells, strict=True)
    body = "".join(f'<{tag} style="{_CELL}">{_text(cell)}</{tag}>' for tag, cell in pairs)
    return f'<tr style="background:none">{body}</tr>'


def _text(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return escape(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "...")
