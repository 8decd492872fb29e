"""What the comparison showed besides its winner. Every value is a search score, so optimistic."""

from dataclasses import replace

import numpy as np

from fewest.auto.choice import Chooser
from fewest.auto.comparison import Tuned
from fewest.auto.config import Point
from fewest.auto.portfolio import Portfolio
from fewest.auto.predictor import Choice
from fewest.core.arrays import Floats, Ints
from fewest.core.constraints import Constraints
from fewest.core.errors import series
from fewest.models.base import Family
from fewest.models.predictor import GUIDED, NO_MODEL, ModelSummary
from fewest.models.preparation import STYLE_TITLES
from fewest.record.search import Contribution, CurvePoint, PipelineScore, SearchSummary


def final_model(choice: Choice, portfolio: Portfolio) -> ModelSummary:
    if choice.pipeline is None:
        return NO_MODEL
    pipeline, members = portfolio.pipelines[choice.pipeline], choice.members(portfolio)
    family, names = pipeline.family, series(member.name for member, _, _ in members)
    settings = {
        f"{member.name} {name}" if members[1:] else name: f"{value:g}"
        if isinstance(value, float)
        else str(value)
        for member, setting, _ in members
        for name, value in setting.items()
    }
    return ModelSummary(
        family.name,
        f"an average of {names} models" if members[1:] else members[0][0].title,
        settings,
        STYLE_TITLES[pipeline.style],
        _selection(family, portfolio),
    )


def _selection(family: Family, portfolio: Portfolio) -> str:
    if portfolio.config.search is not None:
        return "the requested search"
    if family.has_own_path:
        return "forward search around that model"
    return GUIDED


def column_names(constraints: Constraints, units: Ints) -> tuple[str, ...]:
    """The units' columns, in the order of the units."""
    return tuple(constraints.column_names[at] for at in constraints.units.take(units).members)


def summarise_search(
    chooser: Chooser, choice: Choice, contributions: tuple[Contribution, ...]
) -> SearchSummary:
    constraints = chooser.config.constraints
    leanest = chooser.at(chooser.shipped(chooser.lean.size)) or choice
    return SearchSummary(
        curve=_curve(chooser),
        leanest=column_names(constraints, leanest.units),
        rivals=_rivals(chooser, choice),
        contributions=contributions,
        n_candidates=sum(map(len, chooser.rivals.values())),
        n_folds=len(chooser.comparison.splits),
        n_rows=chooser.sample.n_rows,
        cost=cost_of(choice.units, constraints),
    )


def cost_of(units: Ints, constraints: Constraints) -> float | None:
    return None if constraints.space.costs is None else constraints.space.cost(units.tolist())


def _curve(chooser: Chooser) -> tuple[CurvePoint, ...]:
    surrogate, config = chooser.comparison.surrogate, chooser.config

    def point(units: Ints, outputs: Floats) -> CurvePoint:
        units = units[~np.isin(units, config.covariates)]
        score, error = chooser.score(outputs), surrogate.metric_error(outputs)
        return CurvePoint(len(units), score, error, cost_of(units, config.constraints))

    points = [point(np.empty(0, dtype=np.intp), surrogate.constant_outputs)]
    points += [point(chooser.units(tuned), tuned.outputs) for tuned in chooser.along_sizes]
    return tuple({own.size: own for own in points}.values())


def _rivals(chooser: Chooser, choice: Choice) -> tuple[PipelineScore, ...]:
    """Each pipeline at its best size, or at the chosen size if it is the chosen one."""

    def is_chosen(tuned: Tuned) -> bool:
        return (tuned.pipeline, tuned.point) == (choice.pipeline, choice.point)

    tried = [
        tuned
        for point, rivals in chooser.rivals.items()
        for tuned in rivals
        if point == choice.point or point == Point(min(point.size, chooser.config.largest))
    ]
    tried.sort(key=lambda tuned: (not is_chosen(tuned), tuned.loss, tuned.point.size), reverse=True)
    best = {tuned.pipeline: tuned for tuned in tried}
    found = [
        (replace(chooser.choice(tuned, tuned.point), refit_factor=1), tuned)
        for _, tuned in sorted(best.items())
    ]
    return tuple(
        PipelineScore(
            final_model(own, chooser.portfolio),
            len(own.units),
            own.selection_score,
            is_chosen(tuned),
        )
        for own, tuned in found
    )
