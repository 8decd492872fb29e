"""How much the figure gains because the size was picked on the rows that judge it.

A size is picked, and any columns are, more often where the rows happen to favour it. An outer
fold that picks its own size has not seen its held-out rows, and so does not share that luck.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewest.assessment.loop import Experiment
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme, worth_in_rows
from fewest.auto.config import Point
from fewest.auto.portfolio import Portfolio
from fewest.auto.procedure import CHOSEN, OWN_SIZE, name_of
from fewest.data import Dataset

_MOST_ROWS = 1000
"""With more, the folds' picks differ by chance more than the pick flatters."""
_LEAST_TRAINING_SHARE = 0.79
"""A fold with fewer of the rows picks worse for that reason alone."""
_NEGLIGIBLE = 0.02
"""Of the loss."""


def can_measure_optimism(portfolio: Portfolio, scheme: Scheme, data: Dataset) -> bool:
    if len(scheme) < 2 or portfolio.allowed is not None or not portfolio.rough_sizes:
        return False
    trained = np.mean([len(train) for train, _ in scheme.folds])
    return bool(trained >= _LEAST_TRAINING_SHARE * data.n_rows and worth_in_rows(data) < _MOST_ROWS)


def size_optimism(
    portfolio: Portfolio, experiment: Experiment, folds: Sequence[FoldResult | None]
) -> float:
    """The folds' loss at their own sizes, less that at one another's; or zero if that is little.

    Another fold has seen this one's held-out rows, as the choice on all rows has. Like that
    choice, it only counts if it picked some columns.
    """
    own, chosen = (companion_loss(experiment, folds, name) for name in (OWN_SIZE, CHOSEN))
    if own is None or chosen is None:
        return 0.0
    config = portfolio.config
    sizes = (size for size in portfolio.rough_sizes if size > config.n_kept)
    names = [name_of(Point(size, is_shipped=bool(config.covariates))) for size in sizes]
    picks = [name for fold in folds if fold and (name := _own_pick(fold, names))]
    losses = {name: companion_loss(experiment, folds, name) for name in set(picks)}
    informed = [loss for name in picks if (loss := losses[name]) is not None]
    optimism = own - float(np.mean(informed or [chosen]))
    return optimism if optimism > _NEGLIGIBLE * abs(chosen) else 0.0


def _own_pick(fold: FoldResult, names: list[str]) -> str | None:
    selected = {name: own.selected for name, own in fold.companions.items()}
    return next((name for name in names if selected.get(name) == selected[OWN_SIZE]), None)


def companion_loss(
    experiment: Experiment, folds: Sequence[FoldResult | None], name: str
) -> float | None:
    """Over the folds that finished, if they all have that companion."""
    done = {at: fold.companions.get(name) for at, fold in enumerate(folds) if fold}
    if not done or not all(done.values()):
        return None
    part = replace(experiment, scheme=experiment.scheme.part(list(done)))
    return part.pooled(list(filter(None, done.values()))).loss
