"""From the outer folds' results to the honest estimate, or to the reason that there is none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewest.api.optimism import companion_loss
from fewest.api.setup import Selection
from fewest.assessment.loop import Experiment
from fewest.assessment.pooling import FinalModel, compare_pools
from fewest.assessment.procedure import FoldResult
from fewest.assessment.summary import summarise
from fewest.auto.bbc import Corrected
from fewest.auto.procedure import (
    ALL_COLUMNS,
    CHOSEN,
    KEPT_ALONE,
    WITHOUT_SUSPECTS,
    Conclusion,
    name_of,
)
from fewest.core.arrays import Ints
from fewest.core.errors import InputError, Notice
from fewest.metrics import Metric
from fewest.record import Evidence
from fewest.stats.estimate import Difference

_MOST_FREQUENCIES = 100

Gathered = tuple[Evidence | None, list[Notice]]


def gather_evidence(
    run: Selection,
    conclusion: Conclusion,
    final: FinalModel,
    folds: Sequence[FoldResult | None],
    features: Sequence[str],
    optimism: float,
) -> Gathered:
    """The loss of every model with chosen columns is raised by the ``optimism``."""
    if run.options.assess == "none":
        return None, []
    if conclusion.out_of_time:
        return _withheld("the work was cut short, and no fold did that same work")
    if conclusion.corrected is not None:
        return _from_one_pass(conclusion.corrected, run.config.metric)
    finished = {at: fold for at, fold in enumerate(folds) if fold}
    if len(finished) < len(run.experiment.scheme):
        return _from_some_folds(run, conclusion, final, finished, features, optimism)
    return _from_folds(run, conclusion, final, list(finished.values()), features, optimism)


def kept_columns(run: Selection) -> Ints:
    constraints = run.config.constraints
    columns = [column for unit in constraints.space.kept for column in constraints.units[unit]]
    return np.array(columns, dtype=np.intp)


def seen_from(name: str, companions: dict[str, FoldResult]) -> FoldResult | None:
    """A fold's result for one of its companions. The first that is asked for is the chosen one."""
    if name not in companions:
        return None
    return replace(companions[name], companions={CHOSEN: companions[name]} | companions)


def without_suspects(run: Selection, folds: Sequence[FoldResult | None]) -> float | None:
    """The metric on new rows of a choice that may not use the suspected leaks."""
    loss = companion_loss(run.experiment, folds, WITHOUT_SUSPECTS)
    return None if loss is None else run.config.metric.value(loss)


def _withheld(reason: str) -> Gathered:
    remedy = "Allow more time, or use --effort quick."
    message = f"There is no estimate: within the time limit {reason}. {remedy}"
    return None, [Notice("estimate-withheld", message)]


def _from_one_pass(corrected: Corrected, metric: Metric) -> Gathered:
    estimate, baseline = corrected.estimate, corrected.baseline
    description = (
        f"one cross-validation of {corrected.n_configurations:,} candidates, "
        "with the bootstrap bias correction"
    )
    beats = estimate.low > baseline if metric.gain else estimate.high < baseline
    message = "Nothing shows that the model beats a guess made without any column."
    notices = [] if beats else [Notice("no-better-than-baseline", message)]
    return Evidence(estimate, baseline, description), notices


def _from_some_folds(
    run: Selection,
    conclusion: Conclusion,
    final: FinalModel,
    finished: dict[int, FoldResult],
    features: Sequence[str],
    optimism: float,
) -> Gathered:
    scheme, is_timed = run.experiment.scheme, run.data.rows.time is not None
    if is_timed:
        # Older periods say less of the future, so none counts unless all later ones do.
        missed = max(set(range(len(scheme))) - set(finished))
        finished = {at: fold for at, fold in finished.items() if at > missed}
    if not finished:
        return _withheld(
            "the latest period was not tested" if is_timed else "no outer fold finished"
        )
    part = replace(run, experiment=replace(run.experiment, scheme=scheme.part(list(finished))))
    try:
        evidence, notices = _from_folds(
            part, conclusion, final, list(finished.values()), features, optimism
        )
    except InputError:
        return _withheld("too few outer folds finished")
    tested = "the rows that those folds held out"
    if is_timed:
        tested = f"the latest {len(part.experiment.scheme.folds.held_out):,} rows only"
    message = (
        f"The time limit ended the assessment after {len(finished)} of {len(scheme)} outer folds. "
        f"The estimate describes the same procedure, on {tested}."
    )
    return evidence, [Notice("assessment-cut-short", message), *notices]


def _from_folds(
    run: Selection,
    conclusion: Conclusion,
    final: FinalModel,
    folds: list[FoldResult],
    features: Sequence[str],
    optimism: float,
) -> Gathered:
    data, experiment, kept = run.data, run.experiment, kept_columns(run)
    own = optimism if conclusion.choice.point.size > run.config.n_kept else 0.0
    found = summarise(
        experiment, folds, final=final, kept=kept.tolist(), places=run.study.labelled, optimism=own
    )
    lead = own - optimism
    assert found.held_out is not None
    has_all = len(features) == len(data.names)
    evidence = Evidence(
        estimate=found.estimate,
        baseline=found.baseline.value,
        description=found.description,
        against_baseline=found.against_baseline,
        against_all_columns=None if has_all else _against(ALL_COLUMNS, experiment, folds, lead),
        frequencies=_worth_keeping(found.frequencies, features) if len(folds) > 1 else {},
        stability=found.stability,
        held_out=data.response.summarise(found.held_out, data.rows.weights),
        against_chosen=_against(CHOSEN, experiment, folds, lead, "this size"),
        against_kept=_added_value(conclusion, experiment, folds, own),
        all_columns_models=_models(ALL_COLUMNS, folds),
        inflation=found.inflation,
        optimism=own,
    )
    return evidence, list(found.notices)


def _added_value(
    conclusion: Conclusion, experiment: Experiment, folds: list[FoldResult], optimism: float
) -> Difference | None:
    """Against the kept columns and covariates alone, of a model that has them all and the panel."""
    whole = name_of(conclusion.choice.point._replace(is_shipped=False))
    views = [seen_from(whole, fold.companions) for fold in folds]
    if not all(views):
        return None
    return _against(KEPT_ALONE, experiment, list(filter(None, views)), optimism)


def _worth_keeping(frequencies: dict[str, float], features: Sequence[str]) -> dict[str, float]:
    commonest = dict(list(frequencies.items())[:_MOST_FREQUENCIES])
    return commonest | {name: frequencies.get(name, 0.0) for name in features}


def _models(companion: str, folds: list[FoldResult]) -> tuple[str, ...]:
    counts = Counter(
        fold.companions[companion].model for fold in folds if companion in fold.companions
    )
    return tuple(title for title, _ in counts.most_common() if title)


def _against(
    companion: str,
    experiment: Experiment,
    folds: list[FoldResult],
    optimism: float,
    name: str = CHOSEN,
) -> Difference | None:
    """``optimism`` is that of the folds, less that of their companions."""
    if not all(companion in fold.companions for fold in folds):
        return None
    others = [fold.companions[companion] for fold in folds]
    pool = replace(experiment.pooled(folds), optimism=optimism)
    found = compare_pools(pool, experiment.pooled(others), (name, companion))
    is_itself = all(
        one.predictions is other.predictions for one, other in zip(folds, others, strict=True)
    )
    return replace(found, low=0.0, high=0.0) if is_itself else found
