"""A scorecard as people read it: each column's bins and points, and what a score means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Floats, Ints, Matrix
from fewest.core.errors import InputError
from fewest.models.binning import MISSING
from fewest.models.monotone import Direction
from fewest.models.points import CardModel, slope_of
from fewest.record.run import Record
from fewest.tables.values.types import ColumnType
from fewest.targets.links import Hazard


@dataclass(frozen=True)
class Bin:
    label: str
    points: int
    rows: int
    rate: float | None
    """In training. None without rows."""
    below: float = np.inf
    """For numbers: the edge from which a value is in a later bin."""
    codes: tuple[int, ...] = ()
    """For a category: its levels."""


@dataclass(frozen=True)
class CardColumn:
    name: str
    position: int
    """Among the model's columns."""
    bins: tuple[Bin, ...]
    missing: Bin
    defies_rates: bool
    """Whether its points run against its bins' rates, given the other columns."""

    @property
    def all_bins(self) -> tuple[Bin, ...]:
        return *self.bins, self.missing

    @property
    def lowest(self) -> int:
        return min(each.points for each in self.all_bins)

    @property
    def highest(self) -> int:
        return max(each.points for each in self.all_bins)


@dataclass(frozen=True)
class Card:
    record: Record
    model: CardModel
    columns: tuple[CardColumn, ...]

    @property
    def scores(self) -> Ints:
        """Every score from the lowest that is possible to the highest."""
        lowest = sum(column.lowest for column in self.columns)
        return np.arange(lowest, sum(column.highest for column in self.columns) + 1)

    @property
    def widest(self) -> int:
        """The most points that one column can make, and at least one."""
        return max(1, *(column.highest - column.lowest for column in self.columns))

    @property
    def points_names(self) -> list[str]:
        return [f"points_{column.name}" for column in self.columns]

    def round_scores(self, most: int) -> Ints:
        """At most so many evenly spaced round scores."""
        scores = self.scores
        steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        step = next(step for step in steps if np.count_nonzero(scores % step == 0) <= most)
        return scores[scores % step == 0]

    def outputs(self, scores: Ints) -> Floats:
        return (self.model.levels[0] + self.model.unit * scores)[None, :, None]

    def answers(self, scores: Ints) -> Floats:
        """The probability of the positive class or of the event, the rate, or the number."""
        decision = self.record.predictor.decision
        if decision.link == "log_hazard":
            return decision.predictions(self.outputs(scores), "chance")[0]
        return decision.answers(self.outputs(scores))[:, -1]

    def are_positive(self, scores: Ints) -> Array:
        return self.record.predictor.decision.predictions(self.outputs(scores), "label")[0] == 1

    @property
    def heading(self) -> str:
        """What ``predict`` calls the `answers`."""
        link = self.record.predictor.decision.inverse_link
        if link is not None:
            return link.heading if isinstance(link, Hazard) else "rate"
        names = self.record.class_names
        return f"probability_{names[1]}" if names else "prediction"

    @property
    def titles(self) -> tuple[str, str]:
        """What a table calls the bins' rates, and the `answers`."""
        link, names = self.record.predictor.decision.inverse_link, self.record.class_names
        if isinstance(link, Hazard):
            return "Event rate", f"Chance by {link.horizon:g}"
        if names:
            return "Rate", f"Chance of {names[1]!r}"
        return ("Mean", "Prediction") if link is None else ("Rate", "Rate")

    def spelled(self, value: float | None, *, is_answer: bool = False) -> str:
        """A bin's rate, or one of the `answers`."""
        link = self.record.predictor.decision.link
        if value is None:
            return ""
        if link == "logit" or (is_answer and link == "log_hazard"):
            if is_answer and not 1e-4 <= value <= 1 - 1e-4:
                return "< 0.01%" if value < 0.5 else "> 99.99%"
            is_extreme = is_answer and not 0.01 <= value <= 0.99
            return f"{value:.2%}" if is_extreme else f"{value:.1%}"
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"

    @property
    def rule(self) -> str:
        """How to use the card, as its decision stands now."""
        decision, names = self.record.predictor.decision, self.record.class_names
        adding, scores = "Add up the points of a row's bins.", self.scores
        if decision.link == "identity":
            start, then = self.answers(np.array([0, 1]))
            digits = 4 + int(np.log10(1 + abs(start) / (abs(then - start) or 1)))
            first, step = f"{start:,.{digits + 1}g}", f"{then - start:,.6g}"
            return f"{adding} The prediction is {first} plus {step} a point."
        double = np.log(2) / (self.model.unit * slope_of(decision))
        if not abs(double) < 1e4:
            return f"{adding} The score hardly moves the prediction."
        scale = f"Every {abs(double):.4g} more {'double' if double > 0 else 'halve'} the "
        if not names:
            return f"{adding} {scale}{'rate' if decision.link == 'log_rate' else 'hazard'}."
        called = scores[self.are_positive(scores)]
        if len(called) in (0, len(scores)):
            cut = "Every score" if len(called) else "No score"
        else:
            cut = (
                f"A score of {called[0]} or more"
                if double > 0
                else f"A score of {called[-1]} or less"
            )
        return f"{adding} {scale}odds of {names[1]!r}. {cut} is called {names[1]!r}."

    @property
    def caution(self) -> str | None:
        if not (names := [column.name for column in self.columns if column.defies_rates]):
            return None
        return (
            f"The points of {', '.join(names)} run against the bins' own rates, since the other "
            "columns more than account for those. --monotone fixes a column's direction."
        )


def card_of(record: Record) -> Card | None:
    if not isinstance(model := record.predictor.model, CardModel):
        return None
    places = {name: at for at, name in enumerate(record.schema.names)}
    columns = (_column(record, model, places[name]) for name in record.features)
    return Card(record, model, tuple(columns))


def points_frame(record: Record) -> pl.DataFrame:
    rows = [
        (column.name, each.label, each.points, each.rows, each.rate)
        for column in _needed(record).columns
        for each in column.all_bins
    ]
    schema = dict.fromkeys(("column", "bin"), pl.String()) | {
        "points": pl.Int64(),
        "rows": pl.Int64(),
        "rate": pl.Float64(),
    }
    return pl.DataFrame(rows, schema, orient="row")


def score_frame(record: Record) -> pl.DataFrame:
    card = _needed(record)
    frame = {"score": card.scores, card.heading: card.answers(card.scores)}
    if (classes := record.schema.classes) is not None:
        frame["prediction"] = classes[card.are_positive(card.scores).astype(np.intp)]
    return pl.DataFrame(frame)


def row_points(record: Record, X: Matrix) -> pl.DataFrame:
    """The score of each row, then the points that each column gives it."""
    card = _needed(record)
    parts = card.model.parts(record.predictor.preparation.apply(X))
    own = (parts[:, column.position] for column in card.columns)
    return pl.DataFrame(
        {"score": parts.sum(axis=1), **dict(zip(card.points_names, own, strict=True))}
    )


def _needed(record: Record) -> Card:
    if (card := card_of(record)) is not None:
        return card
    if not record.features:
        raise InputError("No column helped, so there are no points. Name columns with --keep.")
    raise InputError(
        f"The model ({record.model.title}) has no points. Run select with --models scorecard."
    )


def _column(record: Record, model: CardModel, at: int) -> CardColumn:
    preparation, learned = record.predictor.preparation, record.schema.type_of(at)
    assert preparation.binning is not None and preparation.directions is not None
    binning, points, tallies = preparation.binning, model.points[0, at], model.tallies[at]
    is_ordered = preparation.directions[at] != Direction.UNORDERED
    edges, levels = binning.edges[at], binning.levels.get(at)
    n_bins = np.count_nonzero(np.isfinite(edges)) + 1 if levels is None else levels.max()

    def points_of(fine: int) -> int:
        return int(points[min(fine, len(points) - 1)])

    def merged(label: str, run: Sequence[int], below: float = np.inf, *codes: int) -> Bin:
        rows, above, under = tallies[[fine for fine in run if fine < len(tallies)]].sum(axis=0)
        rate = float(above / under) if under else None
        return Bin(label, points_of(run[0]), int(rows), rate, below, codes)

    def bins() -> Iterator[Bin]:
        fine = range(1, int(n_bins) + 1)
        for _, members in groupby(fine if is_ordered else sorted(fine, key=points_of), points_of):
            run = list(members)
            if levels is None:
                low, high = np.concatenate([[-np.inf], edges, [np.inf]])[[run[0] - 1, run[-1]]]
                yield merged(_span(low, high, learned), run, float(high))
            else:
                codes = [code for code in binning.listed_levels(at) if levels[code] in run]
                names = [learned.levels[code] for code in codes]
                yield merged(
                    ("; " if "," in "".join(names) else ", ").join(names), run, np.inf, *codes
                )

    found, missing = (
        tuple(bins()),
        merged("missing" if levels is None else "missing or new", [MISSING]),
    )
    rated = [each for each in found if each.rate is not None]
    trend = 0.0
    if rated[1:] and preparation.directions[at] in (Direction.ONE_WAY, Direction.UNORDERED):
        pairs = [(each.points * model.unit, each.rate) for each in rated]
        trend = np.cov(np.array(pairs).T, aweights=[each.rows for each in rated])[0, 1]
    return CardColumn(record.schema.names[at], at, found, missing, bool(trend < 0))


def _span(low: float, high: float, learned: ColumnType) -> str:
    if np.isinf(low) and np.isinf(high):
        return "any value"
    if learned.kind == "boolean":
        return "no" if np.isinf(low) else "yes"
    start, end = (_edge(edge, learned) for edge in (low, high))
    if np.isinf(low):
        return f"< {end}"
    return f">= {start}" if np.isinf(high) else f"{start} to < {end}"


def _edge(edge: float, learned: ColumnType) -> str:
    if np.isinf(edge):
        return ""
    if learned.kind == "date":
        return str(np.datetime64(int(edge), "D"))
    if learned.percent:
        return f"{100 * edge:.14g}%"
    return repr(float(edge)).removesuffix(".0") + (f" {learned.unit}" if learned.unit else "")
