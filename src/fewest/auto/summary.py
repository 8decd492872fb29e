"""What the comparison showed besides its winner. Every value is a search score, so optimistic."""

from collections.abc import Sequence

import numpy as np

from fewest.auto.choice import Choice, Chooser
from fewest.auto.designs import DesignMatrix
from fewest.auto.orders import ORDER_TITLES
from fewest.auto.race import CandidateScore
from fewest.auto.size_rule import FEW
from fewest.auto.stages import ranked
from fewest.core.arrays import Floats, Ints, dense
from fewest.core.constraints import Constraints
from fewest.models.base import Pipeline
from fewest.models.predictor import NO_MODEL, ModelSummary
from fewest.models.preparation import STYLE_TITLES
from fewest.record.search import Contribution, CurvePoint, PipelineScore, SearchSummary

_STAND_IN_CORRELATION = 0.9
_STAND_IN_ROWS = 2000


def final_model(choice: Choice, pipelines: Sequence[Pipeline]) -> ModelSummary:
    pipeline = choice.final_pipeline(pipelines)
    return NO_MODEL if pipeline is None else _summarise(pipeline, choice.setting)


def _summarise(pipeline: Pipeline, setting: int) -> ModelSummary:
    family, chosen = pipeline.family, pipeline.settings[setting]
    values = {
        name: f"{each:g}" if isinstance(each, float) else str(each) for name, each in chosen.items()
    }
    return ModelSummary(
        family.name,
        family.title,
        values,
        STYLE_TITLES[pipeline.style],
        ORDER_TITLES[pipeline.order],
    )


def column_names(constraints: Constraints, units: Ints) -> tuple[str, ...]:
    """The units' columns, in the order of the units."""
    return tuple(
        constraints.column_names[column] for unit in units for column in constraints.units[unit]
    )


def summarise_search(chooser: Chooser, choice: Choice) -> SearchSummary:
    race, leanest = chooser.race, chooser.leanest()
    n_candidates, constraints = race.n_evaluations, chooser.config.constraints
    return SearchSummary(
        curve=_curve(chooser),
        leanest=()
        if leanest is None
        else column_names(constraints, chooser.checked_units(leanest)),
        rivals=_rivals(chooser),
        contributions=_contributions(chooser, choice),
        n_candidates=n_candidates,
        n_folds=len(race.splits),
        n_rows=chooser.sample.n_rows,
        cost=None
        if constraints.space.costs is None
        else constraints.space.cost(choice.units.tolist()),
    )


def _score(chooser: Chooser, outputs: Floats) -> float:
    return chooser.config.metric.value(chooser.race.surrogate.metric_loss(outputs))


def _curve(chooser: Chooser) -> tuple[CurvePoint, ...]:
    surrogate, space = chooser.race.surrogate, chooser.config.constraints.space

    def point(units: Ints, outputs: Floats) -> CurvePoint:
        cost = None if space.costs is None else space.cost(units.tolist())
        return CurvePoint(
            len(units), _score(chooser, outputs), surrogate.metric_error(outputs), cost
        )

    points = [point(np.empty(0, dtype=np.intp), surrogate.constant_outputs)]
    points += [point(chooser.units(each.candidate), each.outputs) for each in chooser.along_sizes()]
    return tuple({each.size: each for each in points}.values())


def _rivals(chooser: Chooser) -> tuple[PipelineScore, ...]:
    race, winner = chooser.race, chooser.winner
    best: dict[int, CandidateScore] = {} if winner is None else {winner.candidate.pipeline: winner}
    for _, scored in ranked(race):
        pipeline = scored.candidate.pipeline
        if pipeline not in best and race.is_legal(scored.candidate):
            best |= {each.candidate.pipeline: each for each in race.complete([scored.candidate])}
    return tuple(
        PipelineScore(
            _summarise(chooser.pipelines[pipeline], each.setting),
            each.candidate.size,
            _score(chooser, each.outputs),
            each is winner,
        )
        for pipeline, each in sorted(best.items())
    )


def _contributions(chooser: Chooser, choice: Choice) -> tuple[Contribution, ...]:
    constraints, count = chooser.config.constraints, chooser.config.work.explained
    # In a long list, only the first columns can be missed by more than noise.
    explained = choice.units[: count if len(choice.units) <= FEW else count // 4]
    without = _scores_without(chooser, choice, explained)
    stand_ins = _stand_ins(chooser.all_rows.designs["standard"], explained, choice.units)
    return tuple(
        Contribution(
            constraints.name(unit),
            column_names(constraints, np.array([unit])),
            score,
            tuple(constraints.name(other) for other in others),
        )
        for unit, score, others in zip(explained.tolist(), without, stand_ins, strict=True)
    )


def _scores_without(chooser: Chooser, choice: Choice, explained: Ints) -> list[float | None]:
    """The winner's score, moved by as much as the final columns' score moves without each."""
    race = chooser.race
    if chooser.winner is None or chooser.out_of_time:
        return [None] * len(explained)
    if len(choice.units) == 1:
        return [_score(chooser, race.surrogate.constant_outputs)]
    subsets = [choice.units, *(choice.units[choice.units != unit] for unit in explained)]
    outputs = race.try_subsets(chooser.winner, subsets)
    whole, *rest = (_score(chooser, each) for each in outputs)
    return [_score(chooser, chooser.winner.outputs) + score - whole for score in rest]


def _stand_ins(design: DesignMatrix, explained: Ints, chosen: Ints) -> list[list[int]]:
    X = design.train[np.random.default_rng(0).permutation(design.train.shape[0])[:_STAND_IN_ROWS]]
    means = X.mean(axis=0)
    spreads = np.sqrt(np.maximum((X * X).mean(axis=0) - means**2, 1e-24))
    found = []
    for unit in explained:
        own = design.pieces[unit][:8]
        covariances = (X.T @ (dense(X[:, own]) - means[own])).T / X.shape[0]
        correlations = np.abs(covariances) / np.outer(spreads[own], spreads)
        # A stand-in for a category must follow each of its common levels.
        closeness = np.min([design.by_unit(np.maximum, each) for each in correlations], axis=0)
        closeness[chosen] = 0
        close = np.flatnonzero(closeness >= _STAND_IN_CORRELATION)
        found.append(close[np.argsort(-closeness[close], kind="stable")][:3].tolist())
    return found
