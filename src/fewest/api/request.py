"""From a user's options to all that the work needs. What cannot be done is refused here."""

from dataclasses import dataclass
from typing import Any

from fewest.api.constraints import constrained_menu, named_bundles, unbundled
from fewest.api.estimators import named_models
from fewest.api.options import Options, read_options
from fewest.assessment import Plan, plan_assessment
from fewest.assessment.plan import check_supported
from fewest.auto.choice import Choice
from fewest.auto.insight import ModelSummary, final_model
from fewest.auto.orders import SEARCH_POOL
from fewest.auto.pipelines import Pipeline, candidate_pipelines
from fewest.auto.recipe import Recipe
from fewest.core.dataset import Dataset
from fewest.core.metrics import get_metric
from fewest.core.space import Space
from fewest.search import get_strategy
from fewest.tables import Study, Table, build_study, read_table


@dataclass(frozen=True)
class Request:
    options: Options
    source: str
    study: Study
    recipe: Recipe
    pipelines: list[Pipeline]
    plan: Plan | None
    """The outer folds, where the assessment has any."""

    @property
    def assess(self) -> str:
        return self.options.assess

    def model(self, choice: Choice) -> ModelSummary:
        return final_model(choice, self.pipelines)


def make_request(data: Any, options: Options) -> Request:
    table = read_table(data, read_options(options.reading))
    study = _study(table, options)
    recipe = _recipe(table, study, options)
    if recipe.search is not None:
        get_strategy(recipe.search).check(_searched(recipe.menu.space))
    pipelines = candidate_pipelines(study.dataset, recipe)
    plan = _outer_plan(study.dataset, options)
    return Request(options, table.source, study, recipe, pipelines, plan)


def _study(table: Table, options: Options) -> Study:
    bundles = named_bundles(options.bundle)
    return build_study(
        table,
        target=options.target,
        labels=options.labels,
        task=options.task,
        positive=options.positive,
        group=options.group,
        time=options.time,
        weight=options.weight,
        keep=unbundled(options.keep, bundles),
        drop=unbundled(options.drop, bundles),
    )


def _recipe(table: Table, study: Study, options: Options) -> Recipe:
    return Recipe(
        metric=get_metric(options.metric, study.dataset.task),
        menu=constrained_menu(options, table, study),
        models=named_models(options.models),
        planned_rows=len(study.dataset.target),
        search=options.search,
        tune=options.tune,
        size_rule=options.size_rule,
        effort=options.effort,
        seed=int(options.seed),
        max_evaluations=options.max_evaluations,
    )


def _searched(space: Space) -> Space:
    """A space as large as the one that a search is given once a wide table is screened."""
    if space.n_units <= SEARCH_POOL:
        return space
    kept = tuple(range(len(space.kept)))
    n_units = max(SEARCH_POOL, len(kept))
    return Space(n_units, min(space.max_size, n_units), kept)


def _outer_plan(data: Dataset, options: Options) -> Plan | None:
    if options.assess != "none":
        check_supported(data.target, data.n_classes, data.rows, data.classes)
    if options.assess in ("none", "bbc"):
        return None
    return plan_assessment(
        options.assess,
        data.target,
        data.n_classes,
        data.rows,
        seed=options.seed,
        effort=options.effort,
    )
