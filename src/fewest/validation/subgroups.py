"""The figure for each site or subgroup."""

from dataclasses import dataclass

import numpy as np

from fewest.metrics import Metric
from fewest.stats.estimate import Estimate
from fewest.tables.membership import Membership
from fewest.validation.decisions import RATES, rates
from fewest.validation.tested import Tested


@dataclass(frozen=True)
class Subgroup:
    name: str
    rows: int
    """How many of its rows were tested."""
    estimate: Estimate | None
    """None where its rows cannot define the metric, as with one class only."""
    sensitivity: Estimate | None = None
    specificity: Estimate | None = None


def subgroups(tested: Tested, metric: Metric, membership: Membership) -> tuple[Subgroup, ...]:
    found, codes = [], membership.codes[tested.positions]
    for code, name in enumerate(membership.names):
        among = codes == code
        sides = rates(tested, among, RATES[:2]) if tested.target.n_classes == 2 else {}
        n_rows = len(np.unique(tested.positions[among]))
        found.append(Subgroup(name, n_rows, tested.estimate(metric, among), **sides))
    return tuple(found)
