"""Honest estimates, comparisons and diagnoses."""

from fewest.assessment.baseline import baseline_folds
from fewest.assessment.bias_correction import bias_corrected, summarise_best
from fewest.assessment.comparison import Comparison, compare
from fewest.assessment.diagnosis import diagnose
from fewest.assessment.differences import compare_folds
from fewest.assessment.estimation import assess
from fewest.assessment.judging import FoldResult, judge_fold
from fewest.assessment.plan import Plan, plan_assessment
from fewest.assessment.summary import Assessment, summarise

__all__ = [
    "Assessment",
    "Comparison",
    "FoldResult",
    "Plan",
    "assess",
    "baseline_folds",
    "bias_corrected",
    "compare",
    "compare_folds",
    "diagnose",
    "judge_fold",
    "plan_assessment",
    "summarise",
    "summarise_best",
]
