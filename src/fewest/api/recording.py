"""Fits the final model, and gathers all that a run found into its record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from platform import python_version

import numpy as np

from fewest.api.evidence import gather_evidence
from fewest.api.request import Request
from fewest.api.tasks import Done, Final, Work
from fewest.auto.insight import column_names, summarise_model
from fewest.auto.orders import SEARCH_POOL
from fewest.auto.pipelines import candidate_pipelines
from fewest.auto.predictor import Predictor, fit_choice
from fewest.core.errors import Notice
from fewest.record import DataSummary, Provenance, Record
from fewest.record.wording import figure

_TRAINING_SCORE_ROWS = 20_000


def make_record(
    request: Request,
    work: Work,
    done: Sequence[Done | None],
    command: str,
    options: Mapping[str, str],
) -> Record:
    final, data, recipe = done[0] and done[0].final, work.data, work.recipe
    assert isinstance(final, Final)
    choice, pipelines = final.choice, candidate_pipelines(data, recipe)
    predictor = fit_choice(choice, pipelines, data, recipe)
    features = column_names(recipe.menu, choice.units)
    evidence, findings = gather_evidence(work, final, done[1:], features)
    audit = [_with_score_without(each, final, work) for each in request.study.notices]
    is_whole = all(each and each.chosen for each in done[1:])
    return Record(
        features=features,
        model=summarise_model(
            None if choice.pipeline is None else pipelines[choice.pipeline], choice.setting
        ),
        metric_name=recipe.metric.name,
        evidence=evidence,
        selection_score=choice.selection_score,
        training_score=_training_score(predictor, work),
        notices=(*audit, *_search_notices(final, work), *findings),
        cut_short=final.out_of_time or final.out_of_evaluations or not is_whole,
        data=_describe_data(request),
        insight=final.insight,
        provenance=Provenance(command, dict(options), recipe.seed, recipe.size_rule, _versions()),
        schema=request.study.schema.select(predictor.columns),
        predictor=predictor,
    )


def _with_score_without(notice: Notice, final: Final, work: Work) -> Notice:
    if notice.code != "leak-suspect" or final.score_without_suspects is None:
        return notice
    metric, which = work.recipe.metric, "it" if len(work.suspects) == 1 else "the suspects"
    without, whole = (
        figure(each, metric)
        for each in (final.score_without_suspects, final.choice.selection_score)
    )
    return replace(
        notice,
        message=f"{notice.message} Without {which} the search score is {without}, not {whole}.",
    )


def _search_notices(final: Final, work: Work) -> Iterator[Notice]:
    if final.out_of_time or final.out_of_evaluations:
        limit = "time limit" if final.out_of_time else "limit on evaluations"
        yield Notice(
            "cut-short", f"The {limit} ended the search; this is the best that it had found."
        )
    if final.failures:
        count, cause = len(final.failures), final.failures[0]
        yield Notice(
            "candidates-failed", f"{count:,} candidate(s) could not be fitted. The first: {cause}"
        )
    if work.recipe.search is not None and work.recipe.menu.space.n_units > SEARCH_POOL:
        message = (
            f"The search saw the {SEARCH_POOL:,} columns that a filter ranked highest in each fold."
        )
        yield Notice("search-screened", message)


def _training_score(predictor: Predictor, work: Work) -> float:
    data, metric = work.data, work.recipe.metric
    if len(data.target) > _TRAINING_SCORE_ROWS:
        data = data.take(
            np.random.default_rng(0).permutation(len(data.target))[:_TRAINING_SCORE_ROWS]
        )
    predictions = predictor.predictions(data.X[:, predictor.columns], metric.needs)
    return metric.value(metric.loss(data.target, predictions, data.rows.weights))


def _describe_data(request: Request) -> DataSummary:
    data, target = request.study.dataset, request.study.schema.target
    assert target is not None
    return DataSummary(
        request.source,
        target.name,
        *data.X.shape,
        class_counts=tuple(np.bincount(data.target).tolist()) if data.n_classes else (),
        n_groups=None if data.rows.groups is None else len(np.unique(data.rows.groups)),
        is_timed=data.rows.time is not None,
        is_weighted=data.rows.weights is not None,
        reading=tuple(request.study.reading),
    )


@cache
def _versions() -> dict[str, str]:
    packages = ("fewest", "numpy", "scipy", "scikit-learn", "numba", "polars")
    return {"python": python_version()} | {name: version(name) for name in packages}
