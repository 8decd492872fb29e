"""From the outer folds' results to the honest estimate, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.api.setup import Selection
from fewest.assessment.loop import Experiment
from fewest.assessment.pooling import compare_pools
from fewest.assessment.procedure import FoldResult
from fewest.assessment.summary import summarise
from fewest.auto.bbc import Corrected
from fewest.auto.procedure import ALL_COLUMNS, CHOSEN, Conclusion
from fewest.core.errors import InputError, Notice
from fewest.metrics import Metric
from fewest.record import Evidence
from fewest.stats.estimate import Difference

_MOST_FREQUENCIES = 100

Gathered = tuple[Evidence | None, list[Notice]]


def gather_evidence(
    run: Selection,
    conclusion: Conclusion,
    folds: Sequence[FoldResult | None],
    features: Sequence[str],
) -> Gathered:
    if run.options.assess == "none":
        return None, []
    if conclusion.out_of_time:
        return _withheld("the search was cut short, and no fold ran that same search")
    if conclusion.corrected is not None:
        return _from_one_pass(conclusion.corrected, run.config.metric)
    finished = {at: fold for at, fold in enumerate(folds) if fold}
    if len(finished) < len(run.experiment.scheme):
        return _from_some_folds(run, finished, features)
    return _from_folds(run, list(finished.values()), features)


def seen_from(companion: str, fold: FoldResult | None) -> FoldResult | None:
    """A fold's result for one of its companions, among which the chosen model then stands."""
    if fold is None or companion not in fold.companions:
        return None
    return replace(fold.companions[companion], companions=fold.companions | {CHOSEN: fold})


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
    run: Selection, finished: dict[int, FoldResult], features: Sequence[str]
) -> Gathered:
    if not finished:
        return _withheld("no outer fold finished")
    scheme = run.experiment.scheme
    part = replace(run, experiment=replace(run.experiment, scheme=scheme.part(list(finished))))
    try:
        evidence, notices = _from_folds(part, list(finished.values()), features)
    except InputError:
        return _withheld("too few outer folds finished")
    message = (
        f"The time limit ended the assessment after {len(finished)} of {len(scheme)} outer folds. "
        "The estimate describes the same procedure, on the rows that those folds held out."
    )
    return evidence, [Notice("assessment-cut-short", message), *notices]


def _from_folds(run: Selection, folds: list[FoldResult], features: Sequence[str]) -> Gathered:
    data, experiment = run.data, run.experiment
    found = summarise(experiment, folds, places=run.study.labelled)
    assert found.held_out is not None
    has_all = len(features) == len(data.names)
    evidence = Evidence(
        estimate=found.estimate,
        baseline=found.baseline.value,
        description=found.description,
        against_baseline=found.against_baseline,
        against_all_columns=None if has_all else _against(ALL_COLUMNS, experiment, folds),
        frequencies=_worth_keeping(found.frequencies, features) if len(folds) > 1 else {},
        stability=found.stability,
        held_out=data.response.summarise(found.held_out, data.rows.weights),
        against_chosen=_against(CHOSEN, experiment, folds, "this size"),
    )
    return evidence, list(found.notices)


def _worth_keeping(frequencies: dict[str, float], features: Sequence[str]) -> dict[str, float]:
    commonest = dict(list(frequencies.items())[:_MOST_FREQUENCIES])
    return commonest | {name: frequencies.get(name, 0.0) for name in features}


def _against(
    companion: str, experiment: Experiment, folds: list[FoldResult], name: str = CHOSEN
) -> Difference | None:
    if not all(companion in fold.companions for fold in folds):
        return None
    other = experiment.pooled([fold.companions[companion] for fold in folds])
    return compare_pools(experiment.pooled(folds), other, (name, companion))
