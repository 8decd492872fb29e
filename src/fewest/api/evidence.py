"""From the outer folds' results to the honest estimate, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import replace

from fewest.api.tasks import Done, Final, Work
from fewest.assessment import Plan, compare_folds, summarise
from fewest.core.errors import InputError, Notice
from fewest.core.folds import Folds
from fewest.record import Evidence
from fewest.record.held_out import summarise_held_out
from fewest.stats.estimate import Difference

_MOST_FREQUENCIES = 100


def gather_evidence(
    work: Work, final: Final, folds: Sequence[Done | None], features: Sequence[str]
) -> tuple[Evidence | None, list[Notice]]:
    if work.plan is None and not work.one_pass:
        return None, []
    if final.out_of_time:
        return None, [_withheld("the search was cut short, and no fold ran that same search")]
    if work.plan is None:
        return _from_one_pass(work, final)
    finished = {at: done for at, done in enumerate(folds) if done and done.chosen}
    if len(finished) == len(folds):
        return _from_folds(work, work.plan, list(finished.values()), features)
    if not finished:
        return None, [_withheld("no outer fold finished")]
    plan = _part(work.plan, list(finished))
    try:
        evidence, notices = _from_folds(work, plan, list(finished.values()), features)
    except InputError:
        return None, [_withheld("too few outer folds finished")]
    message = (
        f"The time limit ended the assessment after {len(finished)} of {len(folds)} outer folds. "
        "The estimate describes the same procedure, on the rows that those folds held out."
    )
    return evidence, [Notice("assessment-cut-short", message), *notices]


def _withheld(reason: str) -> Notice:
    remedy = "Allow more time, or use --effort quick."
    message = f"There is no estimate: within the time limit {reason}. {remedy}"
    return Notice("estimate-withheld", message)


def _part(plan: Plan, finished: list[int]) -> Plan:
    return replace(
        plan,
        folds=Folds.from_splits(plan.folds.n_rows, map(plan.split, finished)),
        repeats=tuple(plan.repeats[at] for at in finished),
        description=f"{len(finished)} of the {len(plan)} folds of {plan.description}",
    )


def _from_one_pass(work: Work, final: Final) -> tuple[Evidence, list[Notice]]:
    assert final.corrected is not None
    estimate, baseline = final.corrected.estimate, final.corrected.baseline
    count = final.corrected.n_configurations
    description = (
        f"one cross-validation of {count:,} candidates, with the bootstrap bias correction"
    )
    beats = estimate.low > baseline if work.recipe.metric.gain else estimate.high < baseline
    message = "Nothing shows that the model beats a guess made without any column."
    notices = [] if beats else [Notice("no-better-than-baseline", message)]
    return Evidence(estimate, baseline, description), notices


def _from_folds(
    work: Work, plan: Plan, folds: list[Done], features: Sequence[str]
) -> tuple[Evidence, list[Notice]]:
    data, chosen = work.data, [each.chosen for each in folds if each.chosen]
    found = summarise(
        plan, chosen, data.target, data.n_classes, data.rows, work.recipe.metric, names=data.names
    )
    common = dict(list(found.frequencies.items())[:_MOST_FREQUENCIES])
    frequencies = common | {name: found.frequencies.get(name, 0.0) for name in features}
    assert found.held_out is not None
    evidence = Evidence(
        found.estimate,
        found.baseline.value,
        found.description,
        found.against_baseline,
        None if len(features) == len(data.names) else _against_all_columns(work, plan, folds),
        frequencies if len(plan) > 1 else {},
        found.stability,
        summarise_held_out(found.held_out, data.n_classes, data.rows.weights),
    )
    return evidence, list(found.notices)


def _against_all_columns(work: Work, plan: Plan, folds: list[Done]) -> Difference | None:
    chosen = [each.chosen for each in folds if each.chosen]
    everything = [each.all_columns for each in folds if each.all_columns]
    if len(everything) < len(chosen):
        return None
    data, names = work.data, ("the chosen columns", "all columns")
    return compare_folds(
        plan, chosen, everything, data.target, data.rows, work.recipe.metric, names=names
    )
