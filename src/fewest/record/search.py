"""What the choice showed besides its answer. Every value is a search score, so optimistic."""

from dataclasses import dataclass

from fewest.models.predictor import ModelSummary


@dataclass(frozen=True)
class CurvePoint:
    size: int
    score: float
    standard_error: float
    cost: float | None = None


@dataclass(frozen=True)
class PipelineScore:
    """A pipeline at its best size and setting."""

    model: ModelSummary
    size: int
    score: float
    chosen: bool


@dataclass(frozen=True)
class Contribution:
    """A chosen column or bundle."""

    name: str
    columns: tuple[str, ...]
    score_without: float | None
    stand_ins: tuple[str, ...]
    """Its substitutes. In runs of formats 1 and 2, the unchosen columns that follow it closely."""


@dataclass(frozen=True)
class SearchSummary:
    curve: tuple[CurvePoint, ...]
    leanest: tuple[str, ...]
    """The smallest subset whose score is within one standard error of the leading one."""
    rivals: tuple[PipelineScore, ...]
    contributions: tuple[Contribution, ...]
    n_candidates: int
    n_folds: int
    n_rows: int
    """How many rows the candidates were compared on."""
    cost: float | None = None
    """What the chosen columns cost, where costs were given."""
