"""From the outer folds' results to the honest estimate, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.api.request import Request
from fewest.api.running import Findings
from fewest.api.tasks import Done
from fewest.assessment import Plan, compare_folds, summarise
from fewest.auto.one_pass import Corrected
from fewest.core.errors import InputError, Notice
from fewest.core.folds import Folds
from fewest.core.metrics import Metric
from fewest.record import Evidence
from fewest.record.held_out import summarise_held_out
from fewest.stats.estimate import Difference

_MOST_FREQUENCIES = 100

Gathered = tuple[Evidence | None, list[Notice]]


def gather_evidence(request: Request, findings: Findings, features: Sequence[str]) -> Gathered:
    final, plan = findings.final, request.plan
    if request.assess == "none":
        return None, []
    if final.out_of_time:
        return _withheld("the search was cut short, and no fold ran that same search")
    if plan is None:
        assert final.corrected is not None
        return _from_one_pass(final.corrected, request.recipe.metric)
    finished = {at: done for at, done in enumerate(findings.folds) if done and done.chosen}
    if len(finished) < len(plan):
        return _from_some_folds(request, plan, finished, features)
    return _from_folds(request, plan, list(finished.values()), features)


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
    request: Request, plan: Plan, finished: dict[int, Done], features: Sequence[str]
) -> Gathered:
    if not finished:
        return _withheld("no outer fold finished")
    part = replace(
        plan,
        folds=Folds.from_splits(plan.folds.n_rows, map(plan.split, finished)),
        repeats=tuple(plan.repeats[at] for at in finished),
        description=f"{len(finished)} of the {len(plan)} folds of {plan.description}",
    )
    try:
        evidence, notices = _from_folds(request, part, list(finished.values()), features)
    except InputError:
        return _withheld("too few outer folds finished")
    message = (
        f"The time limit ended the assessment after {len(finished)} of {len(plan)} outer folds. "
        "The estimate describes the same procedure, on the rows that those folds held out."
    )
    return evidence, [Notice("assessment-cut-short", message), *notices]


def _from_folds(
    request: Request, plan: Plan, folds: list[Done], features: Sequence[str]
) -> Gathered:
    data, chosen = request.study.dataset, [each.chosen for each in folds if each.chosen]
    rows = (data.target, data.n_classes, data.rows)
    found = summarise(
        plan, chosen, *rows, request.recipe.metric, names=data.names, places=request.study.labelled
    )
    assert found.held_out is not None
    has_all = len(features) == len(data.names)
    evidence = Evidence(
        estimate=found.estimate,
        baseline=found.baseline.value,
        description=found.description,
        against_baseline=found.against_baseline,
        against_all_columns=None if has_all else _against_all_columns(request, plan, folds),
        frequencies=_worth_keeping(found.frequencies, features) if len(plan) > 1 else {},
        stability=found.stability,
        held_out=summarise_held_out(found.held_out, data.n_classes, data.rows.weights),
    )
    return evidence, list(found.notices)


def _worth_keeping(frequencies: dict[str, float], features: Sequence[str]) -> dict[str, float]:
    commonest = dict(list(frequencies.items())[:_MOST_FREQUENCIES])
    return commonest | {name: frequencies.get(name, 0.0) for name in features}


def _against_all_columns(request: Request, plan: Plan, folds: list[Done]) -> Difference | None:
    chosen = [each.chosen for each in folds if each.chosen]
    everything = [each.all_columns for each in folds if each.all_columns]
    if len(everything) < len(chosen):
        return None
    data, metric = request.study.dataset, request.recipe.metric
    names = ("the chosen columns", "all columns")
    return compare_folds(plan, chosen, everything, data.target, data.rows, metric, names=names)
