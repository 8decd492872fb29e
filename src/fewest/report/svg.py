"""Pictures as inline SVG, the same whatever Matplotlib settings the user has."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from threading import RLock

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewest.record import Record

_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "fewest"}
_LOCK = RLock()
PHONE_INCHES, DESKTOP_INCHES = (4.9, 3.8), (9.8, 3.4)
"""Text is legible when a figure of this size fills the width of such a screen."""


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib has these settings only globally, so they are set under a lock and put back."""
    with _LOCK, style.context(["default", _SETTINGS]):
        yield


def inline_svg(
    plot: Callable[[Record, Axes], Axes],
    record: Record,
    description: str,
    name: str,
    inches: tuple[float, float],
) -> Markup:
    buffer = StringIO()
    with house_style():
        figure = Figure(figsize=inches, layout="constrained")
        plot(record, figure.add_subplot())
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", metadata=unsigned, transparent=True)
    found = re.search(r'<svg[^>]*viewBox="([^"]*)"[^>]*>(.*)', buffer.getvalue(), re.DOTALL)
    assert found is not None
    # The pictures of a page share one space of identifiers.
    body = re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{name}-", found[2])
    opening = Markup('<svg role="img" aria-label="{}" viewBox="{}">').format(description, found[1])
    return opening + Markup(re.sub(r"\n\s*", " ", body))
