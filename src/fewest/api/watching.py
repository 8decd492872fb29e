"""What a run tells its callback: the plan, then each step with the answer and the time left."""

import time
from dataclasses import replace

from fewest.api.forecast import forecast
from fewest.api.setup import Run
from fewest.api.time_limit import TimeLimit
from fewest.auto.procedure import Conclusion
from fewest.auto.summary import final_model
from fewest.core.errors import counted
from fewest.core.progress import Callback, Progress, duration

_TASKS_FOR_A_PACE = 4


class Watcher:
    def __init__(self, run: Run, callback: Callback | None) -> None:
        self.run, self.callback = run, callback
        self._n_tasks = 1 + len(run.experiment.scheme)
        self._expected_end = 0.0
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
        model = final_model(conclusion.choice, self.run.pipelines)
        self._best = f"{counted(len(columns), 'column')}, {model.title}"

    def report(self, progress: Progress) -> None:
        if self.callback is None:
            return
        left, expected = progress.seconds_left, self._expected_end - time.monotonic()
        has_pace = left is not None and progress.done >= min(_TASKS_FOR_A_PACE, self._n_tasks)
        if not has_pace and expected > 0:
            left = expected
        self.callback(replace(progress, total=self._n_tasks, best=self._best, seconds_left=left))

    def _plan_within(self, limit: TimeLimit) -> str:
        n_rows, n_columns = self.run.data.X.shape
        return (
            f"{n_rows:,} rows x {n_columns:,} columns; "
            f"{counted(len(self.run.pipelines), 'pipeline')}, "
            f"compared up to {counted(self._n_tasks, 'time')} within {duration(limit.seconds)}"
        )
