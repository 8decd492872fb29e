"""Runs a request's tasks on the workers, through a journal, within a time limit."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from fewest.api.request import Request
from fewest.api.tasks import FINAL, Done, Work, choose_on_all_rows, perform
from fewest.assessment import Plan, plan_assessment
from fewest.assessment.plan import check_supported
from fewest.auto.insight import summarise_model
from fewest.auto.pipelines import candidate_pipelines
from fewest.core.progress import Callback, Progress
from fewest.evaluation.journal import Journal, fingerprint
from fewest.evaluation.tasks import run_tasks
from fewest.evaluation.workers import Workers
from fewest.record.wording import counted
from fewest.storage import RunFolder

STAGE = "Choosing and assessing"


def outer_plan(request: Request) -> Plan | None:
    data, recipe = request.study.dataset, request.recipe
    if request.assess == "none":
        return None
    check_supported(data.target, data.n_classes, data.rows, data.classes)
    if request.assess == "bbc":
        return None
    return plan_assessment(
        request.assess,
        data.target,
        data.n_classes,
        data.rows,
        seed=recipe.seed,
        effort=recipe.effort,
    )


def make_work(request: Request, plan: Plan | None, ends_at: float | None) -> Work:
    notices = request.study.notices
    suspects = tuple(
        name for each in notices if each.code == "leak-suspect" for name in each.columns
    )
    return Work(
        request.study.dataset, request.recipe, plan, request.assess == "bbc", suspects, ends_at
    )


def open_journal(
    folder: RunFolder | None, request: Request, options: dict[str, Any]
) -> AbstractContextManager[Journal | None]:
    """``options`` are those that decide the result, so a change in any refuses a resume."""
    if folder is None:
        return nullcontext()
    data = request.study.dataset
    identity = {"fewest's version": version("fewest")}
    identity["the data"] = fingerprint(
        [data.X, data.target, data.classes, data.rows, "\n".join(data.names)]
    )
    for name, value in options.items():
        is_simple = value is None or isinstance(value, str | int | float)
        identity[f"--{name.replace('_', '-')}"] = str(value) if is_simple else fingerprint(value)
    identity["the costs"] = fingerprint(request.recipe.menu.space.costs)
    return Journal(folder.journal_path, identity, resume=folder.resume)


def run(
    work: Work,
    workers: Workers,
    journal: Journal | None,
    callback: Callback | None,
    expected: float,
) -> list[Done | None]:
    """The final choice, then each outer fold; None for a fold that the time limit prevented."""
    tasks = [FINAL, *range(0 if work.plan is None else len(work.plan))]
    watcher = _Watcher(work, callback, expected)
    if work.ends_at is not None and (journal is None or f"{STAGE}/0" not in journal):
        # It runs first and here, since whatever the limit there must be an answer.
        watcher(Progress(STAGE, 0, len(tasks)))
        with threadpool_limits(1):
            work = replace(work, final=choose_on_all_rows(work))
        watcher.hear(0, Done(work.final))
    done = run_tasks(
        perform,
        work,
        tasks,
        kind=Done,
        stage=STAGE,
        workers=workers,
        journal=journal,
        callback=watcher,
        deadline=work.deadline,
        on_result=watcher.hear,
    )
    return [done[0] or Done(work.final), *done[1:]]


class _Watcher:
    """Adds the answer to progress once it is known, and the forecast until a pace is."""

    def __init__(self, work: Work, callback: Callback | None, expected: float) -> None:
        self.work, self.callback, self.expected_end = work, callback, time.monotonic() + expected
        self.best: str | None = None

    def hear(self, position: int, done: Done) -> None:
        if done.final is None or self.callback is None:
            return
        choice, pipelines = done.final.choice, candidate_pipelines(self.work.data, self.work.recipe)
        model = summarise_model(
            None if choice.pipeline is None else pipelines[choice.pipeline], choice.setting
        )
        self.best = f"{counted(len(choice.units), 'column')}, {model.title}"

    def __call__(self, progress: Progress) -> None:
        if self.callback is None:
            return
        left = progress.seconds_left
        if left is None or progress.done < min(4, progress.total or 0):
            end = min(self.expected_end, self.work.deadline or self.expected_end)
            left = end - time.monotonic() if end > time.monotonic() else left
        self.callback(replace(progress, best=self.best, seconds_left=left))
