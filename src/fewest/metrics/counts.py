"""The metric of counts. A prediction is a ``rate``: the count expected in one unit of exposure."""

import numpy as np
from scipy.special import kl_div

from fewest.core.arrays import Array, Floats
from fewest.metrics.metric import Metric

EXPOSED_COUNT = np.dtype([("count", np.float64), ("exposure", np.float64)])
"""One row's outcome: how many events there were, in how much time or among how many."""


def deviances(target: Array, rates: Floats) -> Floats:
    """2 (y log(y / m) - y + m), for the count y and its expectation m."""
    return 2 * kl_div(target["count"], rates * target["exposure"])


POISSON_DEVIANCE = Metric.mean_of(
    "poisson_deviance",
    "Poisson deviance",
    "rate",
    deviances,
    meaning="How surprising the counts are under the predicted ones, on average over the rows.",
    unit="target",
    surrogate="poisson_deviance",
    sturdier="give more rows",
)
