"""The record of one run."""

from dataclasses import dataclass, field, replace
from typing import Any

from fewest.assessment.pairing import BlockTotals
from fewest.core.arrays import Floats
from fewest.core.checks import check_count, check_number
from fewest.core.errors import InputError, Notice, counted
from fewest.data.profile import ColumnProfile
from fewest.explaining.effects import Effect
from fewest.metrics import METRICS, Metric, get_metric
from fewest.metrics.own import OwnMetric
from fewest.models.predictor import ModelSummary, Predictor
from fewest.record.search import SearchSummary
from fewest.record.training import TrainingSummary
from fewest.stats.estimate import Difference, Estimate
from fewest.tables import Schema
from fewest.targets import HeldOutSummary
from fewest.targets.thresholds import ThresholdRule
from fewest.validation.conformal import MissModel
from fewest.validation.reference import Reference
from fewest.validation.summary import Validation


@dataclass(frozen=True)
class DataSummary:
    source: str
    target: str
    n_rows: int
    n_columns: int
    class_counts: tuple[int, ...]
    n_groups: int | None
    is_timed: bool
    is_weighted: bool
    reading: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """What rows that took part in no choice say of the whole procedure."""

    estimate: Estimate
    baseline: float
    description: str
    against_baseline: Difference | None = None
    against_all_columns: Difference | None = None
    frequencies: dict[str, float] = field(default_factory=dict)
    """The share of outer folds that chose each column, for those chosen most and those kept."""
    stability: float | None = None
    held_out: HeldOutSummary | None = None
    against_chosen: Difference | None = None
    """For a point of the curve."""
    against_kept: Difference | None = None
    """Against the columns that had to be kept, alone: what the chosen ones add."""
    all_columns_models: tuple[str, ...] = ()
    """The kinds of model to which the folds gave all columns, commonest first."""
    inflation: tuple[float, float] | None = None
    """What multiplied the variance towards the better and the worse end of the interval."""
    optimism: float = 0.0
    """What was added to the folds' loss, because the size was picked on the same rows."""


@dataclass(frozen=True)
class Marks:
    """The chosen columns that stand out from chance, at the false discovery rate ``level``."""

    features: tuple[str, ...]
    level: float


@dataclass(frozen=True)
class Substitute:
    """An unchosen column that could take the place of a chosen one."""

    column: str
    substitute: str
    correlation: float
    change: float | None
    """The held-out metric after the swap, less that before it."""


@dataclass(frozen=True)
class Provenance:
    """What it takes to run the same again."""

    command: str
    options: dict[str, str]
    """The options that differ from their defaults, spelled as in Python."""
    seed: int
    size_rule: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Recalibration:
    """The later rows that the calibration was refitted on, and the line from old to new."""

    source: str
    rows: int
    intercept: float | None
    slope: float | None


@dataclass(frozen=True)
class Unsaved:
    """What a saved run must not hold: the user's code, and something of every row."""

    metric: Metric
    held_out: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    """Those that are not given row by row, as the user's own objects."""


@dataclass(frozen=True)
class Record:
    features: tuple[str, ...]
    model: ModelSummary
    metric_name: str
    evidence: Evidence | None
    """None where no estimate was asked for, or where a notice says why it is withheld."""
    selection_score: float
    training_score: float
    notices: tuple[Notice, ...]
    cut_short: bool
    data: DataSummary
    search: SearchSummary
    provenance: Provenance
    schema: Schema
    predictor: Predictor
    sizes: "tuple[Record, ...]" = ()
    """The curve: a record of the best model at each size, smallest first."""
    size: int | None = None
    """For a point of the curve, the most units that it could use."""
    own_metric: OwnMetric | None = None
    unsaved: Any = field(default=None, compare=False)
    """An `Unsaved`, until the run is saved."""
    marks: Marks | None = None
    """None where no column was tested."""
    bundles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The chosen bundles' columns."""
    rule: ThresholdRule | None = None
    """How the user had the threshold set."""
    validation: Validation = field(default_factory=Validation)
    """Empty without outer folds."""
    profile: ColumnProfile | None = None
    misses: MissModel | None = None
    reference: Reference | None = None
    recalibrations: tuple[Recalibration, ...] = ()
    effects: dict[str, Effect] = field(default_factory=dict)
    """Of the first columns, measured on the training rows. Empty it if the predictor changes."""
    output_span: Floats | None = None
    """The least and the greatest outputs for those rows."""
    blocks: BlockTotals | None = None
    """For the paired comparison with another run."""
    training: TrainingSummary | None = None
    """The points of the curve share it, and get it from `at`."""
    size_reason: str = ""
    """The size rule's own sentence. Empty in runs that were saved without it."""
    kept: tuple[str, ...] = ()
    """The columns that the user required."""
    adjusted_for: tuple[str, ...] = ()
    core: tuple[str, ...] | None = None
    """The columns whose group of substitutes nearly every fold chose; None if not measured."""
    substitutes: tuple[Substitute, ...] = ()
    kits: "tuple[Record, ...]" = ()
    """With prices and no budget: the best panels that smaller budgets buy, cheapest first."""
    budget: float | None = None
    """For a kit, the budget within which every fold sought its own."""

    @property
    def points(self) -> "list[Record]":
        """The curve, by cost if it has kits and else by size; or this record, if it has none."""
        if not self.kits:
            return list(self.sizes or [self])
        return sorted([*self.sizes, *self.kits], key=lambda point: point.search.cost or 0)

    def within(self, budget: float) -> "Record":
        """Of the points that cost no more, the one that did best in the search."""
        check_number("budget", budget)
        if self.search.cost is None:
            raise InputError("This run has no prices. Run select again with --costs.")
        points = [point for point in self.points if point.features]
        if not (
            affordable := [own for own in points if (own.search.cost or 0) <= budget * (1 + 1e-9)]
        ):
            least = min((point.search.cost or 0 for point in points), default=0)
            raise InputError(
                f"This run has no model that costs at most {budget:g}; the cheapest costs "
                f"{least:g}. Run select again with --budget {budget:g}."
            )
        sign = self.metric.sign
        return self._opened(min(affordable, key=lambda point: sign * point.selection_score))

    def _opened(self, point: "Record") -> "Record":
        return replace(point, sizes=self.sizes, kits=self.kits, training=self.training)

    def at(self, size: int) -> "Record":
        """The largest point of the curve that is within ``size``."""
        check_count("size", size, least=0)
        if within := [each for each in self.sizes if (each.size or 0) <= size]:
            return self._opened(within[-1])
        if len(self.features) <= size:
            return self
        held = ", ".join(str(each.size) for each in self.sizes) or len(self.features)
        raise InputError(
            f"This run has no model with at most {counted(size, 'column')}; it holds {held}. "
            f"Run select again with --sizes {size}."
        )

    @property
    def was_picked(self) -> bool:
        """Whether the user picked this size from the curve, in place of the recommended one."""
        against = self.evidence and self.evidence.against_chosen
        is_recommended = self.size_reason or (against and against.low == against.high == 0)
        return self.size is not None and not is_recommended

    @property
    def units(self) -> dict[str, tuple[str, ...]]:
        """The chosen bundles and single columns by name, in the order picked."""
        examined = {each.name: each.columns for each in self.search.contributions}
        bundles = examined | self.bundles  # Format 1 names only those that were examined.
        owners = {column: name for name, columns in bundles.items() for column in columns}
        names = (owners.get(column, column) for column in self.features)
        return {name: bundles.get(name, (name,)) for name in names}

    @property
    def threshold(self) -> float | None:
        return self.predictor.decision.threshold

    @property
    def metric(self) -> Metric:
        if self.own_metric is None:
            return METRICS[self.metric_name]
        return (
            self.unsaved.metric if self.unsaved else self.own_metric.restored(self.schema.classes)
        )

    def metric_named(self, name: str | None) -> Metric:
        """Another metric for this run's kind of target, or by default its own."""
        return self.metric if name is None else get_metric(name, self.metric.task)

    @property
    def class_names(self) -> list[str]:
        classes = self.schema.classes
        return [] if classes is None else [str(each) for each in classes]
