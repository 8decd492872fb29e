"""What a run will do and cost, told before it starts."""

from dataclasses import dataclass

import psutil
from scipy import sparse

from fewest.api.request import Request
from fewest.assessment import Plan
from fewest.auto.probe import probe
from fewest.core.arrays import Matrix
from fewest.core.errors import Notice, counted

_WORKER_START_SECONDS = 2.0
_EXPLAINING = 1.0
"""The final choice is also explained, which costs about as much again."""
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
    """Combinations of pipeline, size and setting that enter the first stage of each choice."""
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


def duration(seconds: float) -> str:
    """A length of time in a unit that suits it.

    >>> duration(0.2), duration(95), duration(20_000)
    ('1 s', '95 s', '5.6 h')
    """
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def forecast(request: Request, plan: Plan | None, jobs: int) -> Forecast:
    data = request.study.dataset
    trial, n_folds = probe(data, request.recipe), 0 if plan is None else len(plan)
    jobs, share = min(jobs, 1 + n_folds), trial.rows_compared / len(data.target)
    bulk = _SECONDS_PER_CELL * data.X.size * (share < 1)
    fold_share = 1.0 if plan is None or share < 1 else len(plan.split(0)[0]) / len(data.target)
    final, fold = trial.seconds * (1 + _EXPLAINING), trial.seconds * fold_share + bulk
    seconds = (
        max(final, (final + n_folds * fold) / jobs) + bulk + _WORKER_START_SECONDS * (jobs > 1)
    )
    size, present = _bytes(data.X), psutil.Process().memory_info().rss
    per_job = max(present - size, 0) + size * (1 + _WORKING_COPIES * share)
    return Forecast(
        rows=data.X.shape[0],
        columns=data.X.shape[1],
        pipelines=trial.n_pipelines,
        candidates=trial.n_candidates,
        choices=1 + n_folds,
        fits=trial.n_fits * (1 + n_folds),
        assessment=request.assess if plan is None else plan.description,
        jobs=jobs,
        seconds=seconds,
        memory_bytes=int(size + jobs * per_job),
        warnings=tuple(request.study.notices),
    )


def _bytes(X: Matrix) -> int:
    return X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
