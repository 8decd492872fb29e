"""The TRIPOD+AI checklist, with what a run can fill in. Topics are in our own words."""

from collections.abc import Collection

from fewest.core.errors import counted
from fewest.record import Record
from fewest.record.decisions import origin, probability
from fewest.record.screen import first_screen, named

_TOPICS = {
    "1": "Title",
    "2": "Abstract",
    "3a": "Background: the healthcare context",
    "3b": "Background: target population, purpose and users",
    "3c": "Background: known health inequalities",
    "4": "Objectives",
    "5a": "Data: sources",
    "5b": "Data: dates",
    "6a": "Participants: setting",
    "6b": "Participants: eligibility",
    "6c": "Participants: treatments",
    "7": "Data preparation",
    "8a": "Outcome: definition and horizon",
    "8b": "Outcome: assessors",
    "8c": "Outcome: blinding",
    "9a": "Predictors: the initial choice",
    "9b": "Predictors: definition and measurement",
    "9c": "Predictors: assessors",
    "10": "Sample size",
    "11": "Missing data",
    "12a": "Analysis: use and partition of the data",
    "12b": "Analysis: handling of predictors",
    "12c": "Analysis: model, tuning and internal validation",
    "12d": "Analysis: heterogeneity across clusters",
    "12e": "Analysis: measures and plots",
    "12f": "Analysis: updating the model",
    "12g": "Analysis: how predictions were calculated",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Model output",
    "16": "Training against evaluation data",
    "17": "Ethical approval",
    "18a": "Funding",
    "18b": "Conflicts of interest",
    "18c": "Protocol",
    "18d": "Registration",
    "18e": "Data sharing",
    "18f": "Code sharing",
    "19": "Patient and public involvement",
    "20a": "Results: flow of participants",
    "20b": "Results: their characteristics",
    "20c": "Results: evaluation against development data",
    "21": "Results: participants and events in each analysis",
    "22": "Results: the full model",
    "23a": "Results: performance",
    "23b": "Results: heterogeneity in performance",
    "24": "Results: updating the model",
    "25": "Interpretation",
    "26": "Limitations",
    "27a": "Use: poor or missing inputs",
    "27b": "Use: what users must do and know",
    "27c": "Use: next steps for research",
}
_WHOLLY = ("11", "12a", "12b", "12c", "12e", "12g", "13", "15", "21", "22", "23a")
"""Where the run answers these at all, it does so in full. The others need the authors too."""


def checklist(record: Record, files: Collection[str]) -> dict[str, list[str]]:
    """A table with a row for each item. It points only to those ``files`` that were written."""
    answers = {
        item: " ".join(text.split()) for item, text in _answers(record, files).items() if text
    }
    sources = {
        item: "the run" if item in _WHOLLY else "the run and the authors" for item in answers
    }
    return {
        "item": list(_TOPICS),
        "topic": list(_TOPICS.values()),
        "filled_in_by": [sources.get(item, "the authors") for item in _TOPICS],
        "answer": [answers.get(item, "") for item in _TOPICS],
    }


def _answers(record: Record, files: Collection[str]) -> dict[str, str | None]:
    data, evidence, screen = record.data, record.evidence, first_screen(record)

    def see(*names: str) -> str:
        present = [name for name in names if name in files]
        return f" See {', '.join(present)}." if present else ""

    counts = zip(record.class_names, data.class_counts, strict=True)
    classes = named([f"{name}: {count:,}" for name, count in counts], 12)
    outcome = " ".join(line for line in data.reading if line.startswith("The target"))
    size = f"{screen.data[0]} " + (f"By class, {classes}." if classes else outcome)
    figures = ", ".join(name for name in files if name.endswith(".svg") and "/effect" not in name)
    results = see("performance.csv", "sizes.csv")
    by_group = record.validation.by and f"Performance by {record.validation.by}."
    return {
        "5a": f"The table {data.source}.",
        "7": " ".join([*data.reading, *(notice.message for notice in screen.actions)]),
        "8a": outcome,
        "9a": f"{counted(data.n_columns, 'candidate column')}."
        + (f" Required beforehand: {named(record.kept, 20)}." if record.kept else ""),
        "9b": f"{counted(len(record.features), 'column')} in the model.{see('panel.csv')}",
        "10": size,
        "11": f"{_missing(record)}{see('cohort.csv')}",
        "12a": f"Fitted on all rows, and judged by {evidence.description}." if evidence else None,
        "12b": f"The model took {record.model.preparation}.",
        "12c": f"The model was {record.model}. {record.size_reason}{see('methods.md')}",
        "12d": by_group and by_group + see("performance.csv"),
        "12e": f"The {record.metric.title}.{results} Plots: {figures}." if evidence else None,
        "12g": "By fewest predict, from the saved run.",
        "13": _imbalance(record),
        "14": by_group and by_group + see("performance.csv"),
        "15": _output(record),
        "18f": f"fewest {record.provenance.versions['fewest']}: {record.provenance.command}",
        "20a": size,
        "20b": see("cohort.csv").strip(),
        "21": size,
        "22": "The saved run holds the whole model."
        + see("coefficients.csv", "formula.txt", "points.csv", "scores.csv"),
        "23a": screen.figure + results if evidence else None,
        "23b": by_group and by_group + see("performance.csv"),
        "26": " ".join(
            ["The run made no external validation.", *(notice.message for notice in screen.worries)]
        ),
    }


def _missing(record: Record) -> str:
    if record.profile is None:
        return "Missing values were filled in from the training rows alone."
    if not (count := int((record.profile.missing > 0).sum())):
        return "None of the model's columns had missing values."
    return (
        f"Of the model's columns, {count:,} had missing values, in at most "
        f"{record.profile.missing.max():.1%} of the rows. No row was left out for that: their "
        "treatment is part of the model, and was learned from training rows alone."
    )


def _imbalance(record: Record) -> str:
    if not record.class_names:
        return "Not applicable."
    weighing = " The metric counts each class equally." * record.metric.is_balanced
    return f"No rows were resampled.{weighing} Probabilities were calibrated to the real shares."


def _output(record: Record) -> str:
    if record.threshold is not None:
        return (
            f"The probability of {record.class_names[1]}, which is predicted from "
            f"{probability(record.threshold)}, {origin(record)}."
        )
    return {
        "classification": "A probability for each class, and a class.",
        "survival": "A risk score, and the probability of the event by the horizon.",
        "counts": "The expected count.",
    }.get(record.metric.task, "The expected value of the target.")
