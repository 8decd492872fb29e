"""What the page and the pictures both read from a record."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from fewest.core.errors import InputError
from fewest.models.predictor import GUIDED, NO_MODEL
from fewest.record import HeldOutSummary, Record
from fewest.record.search import CurvePoint, PipelineScore


@runtime_checkable
class Run(Protocol):
    """What `fewest.select` and `fewest.load` return."""

    @property
    def record(self) -> Record: ...


def record_of(result: Run | Record) -> Record:
    if isinstance(result, Run):
        return result.record
    if not isinstance(result, Record):
        raise wrong_result(result, "select")
    return result


def wrong_result(result: object, function: str) -> InputError:
    kind = type(result).__name__
    return InputError(f"This picture cannot draw a {kind}. Give it what fewest.{function} returns.")


def option(record: Record, name: str) -> str | None:
    """An option as the user gave it, or None where it kept its default."""
    spelled = record.provenance.options.get(name)
    return None if spelled is None else spelled.strip("'")


def is_one_pass(record: Record) -> bool:
    return option(record, "assess") == "bbc"


def held_out(record: Record) -> HeldOutSummary:
    return (record.evidence and record.evidence.held_out) or HeldOutSummary()


def chosen_size(record: Record) -> int:
    """How many columns were chosen, with a bundle counted as one."""
    offered = (each.size for each in record.search.rivals if each.chosen)
    return min([len(record.units), *offered])


def was_refined(record: Record) -> bool:
    """Whether the final model's setting differs from the one with which it won."""
    winners = (each.model for each in record.search.rivals if each.chosen)
    return any(each.setting != record.model.setting for each in winners)


def ranked_models(record: Record) -> list[PipelineScore]:
    """The pipelines and the guess without columns, best search score first."""
    guess = PipelineScore(NO_MODEL, 0, record.search.curve[0].score, chosen=not record.features)
    sign = record.metric.sign
    # Pipelines that differ only in how they choose are one and the same with all columns.
    distinct = {
        (str(each.model), each.score, *inputs(each, record)): each
        for each in sorted([*record.search.rivals, guess], key=lambda each: each.chosen)
    }
    return sorted(distinct.values(), key=lambda each: (sign * each.score, not each.chosen))


def inputs(rival: PipelineScore, record: Record) -> list[str]:
    """Phrases for what a model was given."""
    if not rival.size:
        return ["the baseline, with no columns"]
    if rival.size == record.data.n_columns:
        return ["all columns", rival.model.preparation]
    return [f"{rival.size:,} chosen by {rival.model.selection}", rival.model.preparation]


def has_costs(record: Record) -> bool:
    return record.search.curve[0].cost is not None


def frontier(record: Record) -> Sequence[CurvePoint]:
    """The subsets that score better than every cheaper one, cheapest first."""
    sign = record.metric.sign
    best: list[CurvePoint] = []
    for point in sorted(record.search.curve, key=lambda each: (each.cost, sign * each.score)):
        if not best or sign * point.score < sign * best[-1].score:
            best.append(point)
    return best


def has_reference(record: Record) -> bool:
    """Whether a reference model guided the search, which none did before format 3."""
    return any(rival.model.selection == GUIDED for rival in record.search.rivals)
