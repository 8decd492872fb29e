"""The ``plot`` method of results and selectors."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Drawable:
    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the main picture on ``ax``, or on a new pyplot figure, and return the axes."""
        # The one import from above. It runs only when a user asks, and so makes no cycle.
        from fewest.report.saving import plot

        return plot(self, ax)
