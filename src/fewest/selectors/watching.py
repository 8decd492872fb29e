"""Who hears of a search's progress: the user's callback, the terminal, and a slowness warning."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from fewest.core.errors import Notice
from fewest.core.progress import Callback, Progress, duration
from fewest.core.terminal import printable
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.shortlist import ShortlistEvaluator

SLOW_SECONDS = 60
_PRINT_SECONDS = 1


@dataclass
class SearchWatcher:
    """A callback for the driver. ``tell`` takes the notice that refitting will be slow."""

    evaluator: Evaluator
    callback: Callback | None
    verbose: bool
    tell: Callable[[Notice], None]

    def __post_init__(self) -> None:
        self._may_be_slow = self.evaluator.engine == "refit"
        self._printed_at = -float("inf")

    def __bool__(self) -> bool:
        """Whether there is anything to watch for."""
        return self._may_be_slow or self.verbose or self.callback is not None

    def __call__(self, progress: Progress) -> None:
        if self._may_be_slow and (progress.seconds_left or 0) > SLOW_SECONDS:
            self._may_be_slow = False
            self.tell(self._slow_notice(progress))
        is_due = monotonic() - self._printed_at >= _PRINT_SECONDS or progress.done == progress.total
        if self.verbose and is_due:
            self._printed_at = monotonic()
            print(printable(_describe(progress)), file=sys.stderr)
        if self.callback is not None:
            self.callback(progress)

    def _slow_notice(self, progress: Progress) -> Notice:
        reason = f", since {self.evaluator.reason}" if self.evaluator.reason else ""
        which, remedies = "Every subset", "shortlist=5 or racing, which can miss the best; n_jobs"
        if isinstance(self.evaluator, ShortlistEvaluator):
            which, remedies = "Every shortlisted subset", "n_jobs"
        return Notice(
            "slow-refit",
            f"{which} is refitted{reason}. The search may take up to "
            f"{duration(progress.seconds_left or 0)} more. To shorten it, use {remedies}, screen, "
            "max_features or time_limit.",
        )


def _describe(progress: Progress) -> str:
    total = f" of {progress.total:,}" if progress.total else ""
    left = f", up to {duration(progress.seconds_left)} left" if progress.seconds_left else ""
    return f"{progress.done:,}{total} subsets{left}; best so far: {progress.best}"
