"""Honest estimates, comparisons and diagnoses."""

from fewest.assessment.baseline import baseline_folds
from fewest.assessment.bias_correction import bias_corrected
from fewest.assessment.differences import compare_folds
from fewest.assessment.judging import FoldResult, judge_fold
from fewest.assessment.plan import Plan, plan_assessment
from fewest.assessment.summary import Assessment, summarise

__all__ = [
    "Assessment",
    "FoldResult",
    "Plan",
    "baseline_folds",
    "bias_corrected",
    "compare_folds",
    "judge_fold",
    "plan_assessment",
    "summarise",
]
