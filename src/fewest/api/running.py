"""Runs a request's tasks on the workers, through a journal, within a time limit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from fewest.api.options import ABOUT_ROWS
from fewest.api.request import Request
from fewest.api.tasks import FINAL, Done, Final, Work, perform
from fewest.api.time_limit import TimeLimit
from fewest.api.watching import STAGE, Watcher
from fewest.auto.predictor import Predictor, fit_choice
from fewest.evaluation.fingerprint import fingerprint
from fewest.evaluation.journal import Journal
from fewest.evaluation.tasks import run_tasks
from fewest.evaluation.workers import Workers
from fewest.storage import RunFolder


@dataclass(frozen=True)
class Findings:
    work: Work
    final: Final
    predictor: Predictor
    folds: Sequence[Done | None]
    """None for an outer fold that the time limit prevented."""


@dataclass(frozen=True)
class Runner:
    request: Request
    workers: Workers
    journal: Journal | None
    watcher: Watcher

    def run(self, limit: TimeLimit | None) -> Findings:
        work = _make_work(self.request)
        if limit is not None:
            return self._run_within(limit, work)
        first, *folds = self._perform(work, work.tasks, self.workers)
        assert first is not None and first.final is not None
        return Findings(work, first.final, self._fit(first.final), folds)

    def _run_within(self, limit: TimeLimit, work: Work) -> Findings:
        """The model comes first, and is made here: whatever the limit, there must be an answer."""
        work = replace(work, ends_at=limit.choosing_ends)
        first = self._perform(work, [FINAL], Workers())[0] or perform(work, FINAL)
        assert first.final is not None
        predictor = self._fit(first.final)
        if first.final.out_of_time:
            return Findings(work, first.final, predictor, [])
        work = replace(work, ends_at=limit.assessing_ends, final=first.final)
        _, *folds = self._perform(work, work.tasks, self.workers)
        return Findings(work, first.final, predictor, folds)

    def _perform(self, work: Work, tasks: list[int], workers: Workers) -> list[Done | None]:
        return run_tasks(
            perform,
            work,
            tasks,
            kind=Done,
            stage=STAGE,
            workers=workers,
            journal=self.journal,
            callback=self.watcher.report,
            deadline=work.deadline,
            tasks_hurry=True,
            on_result=self.watcher.hear,
        )

    def _fit(self, final: Final) -> Predictor:
        request = self.request
        return fit_choice(final.choice, request.pipelines, request.study.dataset, request.recipe)


def _make_work(request: Request) -> Work:
    leaks = (each for each in request.study.notices if each.code == "leak-suspect")
    suspects = tuple(name for each in leaks for name in each.columns)
    one_pass = request.assess == "bbc"
    return Work(request.study.dataset, request.recipe, request.plan, one_pass, suspects)


def open_journal(
    folder: RunFolder | None, request: Request
) -> AbstractContextManager[Journal | None]:
    if folder is None:
        return nullcontext()
    return Journal(folder.journal_path, _identity(request), resume=folder.resume)


def _identity(request: Request) -> dict[str, str]:
    """All that decides the journalled work, by the name under which a change is refused.

    The time limit is no part of it, since work that a limit hurried is not journalled.
    """
    data, options = request.study.dataset, request.options.deciding()
    del options["time_limit"]
    options |= dict.fromkeys(ABOUT_ROWS) | {
        "group": data.rows.groups,
        "time": data.rows.time,
        "weight": data.rows.weights,
        "costs": request.recipe.menu.space.costs,
    }
    return {
        "fewest's version": version("fewest"),
        "the data": fingerprint([data.X, "\n".join(data.names), data.kinds]),
        "the target": fingerprint([data.target, data.classes]),
        **{f"--{name.replace('_', '-')}": _digest(value) for name, value in options.items()},
    }


def _digest(value: Any) -> str:
    if value is None:
        return "not set"
    return str(value) if isinstance(value, str | int | float) else fingerprint(value)
