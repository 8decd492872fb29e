"""Gathers all that a run found into its record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from platform import python_version

import numpy as np

from fewest.api.evidence import gather_evidence
from fewest.api.request import Request
from fewest.api.running import Findings
from fewest.api.tasks import Final, Work
from fewest.auto.insight import column_names
from fewest.auto.orders import SEARCH_POOL
from fewest.auto.predictor import Predictor
from fewest.core.errors import Notice, counted
from fewest.record import DataSummary, Provenance, Record
from fewest.record.wording import figure

_TRAINING_SCORE_ROWS = 20_000


def make_record(request: Request, findings: Findings, command: str) -> Record:
    work, final, recipe = findings.work, findings.final, request.recipe
    features = column_names(recipe.menu, final.choice.units)
    evidence, from_assessment = gather_evidence(request, findings, features)
    from_audit = [_with_score_without(each, final, work) for each in request.study.notices]
    all_folds_ran = all(each and each.chosen for each in findings.folds)
    spelled = request.options.spelled()
    return Record(
        features=features,
        model=request.model(final.choice),
        metric_name=recipe.metric.name,
        evidence=evidence,
        selection_score=final.choice.selection_score,
        training_score=_training_score(findings.predictor, work),
        notices=(*from_audit, *_search_notices(final, work), *from_assessment),
        cut_short=final.out_of_time or final.out_of_evaluations or not all_folds_ran,
        data=_describe_data(request),
        insight=final.insight,
        provenance=Provenance(command, spelled, recipe.seed, recipe.size_rule, _versions()),
        schema=request.study.schema.select(findings.predictor.columns),
        predictor=findings.predictor,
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
        message = f"The {limit} ended the search; this is the best that it had found."
        yield Notice("cut-short", message)
    if final.failures:
        failed = counted(len(final.failures), "candidate")
        message = f"{failed} could not be fitted. The first failure was: {final.failures[0]}"
        yield Notice("candidates-failed", message)
    if work.recipe.search is not None and work.recipe.menu.space.n_units > SEARCH_POOL:
        message = f"The search saw only the {SEARCH_POOL:,} columns that a filter ranked highest."
        yield Notice("search-screened", message)


def _training_score(predictor: Predictor, work: Work) -> float:
    data, metric = work.data, work.recipe.metric
    if len(data.target) > _TRAINING_SCORE_ROWS:
        shuffled = np.random.default_rng(0).permutation(len(data.target))
        data = data.take(shuffled[:_TRAINING_SCORE_ROWS])
    predictions = predictor.predictions(data.X[:, predictor.columns], metric.needs)
    return metric.value(metric.loss(data.target, predictions, data.rows.weights))


def _describe_data(request: Request) -> DataSummary:
    data, target = request.study.dataset, request.study.schema.target
    assert target is not None
    return DataSummary(
        source=request.source,
        target=target.name,
        n_rows=len(data.target),
        n_columns=len(data.names),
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
