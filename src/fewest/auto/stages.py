"""Which candidates run when: every pipeline at a few sizes, then the best ones at many."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewest.auto.orders import SEARCH_SIZE
from fewest.auto.race import Candidate, CandidateScore, Race
from fewest.core.batches import is_better

_FIRST_SIZES = (3, 8, 24, 100, 300, 3000)
_SIZES = (
    1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 50, 70, 100, 150, 200, 300, 500, 1000, 3000, 10_000, 30_000
)  # fmt: skip
_ORDER_REACH = {"trees": 200, "slopes": 200, "neighbours": 50, "forward": 50, "scores": 30}
"""Beyond these sizes an order has nothing to add to the filter's."""


def run_stages(race: Race) -> None:
    everyone = range(len(race.pipelines))
    tune = race.config.tune
    settings = {each: all_settings(race, each) for each in everyone}
    if tune == "before":
        largest = [Candidate(each, sizes(race, each)[-1], settings[each]) for each in everyone]
        settings |= {best.candidate.pipeline: (best.setting,) for best in race.complete(largest)}
    elif tune == "after":
        settings = {each: (own[len(own) // 2],) for each, own in settings.items()}
    race.run(first_candidates(race, settings))
    for pipeline in _finalists(race):
        race.run(_promising(race, pipeline, settings[pipeline]))
    for _ in range(2):
        if (best := pick(race)) is not None:
            race.run(_neighbouring_sizes(race, best.candidate))
    if tune == "after" and (best := pick(race)) is not None:
        pipeline, size = best.candidate.pipeline, best.candidate.size
        race.run([Candidate(pipeline, size, all_settings(race, pipeline))])


def all_settings(race: Race, pipeline: int) -> tuple[int, ...]:
    return tuple(range(len(race.pipelines[pipeline].settings)))


def sizes(race: Race, pipeline: int) -> list[int]:
    """The legal sizes on this pipeline's grid, smallest first."""
    space, entrant = race.config.constraints.space, race.pipelines[pipeline]
    cheapest_first = np.arange(space.n_units) if space.costs is None else np.argsort(space.costs)
    affordable = space.max_size if space.budget is None else len(space.follow(cheapest_first))
    reach = min(entrant.family.most_columns(race.n_rows), _ORDER_REACH.get(entrant.order, 10**9))
    if entrant.order == "search":
        reach = SEARCH_SIZE if space.max_size == space.n_units else space.max_size
    # Just past its reach, an order may as well be offered every column.
    reach = affordable if affordable <= 1.7 * reach and entrant.order != "search" else reach
    kept = len(space.kept)
    most = min(affordable, kept + reach)
    grid = [kept + size for size in (0, *_SIZES) if 0 < kept + size < most]
    return [*grid, most] if most else []


def first_candidates(race: Race, settings: dict[int, tuple[int, ...]]) -> Iterator[Candidate]:
    space = race.config.constraints.space
    for pipeline, own in settings.items():
        grid = sizes(race, pipeline)
        firsts = [size for size in grid[:-1] if size - len(space.kept) in _FIRST_SIZES]
        yield from (Candidate(pipeline, size, own) for size in firsts if 1.4 * size < grid[-1])
        yield from (Candidate(pipeline, size, own) for size in grid[-1:])
    for pipeline, own in settings.items():
        family = race.pipelines[pipeline].family
        suits = space.n_units <= family.most_columns(race.n_rows)
        if suits and (pipeline == 0 or not race.is_legal(Candidate(pipeline, space.n_units, own))):
            yield Candidate(pipeline, space.n_units, own)


def contenders(race: Race) -> list[CandidateScore]:
    return [each for each in race.finished.values() if race.is_legal(each.candidate)]


def pick(race: Race) -> CandidateScore | None:
    """The winner, or None where no columns do as well as any.

    Of the candidates that are not measurably worse than the best, the lowest loss wins once columns
    are charged for; among equals in size, the simplest that is level with it.
    """
    scores, surrogate = contenders(race), race.surrogate
    if not scores:
        return None
    best = min(scores, key=lambda each: each.loss)
    slack = 0.0 if race.config.size_rule == "best" else surrogate.negligible(best.loss)
    if not race.config.constraints.space.kept and not surrogate.beats_no_columns(
        best.row_losses, slack
    ):
        return None
    differences = np.array([each.row_losses for each in scores]) - best.row_losses
    bars = best.loss + (slack > 0) * surrogate.tolerance(differences, best.loss)
    close = [each for each, bar in zip(scores, bars, strict=True) if not is_better(bar, each.loss)]
    cheapest = min(
        close, key=lambda each: each.loss + surrogate.charge(each.candidate.size, best.loss)
    )
    level = (
        each
        for each in close
        if each.candidate.size == cheapest.candidate.size and each.loss <= cheapest.loss + slack
    )
    return min(level, key=lambda each: (each.candidate.pipeline, each.loss))


def shortfalls(race: Race) -> list[tuple[float, CandidateScore]]:
    """Every judged candidate with how far it was behind the best, the closest first."""
    lowest = min((each.loss for each in contenders(race)), default=0.0)
    behind = [(each.loss - lowest, each) for each in race.finished.values()]
    behind += [(each.gap, each) for each in race.dropped.values()]
    return sorted(behind, key=lambda pair: pair[0])


def _finalists(race: Race) -> list[int]:
    ranked = [each.candidate for _, each in shortfalls(race) if race.is_legal(each.candidate)]
    return list(dict.fromkeys(candidate.pipeline for candidate in ranked))[
        : race.config.work.finalists
    ]


def _promising(race: Race, pipeline: int, settings: tuple[int, ...]) -> Iterable[Candidate]:
    """The sizes within a factor of three or so of the pipeline's best so far."""
    own = (each.candidate for _, each in shortfalls(race) if each.candidate.pipeline == pipeline)
    centre = next(candidate.size for candidate in own if race.is_legal(candidate))
    near = [size for size in sizes(race, pipeline) if centre / 4 <= size <= centre * 3]
    return [Candidate(pipeline, size, settings) for size in near]


def _neighbouring_sizes(race: Race, candidate: Candidate) -> list[Candidate]:
    """The next sizes down the grid, and while each column matters, those between on each side."""
    grid = sizes(race, candidate.pipeline)
    smaller = [size for size in grid if size < candidate.size][-2:]
    larger = [size for size in grid if candidate.size < size <= 12][:1]
    sides = [*smaller[-1:], *larger] if candidate.size <= 50 else []
    between = [(size + candidate.size) // 2 for size in sides]
    return [
        Candidate(candidate.pipeline, size, candidate.settings) for size in (*smaller, *between)
    ]
