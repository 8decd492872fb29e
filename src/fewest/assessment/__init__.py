"""Honest estimates and comparisons. What is public of this is offered by ``fewest`` itself."""

from fewest.assessment.comparison import compare
from fewest.assessment.differences import compare_folds
from fewest.assessment.estimation import assess
from fewest.assessment.judging import FoldResult
from fewest.assessment.plan import Plan, plan_assessment
from fewest.assessment.standings import Comparison
from fewest.assessment.summary import Assessment, summarise

__all__ = [
    "Assessment",
    "Comparison",
    "FoldResult",
    "Plan",
    "assess",
    "compare",
    "compare_folds",
    "plan_assessment",
    "summarise",
]
