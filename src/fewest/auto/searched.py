"""The path of a requested search, in place of the built-in one. Its panels need not nest."""

import time
from dataclasses import replace

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from fewest.auto.config import FEW
from fewest.auto.path import PanelPath
from fewest.auto.pool import UnitDesign
from fewest.auto.shortlist import FamilyEvaluator, Shortlist
from fewest.core.arrays import Ints
from fewest.core.errors import InputError
from fewest.models.base import Family
from fewest.search import Strategy, get_strategy
from fewest.targets import Numbers
from fewest.wrapper.driver import run_search
from fewest.wrapper.evaluator import Evaluator

SEARCH_SHORTLIST = 1000
"""A requested search on a wider table sees only the columns that the filter ranks highest."""


def searched_path(design: UnitDesign, family: Family, deadline: float | None) -> PanelPath:
    """The filter settles what the search leaves open, as when the deadline ends it."""
    space, ranking = design.config.constraints.space, design.ranking
    shortlist = Shortlist.of(design, ranking[:SEARCH_SHORTLIST])
    shortlist = shortlist.limited(FEW) if space.max_size == space.n_units else shortlist
    if deadline is not None and time.monotonic() > deadline:
        return PanelPath.along(space, ranking)
    found = _run(shortlist, *_requested(design, family, shortlist), design.config.seed, deadline)
    return PanelPath.through(space, [found[size] for size in sorted(found) if size], ranking)


def _requested(
    design: UnitDesign, family: Family, shortlist: Shortlist
) -> tuple[Strategy, Evaluator]:
    """The user's search around the model, by a smooth loss. Ridge's runs on least squares."""
    config, data = design.config, design.data
    strategy, metric = get_strategy(config.search), config.metric.name
    if family.name != "ridge":
        if (estimator := family.as_estimator(config.seed)) is None:
            return strategy, FamilyEvaluator(family, shortlist, design)
        metric = "c_index" if data.task == "survival" else metric
        metric = "brier" if data.n_classes and hasattr(estimator, "predict_proba") else metric
    elif data.n_classes > 2:
        estimator, metric = LinearDiscriminantAnalysis(), "log_loss"
    else:
        # Two classes are the numbers 0 and 1, whose squared error is smooth where a count is not.
        data = replace(data, response=Numbers(data.response.responses[:, 0]))
        return shortlist.pruned(strategy, data.target, design.weights) or (
            strategy,
            shortlist.cross_validation(Ridge(), data, design.weights, "mse", config.seed),
        )
    weights = data.rows.weights
    return strategy, shortlist.cross_validation(estimator, data, weights, metric, config.seed)


def _run(
    shortlist: Shortlist,
    strategy: Strategy,
    evaluator: Evaluator,
    seed: int,
    deadline: float | None,
) -> dict[int, Ints]:
    """The best subset of each size that the search finds."""
    try:
        archive = run_search(strategy, shortlist.space, evaluator, seed=seed, deadline=deadline)
    except InputError:
        raise
    except (ValueError, ArithmeticError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"A search within {len(shortlist.X):,} training rows could score no subset "
            f"({cause}). Give more rows or groups, or use another model."
        ) from error
    best = archive.best_by_size()
    return {size: shortlist.units[list(record.subset)] for size, record in best.items()}
