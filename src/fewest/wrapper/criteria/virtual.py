"""Leave-one-out losses from one fit a subset."""

from fewest.core.arrays import Estimator, Floats, take_columns
from fewest.core.batches import Batch
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.virtual import virtual_leave_one_out
from fewest.execution.workers import Workers
from fewest.metrics import Metric
from fewest.wrapper.evaluator import Evaluator, Outcome


class VirtualEvaluator(Evaluator):
    """Scores the pooled virtual leave-one-out predictions of each subset.

    ``problem`` must have leave-one-out folds and a built-in metric.
    """

    engine = "virtual_loo"

    def __init__(self, estimator: Estimator, problem: Problem, workers: Workers) -> None:
        self.failures = []
        self._shared = estimator, problem
        self._workers = workers

    def evaluate(self, batch: Batch) -> Floats:
        subsets = [batch.subset(position) for position in range(len(batch))]
        outcomes = dict(self._workers.map(_loss, self._shared, subsets))
        return self._tabulate([outcomes[position] for position in range(len(subsets))], 1)


def _loss(shared: tuple[Estimator, Problem], subset: Subset) -> Outcome:
    estimator, problem = shared
    assert isinstance(problem.metric, Metric)
    if not subset:
        return problem.constant_losses().mean(axis=1)
    X = take_columns(problem.X, problem.units.columns(subset))
    try:
        result = virtual_leave_one_out(
            estimator, X, problem.data.response.y, sample_weight=problem.weights
        )
        predictions = result.held_out(problem.metric.needs)
    except Exception as failure:
        return failure
    return problem.metric.losses(problem.target, predictions[None], problem.weights)
