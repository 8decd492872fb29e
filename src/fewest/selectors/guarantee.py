"""The bound on a winner's true error, for the searches that have one."""

from typing import TYPE_CHECKING

import numpy as np

from fewest.core.rows import Rows
from fewest.data import Problem
from fewest.metrics import Metric
from fewest.search import Strategy
from fewest.selectors.criteria import Setup
from fewest.wrapper.archive import ScoredSubset

if TYPE_CHECKING:
    from fewest.theory import SearchGuarantee


def hold_out_guarantee(
    offered: Setup, strategy: Strategy, chosen: ScoredSubset, n_visited: int
) -> "SearchGuarantee | None":
    """``offered`` still has its copies, since the held-out rows helped to set those aside."""
    problem = offered.problem
    if problem is None or not _counts_independent_errors(problem, offered.data.rows):
        return None
    from fewest.theory import search_guarantee

    n_rows, log_reachable = (
        len(problem.folds.held_out),
        strategy.log_reachable(offered.constraints.space),
    )
    chance = 1 - np.bincount(problem.target).max() / len(problem.target)
    errors = round(chosen.loss * n_rows)
    return search_guarantee(errors, n_rows, log_reachable, max(n_visited, 1), chance=chance)


def _counts_independent_errors(problem: Problem, rows: Rows) -> bool:
    """Whether independent, unweighted rows were held out once, under 0-1 loss."""
    folds, metric = problem.folds, problem.metric
    if len(folds) > 1 or not isinstance(metric, Metric) or not metric.counts_errors:
        return False
    is_unseen = len(np.setdiff1d(folds.held_out, folds.train(0))) == len(folds.held_out)
    return is_unseen and all(part is None for part in (rows.groups, rows.time, rows.weights))
