"""What a comparison holds: plain data, with tables and a summary made from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fewest.core.drawing import Drawable
from fewest.core.errors import Notice
from fewest.core.notebook import HtmlTable, as_html
from fewest.core.terminal import printable_lines
from fewest.stats.estimate import Difference, Estimate

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Comparison(Drawable):
    """Several candidates, judged on the same rows.

    Attributes
    ----------
    estimates : dict of str to Estimate
        In the order given. The winner's figure is flattered by its having won.
    differences : tuple of Difference
        One for each pair. P-values and verdicts are corrected for the number of pairs;
        intervals are not.
    best : str
        The candidate with the best estimate.
    preferred : str
        The first candidate, in the order given, within one standard error of the best.
    correction : str
    description : str
        How the rows were split.
    notices : tuple of Notice
    """

    estimates: dict[str, Estimate]
    differences: tuple[Difference, ...]
    best: str
    preferred: str
    correction: str
    description: str
    notices: tuple[Notice, ...] = ()

    def to_frame(self) -> "pl.DataFrame":
        """One row for each candidate."""
        import polars as pl

        return pl.DataFrame([{"name": name, **vars(each)} for name, each in self.estimates.items()])

    def difference_frame(self) -> "pl.DataFrame":
        """One row for each pair."""
        import polars as pl

        return pl.DataFrame([vars(each) for each in self.differences])

    def __repr__(self) -> str:
        width = max(map(len, self.estimates))
        lines = [f"{name:<{width}}  {estimate}" for name, estimate in self.estimates.items()]
        lines += [f"From {self.description}.", *map(str, self.differences)]
        lines += filter(None, [self._correction_note(), self._conclusion()])
        return printable_lines(
            "\n".join(lines + [f"Note: {notice.message}" for notice in self.notices])
        )

    def _repr_html_(self) -> str:
        top = self.estimates[self.best]
        interval = f"{100 * top.confidence:.10g}% interval"
        estimates = [(name, each.value, _span(each)) for name, each in self.estimates.items()]
        differences = [
            (each.first, each.second, each.value, _span(each), f"{each.p_value:.2g}", each.verdict)
            for each in self.differences
        ]
        return as_html(
            self._conclusion(),
            f"From {self.description}.",
            HtmlTable(estimates, ("Candidate", top.metric, interval)),
            HtmlTable(differences, ("First", "Second", "Difference", interval, "p", "Verdict")),
            self._correction_note(),
            *{each.explanation for each in self.differences},
            notices=self.notices,
        )

    def _conclusion(self) -> str:
        return f"Best: {self.best}. First within its error bar: {self.preferred}."

    def _correction_note(self) -> str | None:
        is_corrected = len(self.differences) > 1
        return f"P-values are corrected by {self.correction!r}." if is_corrected else None


def _span(figure: Estimate | Difference) -> str:
    return f"{figure.low:.4g} to {figure.high:.4g}"
