"""What a diagnosis holds: plain data, with tables and a summary made from it."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from fewest.assessment.diagnosis.decomposition import Decomposition
from fewest.assessment.diagnosis.verdicts import Verdict
from fewest.core.errors import Notice
from fewest.core.notebook import HtmlTable, as_html
from fewest.core.terminal import printable_lines

if TYPE_CHECKING:
    import polars as pl

Setting = bool | int | float | str | None


@dataclass(frozen=True)
class SettingPoint:
    """The metric at one number of rows or one setting, averaged over the folds.

    ``standard_error`` is that of ``held_out`` among the folds. It is a guide for the eye: folds
    share training rows, so it gives no valid interval. It is None where there is one figure only.
    """

    at: Setting
    training: float
    held_out: float
    standard_error: float | None


@dataclass(frozen=True)
class Curve:
    """Training and held-out figures against ``axis``: ``"rows"``, or the name of a parameter."""

    axis: str
    points: tuple[SettingPoint, ...]

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        columns = {
            name: pl.Series([asdict(point)[name] for point in self.points], dtype=pl.Float64)
            for name in ("training", "held_out", "standard_error")
        }
        positions = pl.Series([point.at for point in self.points], strict=False)
        return pl.DataFrame({self.axis: positions, **columns})

    def __str__(self) -> str:
        labels = [f"{p.at:g}" if isinstance(p.at, float) else str(p.at) for p in self.points]
        width = max(map(len, [self.axis, *labels]))
        lines = [
            f"{label:>{width}}  {point.training:>10.4g}  {point.held_out:>10.4g}"
            for label, point in zip(labels, self.points, strict=True)
        ]
        return "\n".join([f"{self.axis:>{width}}  {'training':>10}  {'held out':>10}", *lines])


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """Why a model errs. Figures are on the metric's own scale: AUC, and not one minus AUC.

    Attributes
    ----------
    training, held_out, baseline : float
        The metric on the fitted rows, on the held-out rows, and of a model with no columns.
    decomposition : Decomposition or None
        Bias and variance under squared or 0-1 loss, whatever the metric.
    learning_curve : Curve
    complexity_curve : Curve or None
        Its best point was picked on the held-out rows, so it is no estimate of future error.

    Notes
    -----
    A curve has an ``axis``, ``to_frame()``, and ``points`` with ``at``, ``training``, ``held_out``
    and ``standard_error``.
    """

    verdict: Verdict
    metric: str
    training: float
    held_out: float
    baseline: float
    decomposition: Decomposition | None
    learning_curve: Curve
    complexity_curve: Curve | None
    notices: tuple[Notice, ...] = ()

    def to_frame(self) -> "pl.DataFrame":
        """The headline figures and the terms of the loss. Each curve has a table of its own."""
        import polars as pl

        figures = {name: getattr(self, name) for name in ("training", "held_out", "baseline")}
        rows = [(name, self.metric, value) for name, value in figures.items()]
        if parts := self.decomposition:
            terms = {"loss": parts.loss, **parts.terms()}
            rows += [(name, parts.kind, value) for name, value in terms.items()]
        return pl.DataFrame(rows, schema=["figure", "measure", "value"], orient="row")

    def __repr__(self) -> str:
        parts = [self.verdict, self._figures(), self.decomposition, self.learning_curve]
        parts += [self.complexity_curve, *(f"Note: {notice.message}" for notice in self.notices)]
        return printable_lines("\n\n".join(str(part) for part in parts if part is not None))

    def _repr_html_(self) -> str:
        curves = [_grid(curve) for curve in (self.learning_curve, self.complexity_curve) if curve]
        terms = None if self.decomposition is None else str(self.decomposition)
        return as_html(str(self.verdict), self._figures(), terms, *curves, notices=self.notices)

    def _figures(self) -> str:
        return (
            f"{self.metric}: {self.training:.4g} in training, {self.held_out:.4g} held out, "
            f"{self.baseline:.4g} with no columns"
        )


def _grid(curve: Curve) -> HtmlTable:
    rows = [(point.at, point.training, point.held_out) for point in curve.points]
    return HtmlTable(rows, (curve.axis, "training", "held out"))
