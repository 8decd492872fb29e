"""Bounds, sample sizes and VC tools. All of them assume independent rows from one source."""

from fewest.theory.bounds import (
    Bound,
    error_bound,
    hoeffding_risk,
    occam_bound,
    rows_for_relative_error,
    rows_needed,
    union_bound,
)
from fewest.theory.minimization import Minimizer, minimize_empirical_risk
from fewest.theory.searches import SearchGuarantee, count_subsets, occam_count, search_guarantee
from fewest.theory.shattering import (
    Shattering,
    count_linear_labellings,
    linear_rules_shatter,
    vc_lower_bound,
)
from fewest.theory.vc import sauer_bound, vc_bound, vc_dimension, vc_rows_needed

__all__ = [
    "Bound",
    "Minimizer",
    "SearchGuarantee",
    "Shattering",
    "count_linear_labellings",
    "count_subsets",
    "error_bound",
    "hoeffding_risk",
    "linear_rules_shatter",
    "minimize_empirical_risk",
    "occam_bound",
    "occam_count",
    "rows_for_relative_error",
    "rows_needed",
    "sauer_bound",
    "search_guarantee",
    "union_bound",
    "vc_bound",
    "vc_dimension",
    "vc_lower_bound",
    "vc_rows_needed",
]
