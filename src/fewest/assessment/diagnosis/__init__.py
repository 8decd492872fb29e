"""Why a model errs: bias or variance, and whether more rows would help."""

from fewest.assessment.diagnosis.closed_forms import least_squares_terms, neighbours_terms
from fewest.assessment.diagnosis.decomposition import Decomposition, decompose
from fewest.assessment.diagnosis.examination import diagnose
from fewest.assessment.diagnosis.result import Curve, Diagnosis, Point
from fewest.assessment.diagnosis.verdicts import Verdict, verdict

__all__ = [
    "Curve",
    "Decomposition",
    "Diagnosis",
    "Point",
    "Verdict",
    "decompose",
    "diagnose",
    "least_squares_terms",
    "neighbours_terms",
    "verdict",
]
