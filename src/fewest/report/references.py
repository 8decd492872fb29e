"""The published methods that a run used."""

from fewest.record import Record
from fewest.report.facts import has_reference, is_one_pass

TRIPOD_AI = (
    "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting "
    "clinical prediction models that use regression or machine learning methods. "
    "BMJ 2024;385:e078378."
)
_FOR_MODELS = {
    "ridge": "Hoerl AE, Kennard RW. Ridge regression: biased estimation for nonorthogonal "
    "problems. Technometrics 1970;12:55-67.",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187-220.",
    "forest": "Breiman L. Random forests. Mach Learn 2001;45:5-32.",
    "boosting": "Friedman JH. Greedy function approximation: a gradient boosting machine. "
    "Ann Stat 2001;29:1189-1232.",
}


def references(record: Record) -> list[tuple[str, str]]:
    """What each is cited for, and the citation."""
    evidence, found = record.evidence, record.validation
    candidates = [
        (record.model.name in _FOR_MODELS, "The model", _FOR_MODELS.get(record.model.name, "")),
        (
            has_reference(record),
            "Selecting columns against a model's predictions",
            "Paul D, Bair E, Hastie T, Tibshirani R. Preconditioning for feature selection and "
            "regression in high-dimensional problems. Ann Stat 2008;36:1595-1618.",
        ),
        (
            evidence and not is_one_pass(record),
            "Repeating the choice without the held-out rows",
            "Varma S, Simon R. Bias in error estimation when using cross-validation for model "
            "selection. BMC Bioinformatics 2006;7:91.",
        ),
        (
            evidence and is_one_pass(record),
            "The bootstrap bias correction",
            "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample "
            "predictions for efficient and accurate cross-validation. "
            "Mach Learn 2018;107:1895-1922.",
        ),
        (
            evidence and record.metric.interval in ("binomial", "per_class", "f1", "pairs", "rate"),
            "Wilson's interval",
            "Wilson EB. Probable inference, the law of succession, and statistical inference. "
            "J Am Stat Assoc 1927;22:209-212.",
        ),
        (
            record.metric_name == "c_index",
            "The C-index",
            "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the yield of medical "
            "tests. JAMA 1982;247:2543-2546.",
        ),
        (
            record.marks,
            "The false discovery rate",
            "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and "
            "powerful approach to multiple testing. J R Stat Soc B 1995;57:289-300.",
        ),
        (
            evidence and evidence.stability is not None,
            "The stability of the selection",
            "Nogueira S, Sechidis K, Brown G. On the stability of feature selection algorithms. "
            "J Mach Learn Res 2018;18(174):1-54.",
        ),
        (
            record.features and record.profile,
            "The effect curves",
            "Apley DW, Zhu J. Visualizing the effects of predictor variables in black box "
            "supervised learning models. J R Stat Soc B 2020;82:1059-1086.",
        ),
        (
            found.operating,
            "The decision curve",
            "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
            "prediction models. Med Decis Making 2006;26:565-574.",
        ),
        (True, "The checklist", TRIPOD_AI),
    ]
    return [(purpose, citation) for was_used, purpose, citation in candidates if was_used]
