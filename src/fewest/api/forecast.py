"""What a run will do and cost, told before it starts and as it goes."""

import math
import time
from dataclasses import dataclass, replace

import psutil
from scipy import sparse

from fewest.api.setup import Selection
from fewest.api.time_limit import TimeLimit
from fewest.auto.procedure import Conclusion
from fewest.auto.summary import final_model
from fewest.auto.timing import probe
from fewest.core.arrays import Matrix
from fewest.core.errors import Notice, counted
from fewest.core.progress import Callback, Progress, duration

_WORKER_START_SECONDS = 2.0
_SECONDS_PER_CELL = 1e-7
"""Copying, preparing and fitting one cell of a table too large to be compared on whole."""
_WORKING_COPIES = 5
"""A worker holds its rows, and the sample that it compares on, prepared in a few styles."""


@dataclass(frozen=True)
class Forecast:
    """The plan of a run. Its time and memory are estimates from a short trial on this machine."""

    rows: int
    columns: int
    pipelines: int
    candidates: int
    """Combinations of pipeline, size and setting that the choice on all rows compares."""
    choices: int
    """How often the whole choice runs: once on all rows, and once in each outer fold."""
    fits: int
    assessment: str
    jobs: int
    seconds: float
    memory_bytes: int
    warnings: tuple[Notice, ...]

    def __str__(self) -> str:
        return (
            f"{self.rows:,} rows x {self.columns:,} columns; "
            f"{counted(self.candidates, 'candidate')} in {counted(self.pipelines, 'pipeline')}, "
            f"compared {counted(self.choices, 'time')}; "
            f"about {self.fits:,} fits, {duration(self.seconds)} and "
            f"{self.memory_bytes / 1e9:.1f} GB with {counted(self.jobs, 'job')}"
        )


def forecast(run: Selection, jobs: int) -> Forecast:
    data, scheme = run.data, run.experiment.scheme
    trial, n_folds = probe(data, run.portfolio), len(scheme)
    jobs, share = min(jobs, 1 + n_folds), trial.rows_compared / data.n_rows
    bulk = _SECONDS_PER_CELL * data.X.size * (share < 1)
    fold_share = 1.0 if not n_folds or share < 1 else len(scheme.split(0)[0]) / data.n_rows
    final, fold = trial.seconds[0], trial.seconds[1] * fold_share + bulk
    later = math.ceil(max(n_folds - (jobs - 1), 0) / jobs)
    seconds = final + later * fold + bulk + _WORKER_START_SECONDS * (jobs > 1)
    size, present = _bytes(data.X), psutil.Process().memory_info().rss
    per_job = max(present - size, 0) + size * (1 + _WORKING_COPIES * share)
    return Forecast(
        rows=data.X.shape[0],
        columns=data.X.shape[1],
        pipelines=len(run.portfolio.pipelines),
        candidates=trial.n_candidates,
        choices=1 + n_folds,
        fits=trial.n_fits[0] + n_folds * trial.n_fits[1],
        assessment=scheme.description if n_folds else run.options.assess,
        jobs=jobs,
        seconds=seconds,
        memory_bytes=int(size + jobs * per_job),
        warnings=tuple(run.study.notices),
    )


def _bytes(X: Matrix) -> int:
    return X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes


_TASKS_FOR_A_PACE = 4


class Watcher:
    def __init__(self, run: Selection, callback: Callback | None) -> None:
        self.run, self.callback = run, callback
        self._n_tasks = 1 + len(run.experiment.scheme)
        self._expected_end, self._done = 0.0, -1
        self._best: str | None = None

    def announce(self, jobs: int, limit: TimeLimit | None) -> None:
        """Give the plan. Under a time limit, none of the time is spent on a trial."""
        if self.callback is None:
            return
        if limit is None:
            ahead = forecast(self.run, jobs)
            plan, seconds = str(ahead), ahead.seconds
        else:
            plan, seconds = self._plan_within(limit), limit.started + limit.seconds - time.time()
        self._expected_end = time.monotonic() + seconds
        self.callback(Progress(f"Plan: {plan}", seconds_left=max(seconds, 0.0)))

    def hear(self, conclusion: Conclusion) -> None:
        columns = self.run.config.constraints.units.columns(conclusion.choice.units)
        model = final_model(conclusion.choice, self.run.portfolio)
        self._best = f"{counted(len(columns), 'column')}, {model.title}"

    def report(self, progress: Progress) -> None:
        if self.callback is None or progress.done == self._done:
            return
        self._done = progress.done
        left, expected = progress.seconds_left, self._expected_end - time.monotonic()
        has_pace = left is not None and progress.done >= min(_TASKS_FOR_A_PACE, self._n_tasks)
        if not has_pace and expected > 0:
            left = expected
        self.callback(replace(progress, total=self._n_tasks, best=self._best, seconds_left=left))

    def _plan_within(self, limit: TimeLimit) -> str:
        n_rows, n_columns = self.run.data.X.shape
        return (
            f"{n_rows:,} rows x {n_columns:,} columns; "
            f"{counted(len(self.run.portfolio.pipelines), 'pipeline')}, "
            f"compared up to {counted(self._n_tasks, 'time')} within {duration(limit.seconds)}"
        )
