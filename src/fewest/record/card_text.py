"""A scorecard as lines of text."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from fewest.core.terminal import printable
from fewest.record.card import card_of
from fewest.record.run import Record

_WIDTH, _NAME_WIDTH, _BIN_WIDTH = 80, 24, 28
_MOST_SCORES, _MOST_LINES = 8, 5


def card_lines(record: Record) -> list[str]:
    """What follows the first screen: the points, their use, and a few scores' answers."""
    if (card := card_of(record)) is None:
        return []
    rate, answer = card.titles
    rows = [["Column", "Bin", "Points", "Rows", rate]]
    for column in card.columns:
        cells = [
            [label, *(["", "", ""] if line else figures)]
            for each in column.all_bins
            for figures in [[str(each.points), f"{each.rows:,}", card.spelled(each.rate)]]
            for line, label in enumerate(_folded(each.label, _BIN_WIDTH, _MOST_LINES))
        ]
        name = _folded(column.name, _NAME_WIDTH)
        cells += [[""] * 4] * (len(name) - len(cells))
        rows += [[name[at] if at < len(name) else "", *own] for at, own in enumerate(cells)]
    scores = card.round_scores(_MOST_SCORES)
    answers = [card.spelled(each, is_answer=True) for each in card.answers(scores)]
    table = [["Score", *map(str, scores)], [printable(answer), *answers]]
    notes = [line for text in (card.rule, card.caution) for line in _folded(text or "", _WIDTH)]
    return ["", *_aligned(rows, n_left=2), "", *filter(None, notes), "", *_aligned(table, n_left=1)]


def _folded(text: str, width: int, most: int | None = None) -> list[str]:
    """Beyond ``most`` lines it is cut off, visibly. The report has every level."""
    return textwrap.wrap(printable(text), width, break_on_hyphens=False, max_lines=most) or [""]


def _aligned(rows: Sequence[Sequence[str]], n_left: int) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, at: int) -> str:
        space = " " * (widths[at] - cell_len(text))
        return text + space if at < n_left else space + text

    return ["  ".join(map(padded, row, range(len(row)))).rstrip() for row in rows]
