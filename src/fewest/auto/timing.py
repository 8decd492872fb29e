"""How long one choice will take, from a short trial of it. The answer never depends on this."""

from dataclasses import dataclass

from fewest.auto.choice import Chooser
from fewest.auto.config import Point
from fewest.auto.portfolio import Portfolio
from fewest.data import Dataset

_FINAL_PATH = 4
"""The path on all rows is sought harder, and costs about so many of an inner fold's."""


@dataclass(frozen=True)
class Timing:
    n_candidates: int
    """Combinations of a pipeline, a size and a setting."""
    n_fits: tuple[int, int]
    seconds: tuple[float, float]
    """Both for the choice on all rows, which tries every size, and then for an outer fold."""
    rows_compared: int


def probe(data: Dataset, portfolio: Portfolio) -> Timing:
    """Time one inner fold's path and its models at two sizes, and scale up."""
    from fewest.core.compiled import stopwatch

    comparison, sizes = Chooser(data, portfolio).comparison, portfolio.sizes
    n_folds, shown = len(comparison.folds), portfolio.shown_sizes(sizes[len(sizes) // 2])
    comparison.folds, comparison.splits = comparison.folds[:1], comparison.splits[:1]
    tried = {Point(sizes[len(sizes) * quarter // 4]) for quarter in (1, 3)}
    with stopwatch() as now:
        started = now()
        for pipeline in portfolio.pipelines:
            comparison.folds[0].subset(pipeline, max(tried))
        sought = now()
        for point in tried:
            comparison.at(point, lambda _: None)
        path, size = sought - started, (now() - sought) / len(tried)
    paths = path * (n_folds + (_FINAL_PATH if portfolio.shape.can_curve else 1))
    finals = size * len(shown) * portfolio.config.work.refit_factor / 2

    def count(among: list[int]) -> int:
        pairs = ((at, Point(own)) for own in among for at in portfolio.at(own))
        return sum(len(own) for pair in pairs for own in comparison.all_settings(*pair))

    whole, fold = (paths + finals + size * n_folds * len(own) for own in (sizes, shown))
    n_fits = count(sizes) * n_folds + len(shown), count(shown) * n_folds + len(shown)
    return Timing(count(sizes), n_fits, (whole, fold), comparison.data.n_rows)
