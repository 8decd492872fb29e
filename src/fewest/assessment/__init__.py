"""Honest estimates, comparisons and diagnoses."""

from fewest.assessment.comparison import compare
from fewest.assessment.differences import compare_folds
from fewest.assessment.estimation import assess
from fewest.assessment.judging import FoldResult
from fewest.assessment.plan import Plan, plan_assessment
from fewest.assessment.summary import Assessment, summarise

__all__ = [
    "Assessment",
    "FoldResult",
    "Plan",
    "assess",
    "compare",
    "compare_folds",
    "plan_assessment",
    "summarise",
]
