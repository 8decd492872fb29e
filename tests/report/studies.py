"""One small result each of diagnose, compare, rank and plan."""

from functools import cache

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import fewest
from fewest.ranking import rank_table
from tests.builders import dataset_of
from tests.report.runs import ODD_NAMES, VALUES, X

NAMES = [*ODD_NAMES, "bell\a", "plain"]
KINDS = {
    "diagnose": lambda: fewest.diagnose(Ridge(), X, VALUES),
    "compare": lambda: fewest.compare(
        {"$\\bad{$": Ridge(), "stiff": Ridge(5), "mean": DummyRegressor()}, X, VALUES, cv=3
    ),
    "rank": lambda: rank_table(dataset_of(np.array(X), NAMES, VALUES)),
    "plan": lambda: fewest.plan(rows=2000, columns=40, max_features=4),
}


@cache
def study(kind):
    return KINDS[kind]()
