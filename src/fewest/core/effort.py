"""How much work each effort allows. It depends on nothing but a table's shape."""

from dataclasses import dataclass

from fewest.core.errors import unknown


@dataclass(frozen=True)
class Effort:
    level: int
    """0 is quick, 1 normal and 2 thorough."""

    # The outer folds.
    schedule: tuple[tuple[int, int, int], ...]
    """``(least worth in rows, folds, repeats)``, from the cheapest scheme to the dearest."""
    hold_out_from: int
    """A table that is worth so many rows is assessed on one hold-out."""

    # The inner folds.
    folds: int
    most_rows: int
    """Candidates are compared on a sample of at most so many rows."""
    enough_held_out: int
    """No further fold is run once so many rows have been held out."""
    repeat_below: int
    """With fewer rows than this, the folds that choose the size are drawn twice."""
    path_rows: int
    """The path is sought on a sample of about so many of them."""
    tries: int
    """How many of the most promising columns are fitted at a step of the path."""
    explained: int
    """For how many chosen columns the score without them is measured."""

    # The models.
    rounds: int
    """The trees of boosting, and of a forest."""
    landmarks: int
    """Of kernel ridge. The path's own kernel has two thirds as many."""
    refit_factor: int
    """A final model is fitted only once, so it can afford so many times the trees or landmarks."""


EFFORTS = {
    "quick": Effort(
        level=0, schedule=((300, 5, 1), (0, 10, 1)), hold_out_from=5_000,
        folds=3, most_rows=6_000, enough_held_out=1_000, repeat_below=0,
        path_rows=3_000, tries=4, explained=8,
        rounds=40, landmarks=120, refit_factor=2,
    ),
    "normal": Effort(
        level=1, schedule=((1_500, 5, 1), (300, 10, 1), (0, 10, 3)), hold_out_from=20_000,
        folds=5, most_rows=20_000, enough_held_out=1_500, repeat_below=400,
        path_rows=6_000, tries=8, explained=20,
        rounds=50, landmarks=160, refit_factor=3,
    ),
    "thorough": Effort(
        level=2, schedule=((10_000, 5, 1), (1_500, 10, 1), (0, 10, 3)), hold_out_from=200_000,
        folds=5, most_rows=100_000, enough_held_out=40_000, repeat_below=2_000,
        path_rows=20_000, tries=16, explained=50,
        rounds=160, landmarks=400, refit_factor=4,
    ),
}  # fmt: skip


def get_effort(name: str) -> Effort:
    if name not in tuple(EFFORTS):
        raise unknown("effort", name, EFFORTS)
    return EFFORTS[name]
