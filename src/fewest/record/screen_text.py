"""The first screen as text, in at most 20 lines of 100 characters.

Each part can be said at several lengths. All start at their shortest, and then grow in order of
importance for as long as there is room.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from fewest.core.errors import Notice, with_rest
from fewest.core.terminal import printable, shortened
from fewest.record.panel import PanelRow
from fewest.record.screen import FirstScreen, named

LINES, WIDTH = 20, 100
_INDENT = 10
_NARROWEST = 40
_LONGEST_MESSAGE = 400

_GROWTH = (
    ("Worry", 3),
    ("Columns", 4),
    ("Audit", 2),
    ("Size", 3),
    ("Columns", 6),
    ("Worry", 5),
    ("Audit", 3),
    ("Data", 2),
    ("Core", 2),
    ("Model", 2),
    ("Columns", 8),
    ("Worry", LINES),
    ("Audit", LINES),
    ("Size", LINES),
    ("Columns", LINES),
    ("Data", LINES),
)
"""A part, and the lines that it may grow to."""

Versions = list[list[str]]
"""The lines of a part at each of its lengths, the shortest first."""


@dataclass(frozen=True)
class Line:
    heading: str
    """Padded, so that the text follows it."""
    text: str
    part: str

    def __str__(self) -> str:
        return (self.heading + self.text).rstrip()


def screen_lines(screen: FirstScreen, width: int = WIDTH, note: str = "") -> list[Line]:
    """A narrower screen gets more lines. A ``note`` follows the next step."""
    width = min(max(width, _NARROWEST), WIDTH)
    room, scale = width - _INDENT, WIDTH / width

    def whole(text: str, most: int = 1) -> Versions:
        return [_folded(text, room, round(most * scale + 0.49))]

    reasons = [_folded(screen.size, room, most) for most in (1, 2, 3, 6)]
    is_short = cell_len(both := f"{screen.next}    {note}") <= room
    parts = {
        "": [_folded(screen.headline, width, round(2 * scale + 0.49))],
        "New rows": whole(f"{screen.figure} {screen.added_value}", 3),
        "Kept": whole(_kept(screen)),
        "Columns": _tables(screen, room),
        "Core": [_folded(screen.core, room, most) for most in (1, 2)],
        "Size": [reason + whole(screen.other_sizes, 2)[0] for reason in reasons],
        "Model": [_folded(screen.model, room, most) for most in (1, 2, 3)],
        "Data": [_folded(" ".join(screen.data), room, most) for most in range(1, 6)],
        "Audit": _notices(screen.actions, room),
        "Worry": _notices(screen.worries, room),
        "Next": whole(both) if is_short else [whole(screen.next, 2)[0] + whole(note)[0]],
    }
    shown, budget = {part: versions[0] for part, versions in parts.items()}, int(LINES * scale)
    for part, most in _GROWTH:
        spare = budget - sum(map(len, shown.values()))
        most = min(round(most * scale), len(shown[part]) + spare)
        shown[part] = [shown[part], *(own for own in parts[part] if len(own) <= most)][-1]
    if shown["Columns"] and sum(map(len, shown.values())) + 2 <= budget:
        shown["New rows"], shown["Columns"] = [*shown["New rows"], ""], [*shown["Columns"], ""]
    return [
        Line((part if place == 0 else "").ljust(_INDENT) if part else "", text, part)
        for part, texts in shown.items()
        for place, text in enumerate(texts)
    ]


def _folded(text: str, room: int, most: int) -> list[str]:
    """What does not fit in ``most`` lines is cut off, visibly."""
    if not (text := printable(text.strip())):
        return []
    lines = [line.plain.rstrip() for line in Text(text).wrap(Console(), room, overflow="fold")]
    if len(lines) > most:
        lines[most - 1] = _clipped(" ".join(lines[most - 1 : most + 1]) + "...", room)
    return lines[:most]


def _clipped(text: str, room: int) -> str:
    return text if cell_len(text) <= room else set_cell_size(text, room - 3).rstrip() + "..."


def _kept(screen: FirstScreen) -> str:
    return named([row.name for row in screen.kept], 6, screen.n_kept)


def _tables(screen: FirstScreen, room: int) -> Versions:
    """Those of the columns that get no row of their own are still named, while there is room."""
    rows = screen.columns
    if not rows:
        return [[]]
    versions = []
    for shown in range(1, len(rows) + 1):
        lines, left = _table(screen, rows[:shown], room), screen.n_columns - shown
        if left:
            lines.append(_others([row.name for row in rows[shown:]], left, room))
        versions.append(lines)
    return versions


def _others(names: Sequence[str], left: int, room: int) -> str:
    for shown in range(len(names), 0, -1):
        if cell_len(line := printable(f"then {named(names, shown, left)}")) <= room:
            return line
    return f"and {left:,} more"


def _table(screen: FirstScreen, rows: Sequence[PanelRow], room: int) -> list[str]:
    """Where it is too wide, a heading and the second substitutes give way before any name."""
    brief = screen.adds_heading.partition(":")[0]
    for heading, most in ((screen.adds_heading, 2), (brief, 2), (brief, 1)):
        cells = [["", screen.direction_heading, heading, "Or instead"]]
        for rank, row in zip(count(1), rows):
            swaps = ", ".join(shortened(swap.substitute, 20) for swap in row.substitutes[:most])
            cells.append([f"{rank:>2} {shortened(row.name, 30)}", row.direction, row.adds, swaps])
        columns = [list(map(printable, column)) for column in zip(*cells, strict=True)]
        columns = [column for column in columns if any(column[1:])]
        widths = [max(map(cell_len, column)) for column in columns]
        if sum(widths) + 2 * (len(widths) - 1) <= room:
            break
    while sum(widths) + 2 * (len(widths) - 1) > room:
        widths[widths.index(max(widths))] -= 1
    return [
        "  ".join(
            set_cell_size(_clipped(cell, width), width)
            for cell, width in zip(line, widths, strict=True)
        )
        for line in zip(*columns, strict=True)
    ]


def _notices(notices: Sequence[Notice], room: int) -> Versions:
    """The first ones in full, and the others by their codes and columns."""
    if not notices:
        return [[]]
    first, most = notices[0].message, _LONGEST_MESSAGE // room
    versions = [_folded(first, room, 1) if len(notices) == 1 else _by_code(notices, "", room)]
    versions += [_hanging(first, room, 2) + _by_code(notices[1:], "Also: ", room)]
    for shown in range(1, len(notices) + 1):
        lines = [
            line for notice in notices[:shown] for line in _hanging(notice.message, room, most)
        ]
        versions.append(lines + _by_code(notices[shown:], "Also: ", room))
    return versions


def _hanging(text: str, room: int, most: int) -> list[str]:
    return ["  " * bool(place) + line for place, line in enumerate(_folded(text, room - 2, most))]


def _by_code(notices: Sequence[Notice], opening: str, room: int) -> list[str]:
    labels = [
        (notice.code or notice.message.rstrip("."))
        + (f" ({named(notice.columns, 2)})" if notice.columns else "")
        for notice in notices
    ]
    for shown in range(len(labels), 0, -1):
        line = printable(opening + with_rest(labels[:shown], len(labels)))
        if cell_len(line) <= room or shown == 1:
            return [_clipped(line, room)]
    return []
