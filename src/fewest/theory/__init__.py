"""Bounds, sample sizes and VC tools. All of them assume independent rows from one source."""

from fewest.theory.bounds import (
    Bound,
    error_bound,
    hoeffding_risk,
    occam_bound,
    rows_needed,
    union_bound,
)
from fewest.theory.searches import SearchGuarantee, count_subsets, occam_count, search_guarantee

__all__ = [
    "Bound",
    "SearchGuarantee",
    "count_subsets",
    "error_bound",
    "hoeffding_risk",
    "occam_bound",
    "occam_count",
    "rows_needed",
    "search_guarantee",
    "union_bound",
]
