"""Honest estimates and comparisons. What is public of this is offered by ``fewest`` itself."""

from fewest.assessment.comparison import compare
from fewest.assessment.estimation import assess
from fewest.assessment.standings import Comparison
from fewest.assessment.summary import Assessment

__all__ = ["Assessment", "Comparison", "assess", "compare"]
