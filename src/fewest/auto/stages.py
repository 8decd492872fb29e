"""Which entries run when: every pipeline at a few sizes, then the best ones at many."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewest.auto.orders import SEARCH_SIZE
from fewest.auto.tournament import Entry, Standing, Tournament
from fewest.core.batches import is_better

_FIRST_SIZES = (3, 8, 24, 100, 300, 3000)
_SIZES = (
    1,
    2,
    3,
    4,
    6,
    8,
    12,
    16,
    24,
    32,
    50,
    70,
    100,
    150,
    200,
    300,
    500,
    1000,
    3000,
    10_000,
    30_000,
)
_ORDER_REACH = {"trees": 200, "slopes": 200, "neighbours": 50, "forward": 50}
"""Beyond these sizes an order has nothing to add to the filter's."""


def run_stages(tournament: Tournament) -> None:
    everyone = range(len(tournament.pipelines))
    tune = tournament.recipe.tune
    settings = {each: all_settings(tournament, each) for each in everyone}
    if tune == "before":
        largest = [Entry(each, sizes(tournament, each)[-1], settings[each]) for each in everyone]
        settings |= {best.entry.pipeline: (best.setting,) for best in tournament.complete(largest)}
    elif tune == "after":
        settings = {each: (own[len(own) // 2],) for each, own in settings.items()}
    tournament.race(first_entries(tournament, settings))
    for pipeline in _finalists(tournament):
        tournament.race(_promising(tournament, pipeline, settings[pipeline]))
    for _ in range(2):
        if (best := pick(tournament)) is not None:
            tournament.race(_neighbouring_sizes(tournament, best.entry))
    if tune == "after" and (best := pick(tournament)) is not None:
        pipeline, size = best.entry.pipeline, best.entry.size
        tournament.race([Entry(pipeline, size, all_settings(tournament, pipeline))])


def all_settings(tournament: Tournament, pipeline: int) -> tuple[int, ...]:
    return tuple(range(len(tournament.pipelines[pipeline].settings)))


def sizes(tournament: Tournament, pipeline: int) -> list[int]:
    """The legal sizes on this pipeline's grid, smallest first."""
    space, entrant = tournament.recipe.menu.space, tournament.pipelines[pipeline]
    cheapest_first = np.arange(space.n_units) if space.costs is None else np.argsort(space.costs)
    affordable = space.max_size if space.budget is None else len(space.follow(cheapest_first))
    reach = min(
        entrant.family.most_columns(tournament.n_rows), _ORDER_REACH.get(entrant.order, 10**9)
    )
    if entrant.order == "search":
        reach = SEARCH_SIZE if space.max_size == space.n_units else space.max_size
    # Just past its reach, an order may as well be offered every column.
    reach = affordable if affordable <= 1.7 * reach and entrant.order != "search" else reach
    kept = len(space.kept)
    most = min(affordable, kept + reach)
    grid = [kept + size for size in (0, *_SIZES) if 0 < kept + size < most]
    return [*grid, most] if most else []


def first_entries(tournament: Tournament, settings: dict[int, tuple[int, ...]]) -> Iterator[Entry]:
    space = tournament.recipe.menu.space
    for pipeline, own in settings.items():
        grid = sizes(tournament, pipeline)
        firsts = [size for size in grid[:-1] if size - len(space.kept) in _FIRST_SIZES]
        yield from (Entry(pipeline, size, own) for size in firsts if 1.4 * size < grid[-1])
        yield from (Entry(pipeline, size, own) for size in grid[-1:])
    for pipeline, own in settings.items():
        family = tournament.pipelines[pipeline].family
        suits = space.n_units <= family.most_columns(tournament.n_rows)
        if suits and (
            pipeline == 0 or not tournament.is_legal(Entry(pipeline, space.n_units, own))
        ):
            yield Entry(pipeline, space.n_units, own)


def contenders(tournament: Tournament) -> list[Standing]:
    return [each for each in tournament.finished.values() if tournament.is_legal(each.entry)]


def pick(tournament: Tournament) -> Standing | None:
    """The winner, or None where no columns do as well as any.

    Of the entries that are not measurably worse than the best, the lowest loss wins once columns
    are charged for; among equals in size, the simplest that is level with it.
    """
    standings, judge = contenders(tournament), tournament.judge
    if not standings:
        return None
    best = min(standings, key=lambda each: each.loss)
    slack = 0.0 if tournament.recipe.size_rule == "best" else judge.negligible(best.loss)
    if not tournament.recipe.menu.space.kept and not judge.beats_no_columns(best.row_losses, slack):
        return None
    differences = np.array([each.row_losses for each in standings]) - best.row_losses
    bars = best.loss + (slack > 0) * judge.tolerance(differences, best.loss)
    close = [
        each for each, bar in zip(standings, bars, strict=True) if not is_better(bar, each.loss)
    ]
    cheapest = min(close, key=lambda each: each.loss + judge.charge(each.entry.size, best.loss))
    level = (
        each
        for each in close
        if each.entry.size == cheapest.entry.size and each.loss <= cheapest.loss + slack
    )
    return min(level, key=lambda each: (each.entry.pipeline, each.loss))


def shortfalls(tournament: Tournament) -> list[tuple[float, Standing]]:
    """Every judged entry with how far it was behind the best, the closest first."""
    lowest = min((each.loss for each in contenders(tournament)), default=0.0)
    behind = [(each.loss - lowest, each) for each in tournament.finished.values()]
    behind += [(each.gap, each) for each in tournament.dropped.values()]
    return sorted(behind, key=lambda pair: pair[0])


def _finalists(tournament: Tournament) -> list[int]:
    ranked = [each.entry for _, each in shortfalls(tournament) if tournament.is_legal(each.entry)]
    return list(dict.fromkeys(entry.pipeline for entry in ranked))[
        : tournament.recipe.work.finalists
    ]


def _promising(tournament: Tournament, pipeline: int, settings: tuple[int, ...]) -> Iterable[Entry]:
    """The sizes within a factor of three or so of the pipeline's best so far."""
    own = (each.entry for _, each in shortfalls(tournament) if each.entry.pipeline == pipeline)
    centre = next(entry.size for entry in own if tournament.is_legal(entry))
    near = [size for size in sizes(tournament, pipeline) if centre / 4 <= size <= centre * 3]
    return [Entry(pipeline, size, settings) for size in near]


def _neighbouring_sizes(tournament: Tournament, entry: Entry) -> list[Entry]:
    """The next sizes down the grid, and while each column matters, those between on each side."""
    grid = sizes(tournament, entry.pipeline)
    smaller = [size for size in grid if size < entry.size][-2:]
    larger = [size for size in grid if entry.size < size <= 12][:1]
    sides = [*smaller[-1:], *larger] if entry.size <= 50 else []
    between = [(size + entry.size) // 2 for size in sides]
    return [Entry(entry.pipeline, size, entry.settings) for size in (*smaller, *between)]
