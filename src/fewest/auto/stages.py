"""Which candidates run when: every pipeline at a few sizes, then the best near the winner."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from fewest.auto.inner_fold import Candidate
from fewest.auto.orders import SEARCH_SIZE
from fewest.auto.race import CandidateScore, Race
from fewest.auto.size_rule import FEW, pick

_FIRST_SIZES = (3, 10, 1, 30, 300, 3000)
"""In the order that they run: a limit may leave time for one only."""
_SIZES = (1, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100, 200, 300, 500, 1000, 3000, 10_000, 30_000)
_ORDER_REACH = {
    "trees": 200,
    "swaps": 200,
    "lasso": 100,
    "forward": 50,
    "scores": 30,
    "slopes": 200,
}
"""Beyond these sizes an order has nothing to add to the filter's."""
_REFINEMENTS = 3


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
    for _ in range(_REFINEMENTS):
        if (best := current_winner(race)) is not None:
            race.run(
                each for size in _neighbouring_sizes(race, best) for each in entrants(race, size)
            )
    if tune == "after" and (best := current_winner(race)) is not None:
        pipeline, size = best.candidate.pipeline, best.candidate.size
        race.run([Candidate(pipeline, size, all_settings(race, pipeline))])


def current_winner(race: Race) -> CandidateScore | None:
    return pick(contenders(race), race.surrogate, race.config.rule)


def entrants(race: Race, size: int) -> list[Candidate]:
    """At this size, the pipelines that did best at the first sizes on either side, in turn."""
    behind = [(gap, each) for gap, each in ranked(race) if race.is_legal(each.candidate)]
    tried = {each.size for _, each in behind}
    firsts = {
        own
        for own in tried
        if sum(each.size == own for _, each in behind) > race.config.work.finalists
    }
    below = sorted(own for own in firsts or tried if own <= size)[-1:]
    above = sorted(own for own in firsts or tried if own >= size)[:1]
    nearest = sorted(below + above, key=lambda own: max(own / size, size / own))
    sides = [[each.candidate for _, each in behind if each.size == own] for own in nearest]
    leaders = {each.pipeline: each for rank in zip_longest(*sides) for each in rank if each}
    reaching = [
        replace(each, size=size)
        for at, each in leaders.items()
        if race.pipelines[at].least <= size <= sizes(race, at)[-1]
    ]
    return reaching[: race.config.work.finalists]


def all_settings(race: Race, pipeline: int) -> tuple[int, ...]:
    return tuple(range(len(race.pipelines[pipeline].settings)))


def sizes(race: Race, pipeline: int) -> list[int]:
    """The legal sizes on this pipeline's grid, smallest first."""
    space, entrant = race.config.constraints.space, race.pipelines[pipeline]
    affordable = race.config.largest
    reach = min(entrant.family.most_columns(race.n_rows), _ORDER_REACH.get(entrant.order, 10**9))
    if entrant.order == "search":
        reach = SEARCH_SIZE if space.max_size == space.n_units else space.max_size
    # Just past its reach, an order may as well be offered every column.
    reach = affordable if affordable <= 1.7 * reach and entrant.order != "search" else reach
    kept = len(space.kept)
    most = min(affordable, kept + reach)
    grid = [kept + size for size in (0, *_SIZES) if max(entrant.least, 1) <= kept + size < most]
    return [*grid, most] if most else []


def first_candidates(race: Race, settings: dict[int, tuple[int, ...]]) -> Iterator[Candidate]:
    space = race.config.constraints.space
    for pipeline, own in settings.items():
        grid = sizes(race, pipeline)
        firsts = [size for free in _FIRST_SIZES if (size := len(space.kept) + free) in grid]
        yield from (Candidate(pipeline, size, own) for size in firsts if 1.4 * size < grid[-1])
        yield from (Candidate(pipeline, size, own) for size in grid[-1:])
    for pipeline, own in settings.items():
        family = race.pipelines[pipeline].family
        suits = space.n_units <= family.most_columns(race.n_rows)
        if suits and (pipeline == 0 or not race.is_legal(Candidate(pipeline, space.n_units, own))):
            yield Candidate(pipeline, space.n_units, own)


def likely_candidates(race: Race) -> list[Candidate]:
    """Those of the first stage, and every pipeline at the small sizes of its grid."""
    settings = {each: all_settings(race, each) for each in range(len(race.pipelines))}
    few = len(race.config.constraints.space.kept) + FEW
    small = (
        Candidate(pipeline, size, own)
        for pipeline, own in settings.items()
        for size in sizes(race, pipeline)
        if size <= few
    )
    return list(dict.fromkeys([*first_candidates(race, settings), *small]))


def contenders(race: Race) -> list[CandidateScore]:
    return [each for each in race.finished.values() if race.is_legal(each.candidate)]


def ranked(race: Race) -> list[tuple[float, CandidateScore]]:
    """Every judged candidate with its loss, the best first. A dropped one's is an estimate."""
    finished = sorted(contenders(race), key=lambda each: each.loss)
    behind = [(each.loss, each) for each in race.finished.values()]
    for each in race.dropped.values():
        leader = next((one for one in finished if one.size <= each.size), each)
        behind.append((leader.loss + each.gap, each))
    return sorted(behind, key=lambda pair: pair[0])


def _neighbouring_sizes(race: Race, best: CandidateScore) -> list[int]:
    """The next sizes on the grid, and while each column matters, the very next."""
    grid, size = sizes(race, best.candidate.pipeline), best.size
    near = [each for each in grid if each < size][-1:] + [each for each in grid if each > size][:1]
    steps = [each for each in (size - 1, size + 1) if grid[0] <= each <= min(grid[-1], 9)]
    return sorted({*near, *steps, size})
