"""Intervals and tests that need only predictions, counts or p-values."""

from fewest.stats.agreement import stability
from fewest.stats.binomial import clopper_pearson, standard_error, wilson
from fewest.stats.bootstrap import point_632
from fewest.stats.estimate import Difference, Estimate
from fewest.stats.holdout import holdout_difference, holdout_estimate
from fewest.stats.multiple import adjust_p_values
from fewest.stats.paired import corrected_t, first_within, mcnemar

__all__ = [
    "Difference",
    "Estimate",
    "adjust_p_values",
    "clopper_pearson",
    "corrected_t",
    "first_within",
    "holdout_difference",
    "holdout_estimate",
    "mcnemar",
    "point_632",
    "stability",
    "standard_error",
    "wilson",
]
