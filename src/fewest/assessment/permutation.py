"""The permutation test: would the procedure do as well if the target had nothing to do with X?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fewest.assessment.loop import Experiment, Runner
from fewest.assessment.schemes import Scheme
from fewest.assessment.summary import Permutation
from fewest.core.arrays import Array
from fewest.core.rows import Rows
from fewest.data import Dataset

Planner = Callable[[Dataset], Scheme]


def permutation_test(
    experiment: Experiment, planner: Planner, observed: float, count: int, seed: int, runner: Runner
) -> Permutation:
    """Repeat the whole assessment, splits included, on ``count`` shuffles of the target."""
    shared = experiment, planner, seed
    losses = np.array(runner.run(_shuffled_loss, shared, range(count), float, "Shuffling"))
    as_good = np.sum(losses <= observed * (1 + 1e-12))
    values = tuple(float(experiment.metric.value(loss)) for loss in losses)
    return Permutation(float((as_good + 1) / (count + 1)), values)


def shuffled(target: Array, rows: Rows, random: np.random.Generator) -> Array:
    """A shuffle that keeps the dependence between rows, which would otherwise pass for signal."""
    if rows.groups is not None:
        return _shuffled_by_group(target, rows.groups, random)
    if rows.time is None:
        return random.permutation(target)
    order, rotated = np.argsort(rows.time, kind="stable"), np.empty_like(target)
    rotated[order] = np.roll(target[order], random.integers(1, len(target)))
    return rotated


def _shuffled_by_group(target: Array, groups: Array, random: np.random.Generator) -> Array:
    """Groups swap targets if each has just one. Otherwise rows swap within their group."""
    _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    if (target[first][group_of_row] == target).all():
        return random.permutation(target[first])[group_of_row]
    mixed = np.empty_like(target)
    mixed[np.argsort(groups, kind="stable")] = target[
        np.lexsort((random.random(len(groups)), groups))
    ]
    return mixed


def _shuffled_loss(shared: tuple[Experiment, Planner, int], number: int) -> float:
    """The statistic of the test. With several configurations, it is that of the best."""
    experiment, planner, seed = shared
    data, random = experiment.data, np.random.default_rng([seed, number + 1])
    response = replace(data.response, values=shuffled(data.target, data.rows, random))
    data = replace(data, response=response)
    return min(replace(experiment, data=data, scheme=planner(data)).losses())
