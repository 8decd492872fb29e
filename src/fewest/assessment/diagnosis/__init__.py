"""Why a model errs: bias or variance, and whether more rows would help.

Names outside ``__all__`` serve fewest's other packages, and may change.
"""

from fewest.assessment.diagnosis.closed_forms import least_squares_terms, neighbours_terms
from fewest.assessment.diagnosis.decomposition import Decomposition, decompose
from fewest.assessment.diagnosis.examination import diagnose as diagnose
from fewest.assessment.diagnosis.result import Curve as Curve
from fewest.assessment.diagnosis.result import Diagnosis as Diagnosis
from fewest.assessment.diagnosis.verdicts import Verdict, verdict

__all__ = [
    "Decomposition",
    "Verdict",
    "decompose",
    "least_squares_terms",
    "neighbours_terms",
    "verdict",
]
