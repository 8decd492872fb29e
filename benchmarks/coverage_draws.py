"""One draw of a scenario: run a procedure, and keep its held-out predictions and its true error."""

import pickle
import zlib
from dataclasses import dataclass
from unittest.mock import patch

import coverage_procedure
import numpy as np
from coverage_scenarios import RIVALS, SCENARIOS

import fewest
from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme, draw_scheme
from fewest.assessment.summary import summarise
from fewest.core.rows import Rows
from fewest.data import Dataset
from fewest.metrics import METRICS
from fewest.targets import Classes, Numbers


@dataclass
class Draw:
    """``folds``, ``finals`` and ``truths`` hold, by metric, one entry for each procedure run.

    ``finals`` is what the model fitted on all rows says of those rows.
    """

    plan: Scheme
    target: np.ndarray
    rows: Rows
    folds: dict
    finals: dict
    truths: dict


@dataclass
class OnePassDraw:
    """What ``select`` reported without outer folds, and how its model really does.

    The width for independent rows comes from its predictions for as many fresh rows as it tested.
    """

    estimate: fewest.stats.Estimate
    target: np.ndarray
    predictions: np.ndarray
    truth: float


def load_or_run(name, number, options):
    """Draws are kept on disk one by one, so that a run can be stopped, resumed and extended."""
    kind = filter(None, (options.procedure, options.method, options.effort, options.models))
    folder = options.cache / "-".join(kind) / name
    path = folder / f"{number}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    scenario = (SCENARIOS | RIVALS)[name]
    random = np.random.default_rng([zlib.crc32(name.encode()), number])
    run = run_select if options.procedure == "select" else run_filter
    draw = run(scenario, *scenario.draw(random, options.data), number, options)
    folder.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_bytes(pickle.dumps(draw))
    path.with_suffix(".part").replace(path)
    return draw


def run_filter(scenario, sample, fresh, seed, options):
    target, rows, n_classes = sample.target, sample.rows, scenario.n_classes
    response = Classes(target, np.arange(n_classes)) if n_classes else Numbers(target)
    plan = draw_scheme(
        options.method, Dataset(sample.X, (), response, rows), seed=seed, effort=options.effort
    )
    random, half = np.random.default_rng(seed), sample.X.shape[1] // 2
    views = [slice(None)] if scenario.rival is None else [slice(half), slice(half, None)]
    draw = Draw(plan, target, rows, *({name: [] for name in scenario.metrics} for _ in range(3)))
    for view in views:
        X = sample.X[:, view]
        final, *models = (
            coverage_procedure.fit(X[train], target[train], n_classes, rows.take(train), random)
            for train in [np.arange(len(X)), *(train for train, _ in plan.folds)]
        )
        for name in scenario.metrics:
            metric, tests = METRICS[name], zip(models, plan.folds.tests, strict=True)
            draw.folds[name].append([FoldResult(m.predict(X[t], metric.needs)) for m, t in tests])
            draw.finals[name].append(final.predict(X, metric.needs))
            loss = metric.loss(fresh.target, final.predict(fresh.X[:, view], metric.needs))
            draw.truths[name].append(metric.value(loss))
    return draw


def run_select(scenario, sample, fresh, seed, options):
    """``select`` as a user calls it, judged by the scenario's first metric.

    A result holds no fold predictions, so they are overheard on their way to the estimate. With
    them on disk, a change to the interval can be judged without running the searches again.
    """
    metric, rows = METRICS[scenario.metrics[0]], sample.rows
    given = {"group": rows.groups, "time": rows.time, "weight": rows.weights}
    with patch("fewest.api.evidence.summarise", wraps=summarise) as summing_up:
        result = fewest.select(
            sample.X,
            sample.target,
            seed=seed,
            effort=options.effort,
            assess=options.method,
            models=options.models,
            **{name: value for name, value in given.items() if value is not None},
        )
    predicted = np.asarray(result.predict(fresh.X))
    truth = metric.value(metric.loss(fresh.target, predicted))
    if options.method == "bbc":
        some = np.random.default_rng(seed).choice(len(predicted), len(sample.X), replace=False)
        return OnePassDraw(result.estimate, fresh.target[some], predicted[some], truth)
    experiment, folds = summing_up.call_args_list[0].args
    final = summing_up.call_args_list[0].kwargs["final"](np.arange(experiment.data.n_rows))
    plan, target, rows = experiment.scheme, experiment.data.target, experiment.data.rows
    pool = Pooled.of(plan, folds, target, rows, metric).beside(final.__getitem__)
    assert pool.estimate(plan.method, 0.95) == result.estimate
    folds = [FoldResult(fold.predictions) for fold in folds]
    return Draw(plan, target, rows, *({metric.name: [each]} for each in (folds, final, truth)))
