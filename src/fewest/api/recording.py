"""Gathers all that a run found into its record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from platform import python_version

import numpy as np

from fewest.api.advice import length_notices, list_notices
from fewest.api.core import grouped, with_core
from fewest.api.evidence import gather_evidence, seen_from, without_suspects
from fewest.api.optimism import size_optimism
from fewest.api.options import ABOUT_ROWS
from fewest.api.rows import residual_model
from fewest.api.setup import Selection
from fewest.assessment.held_out import held_out_columns
from fewest.assessment.pairing import BlockTotals
from fewest.assessment.pooling import FinalModel
from fewest.assessment.procedure import FoldResult
from fewest.auto.procedure import Conclusion
from fewest.auto.searched import SEARCH_SHORTLIST
from fewest.auto.summary import column_names, cost_of, final_model
from fewest.core.arrays import Array, Ints, Matrix
from fewest.core.errors import Notice, counted
from fewest.data.profile import ColumnProfile, extremes
from fewest.metrics import Needs
from fewest.models.predictor import Predictor
from fewest.record import DataSummary, Evidence, Provenance, Record
from fewest.record.effects import with_effects
from fewest.record.run import Unsaved
from fewest.record.training import DESCRIBED, TrainingSummary
from fewest.record.wording import figure
from fewest.targets import Survival
from fewest.targets.follow_up import short_follow_up, well_followed_until
from fewest.validation.conformal import common_sign
from fewest.validation.reference import Reference
from fewest.validation.summary import validate
from fewest.validation.tested import TestedInFolds

_TRAINING_SCORE_ROWS = 20_000
_THRESHOLD_ROWS = 5000
_UNAFFECTED = {"control", "healthy", "normal", "good", "ok", "pass", "paid", "legit", "retained"}


def make_record(
    run: Selection,
    final: Conclusion,
    predictors: dict[str, Predictor],
    folds: Sequence[FoldResult | None],
    command: str,
) -> Record:
    """``predictors`` has the model of each of the conclusion's choices."""
    chosen, *others = final.choices
    folds = [fold and seen_from(chosen, fold.companions) for fold in folds]
    has_picked = final.choice.point.size > run.config.n_kept
    optimism = size_optimism(run.portfolio, run.experiment, folds) if has_picked else 0.0
    record_of = partial(_record, run, command=command, optimism=optimism)
    record = record_of(final, predictors[chosen], grouped(folds, final.examination))
    record = with_core(replace(record, size_reason=final.size_reason), run, final.examination)
    record = replace(record, notices=(*record.notices, *list_notices(record)))
    points = [_on_the_curve(record, final)]
    for name in others:
        choice, constraints = final.choices[name], run.config.constraints
        search = replace(
            final.search,
            rivals=tuple(replace(rival, chosen=False) for rival in final.search.rivals),
            contributions=(),
            leanest=column_names(constraints, choice.units),
            cost=cost_of(choice.units, constraints),
        )
        own = replace(final, choices={name: choice}, search=search, score_without_suspects=None)
        judged = [fold and seen_from(name, fold.companions) for fold in folds]
        points.append(_on_the_curve(record_of(own, predictors[name], judged), own))
    points.sort(key=lambda point: (point.budget or 0, point.size))
    sizes = tuple(point for point in points if point.budget is None)
    record = replace(record, sizes=sizes, kits=tuple(points[len(sizes) :]))
    if record.evidence is not None:
        record = replace(record, evidence=replace(record.evidence, against_chosen=None))
    record = replace(record, training=_describe_training(run, record))
    return replace(record, notices=(*record.notices, *length_notices(record)))


def _on_the_curve(record: Record, final: Conclusion) -> Record:
    return replace(record, size=len(final.choice.units), budget=final.choice.point.budget)


def _record(
    run: Selection,
    final: Conclusion,
    predictor: Predictor,
    folds: Sequence[FoldResult | None],
    command: str,
    optimism: float,
) -> Record:
    config, X = run.config, run.data.X[:, predictor.columns]
    final_model_says = _predicting(predictor, X)

    def says(rows: Ints) -> Array:
        return final_model_says(rows, config.metric.needs)

    features = column_names(config.constraints, final.choice.units)
    evidence, from_assessment = gather_evidence(run, final, says, folds, features, optimism)
    from_audit = [
        _with_figure_without(notice, final, run, folds, evidence) for notice in run.study.notices
    ]
    spelled, summary = run.options.spelled(), _describe_data(run)
    constraints = config.constraints
    covariates = np.array(config.covariates, dtype=np.intp)
    bundled = [unit for unit in final.choice.units.tolist() if unit in constraints.bundle_names]
    record = Record(
        features=features,
        model=final_model(final.choice, run.portfolio),
        metric_name=config.metric.name,
        evidence=evidence,
        selection_score=final.choice.selection_score,
        training_score=_training_score(says, run),
        notices=(
            *from_audit,
            *_search_notices(final, run),
            *from_assessment,
            *_threshold_notices(predictor, X, run),
        ),
        cut_short=final.out_of_time or final.out_of_evaluations or not all(folds),
        data=summary,
        search=final.search,
        provenance=Provenance(command, spelled, config.seed, config.rule, _versions()),
        schema=run.study.schema.select(predictor.columns).with_extremes(*extremes(X)),
        predictor=predictor,
        bundles={constraints.name(at): column_names(constraints, np.array([at])) for at in bundled},
        rule=run.options.rule,
        kept=column_names(
            constraints, np.setdiff1d(constraints.space.kept, covariates).astype(np.intp)
        ),
        adjusted_for=column_names(constraints, covariates),
        profile=ColumnProfile.of(X, summary.n_groups),
        own_metric=config.metric.own,
        unsaved=Unsaved(
            config.metric,
            held_out_columns(run.experiment.scheme, folds, run.data, run.study.labelled),
            {name: own for name, own in run.options.deciding().items() if name not in ABOUT_ROWS},
        ),
    )
    record = with_effects(record, X)
    finished = {at: fold for at, fold in enumerate(folds) if fold}
    if evidence is None or not finished:
        return replace(record, reference=_reference(record, X, run, None))
    scheme, data = run.experiment.scheme.part(list(finished)), run.data
    results, needs = list(finished.values()), config.metric.needs
    tested = TestedInFolds.of(scheme, results, data.response, data.rows, needs, final_model_says)
    return replace(
        record,
        notices=(*record.notices, *_tested_notices(tested, record)),
        validation=validate(
            tested, config.metric, predictor.decision, record.rule, run.study.membership
        ),
        reference=_reference(record, X, run, tested),
        misses=residual_model(record, X, tested, common_sign(data.response)),
        blocks=BlockTotals.of(replace(run.experiment, scheme=scheme).pooled(results), scheme),
    )


def _reference(
    record: Record, X: Matrix, run: Selection, tested: TestedInFolds | None
) -> Reference:
    data = run.data
    return Reference.of(record.predictor, record.schema, X, data.response, data.weights, tested)


def _predicting(predictor: Predictor, X: Matrix) -> Callable[[Ints, Needs], Array]:
    """Predictions for some rows. The model runs once at most on each."""
    outputs = np.empty((1, X.shape[0], predictor.outputs(X[:1]).shape[2]))
    is_known = np.zeros(X.shape[0], dtype=bool)

    def says(rows: Ints, needs: Needs) -> Array:
        if (new := np.unique(rows[~is_known[rows]])).size:
            outputs[:, new], is_known[new] = predictor.outputs(X[new]), True
        return predictor.decision.predictions(outputs[:, rows], needs)[0]

    return says


def _with_figure_without(
    notice: Notice,
    final: Conclusion,
    run: Selection,
    folds: Sequence[FoldResult | None],
    evidence: Evidence | None,
) -> Notice:
    if notice.code != "leak-suspect" or final.score_without_suspects is None:
        return notice
    leaks = [name for own in run.study.notices if own.code == notice.code for name in own.columns]
    metric, which = run.config.metric, "it" if len(leaks) == 1 else "the suspects"
    what, figures = "the search score", (final.score_without_suspects, final.choice.selection_score)
    if evidence is not None and (held_out := without_suspects(run, folds)) is not None:
        what, figures = f"the {metric.title} on new rows", (held_out, evidence.estimate.value)
    without, whole = (figure(value, metric) for value in figures)
    return replace(
        notice, message=f"{notice.message} Without {which} {what} is {without}, not {whole}."
    )


def _search_notices(final: Conclusion, run: Selection) -> Iterator[Notice]:
    if final.out_of_time or final.out_of_evaluations:
        limit = "time limit" if final.out_of_time else "limit on evaluations"
        message = f"The {limit} ended the work early; this is the best model that was found."
        yield Notice("cut-short", message)
    if final.failures:
        failed = counted(len(final.failures), "candidate")
        message = f"{failed} could not be fitted. The first failure was: {final.failures[0]}"
        yield Notice("candidates-failed", message)
    if run.config.search is not None and run.config.constraints.space.n_units > SEARCH_SHORTLIST:
        message = (
            f"The search saw only the {SEARCH_SHORTLIST:,} columns that a filter ranked highest."
        )
        yield Notice("search-screened", message)
    for family in dict.fromkeys(pipeline.family for pipeline in run.portfolio.pipelines):
        yield from family.notices


def _tested_notices(tested: TestedInFolds, record: Record) -> Iterator[Notice]:
    """Under time order the tested rows are the latest, and were followed the least."""
    is_known = any(notice.code == "short-follow-up" for notice in record.notices)
    if isinstance(target := tested.target, Survival) and not is_known:
        until = well_followed_until(target.values)
        yield from short_follow_up(target.horizon, until, "the tested rows")


def _threshold_notices(predictor: Predictor, X: Matrix, run: Selection) -> Iterator[Notice]:
    if (rule := run.options.rule) is None:
        return
    rows = np.random.default_rng(0).permutation(X.shape[0])[:_THRESHOLD_ROWS]
    said, data = predictor.predictions(X[rows], "label"), run.data
    if (
        positive := str(np.asarray(data.classes)[1])
    ).lower() in _UNAFFECTED and run.options.positive is None:
        message = (
            f"The threshold takes {positive!r} for the positive class, since it is last in the "
            "alphabet. If the other class is the one to find, name it with --positive."
        )
        yield Notice("positive-class", message)
    n_members = predictor.decision.n_held_out * np.mean(data.target == rule.side)
    is_sampled = 0 < predictor.decision.n_held_out < data.n_rows / 2
    if is_sampled and (problem := rule.shortfall(n_members, "those that were held out")):
        yield Notice("rate-missed", problem)
    remedy = "Use a larger size, whose probabilities are finer, or another threshold."
    if np.ptp(said) == 0:
        message = f"At its threshold, {rule}, the model gives every training row the same class."
        yield Notice("one-class-predicted", f"{message} {remedy}")
    elif (rate := rule.missed_rate(data.target[rows], said, data.weights[rows])) is not None:
        message = f"At its threshold, {rule}, the model reaches only {rate:.0%} on its own rows."
        yield Notice("rate-missed", f"{message} {remedy}")


def _training_score(says: FinalModel, run: Selection) -> float:
    data, metric, rows = run.data, run.config.metric, np.arange(run.data.n_rows)
    if len(rows) > _TRAINING_SCORE_ROWS:
        rows = np.random.default_rng(0).permutation(rows)[:_TRAINING_SCORE_ROWS]
    return metric.value(metric.loss(data.target[rows], says(rows), data.rows.take(rows).weights))


def _describe_data(run: Selection) -> DataSummary:
    data, target = run.data, run.study.schema.target
    assert target is not None
    return DataSummary(
        source=run.source,
        target=target.name,
        n_rows=data.n_rows,
        n_columns=len(data.names),
        class_counts=tuple(np.bincount(data.target).tolist()) if data.n_classes else (),
        n_groups=None if data.rows.groups is None else len(np.unique(data.rows.groups)),
        is_timed=data.rows.time is not None,
        is_weighted=data.rows.weights is not None,
        reading=tuple(run.study.reading),
    )


def _describe_training(run: Selection, record: Record) -> TrainingSummary:
    points = record.points
    names = {name for point in points for name in point.features[:DESCRIBED]}
    used = {column for point in points for column in point.predictor.columns.tolist()}
    columns = sorted(column for column in used if run.data.names[column] in names)
    return TrainingSummary.of(run.data, record.data.target, run.study.schema.types, columns)


@cache
def _versions() -> dict[str, str]:
    packages = ("fewest", "numpy", "scipy", "scikit-learn", "numba", "polars")
    return {"python": python_version()} | {name: version(name) for name in packages}
