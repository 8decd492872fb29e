"""The commands that judge named models on a table: ``assess``, ``compare`` and ``diagnose``."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewest.api import documents
from fewest.cli import options as shared
from fewest.cli.options import option
from fewest.cli.output import print_json, show_text, show_warnings
from fewest.cli.runs import opened
from fewest.cli.source import Plot, Source, draw, studies_a_table
from fewest.core.errors import InputError

if TYPE_CHECKING:
    from fewest.assessment.summary import Assessment
    from fewest.tables import Study

_JUDGING = "How to judge"
_KINDS = (
    "auto or a built-in model, which chooses its own columns and setting; or a scikit-learn class "
    "such as 'SVC(C=10)', on all columns."
)
Method = Annotated[
    str,
    option(
        _JUDGING,
        "auto, nested, kfold, repeated, loo, holdout, train_validation_test, bootstrap, .632 or "
        ".632+.",
        metavar="NAME",
    ),
]
Confidence = Annotated[float, option(_JUDGING, "The intervals' confidence.", metavar="X")]


@studies_a_table()
def assess(
    source: Source,
    model: Annotated[str, option(_JUDGING, f"One of: {_KINDS}", metavar="NAME")] = "auto",
    metric: shared.Metric = None,
    method: Method = "auto",
    folds: shared.Folds = None,
    effort: shared.Effort = "normal",
    confidence: Confidence = 0.95,
    permutations: Annotated[
        int, option(_JUDGING, "Shuffles of the target for a permutation test.", metavar="N")
    ] = 0,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    json: shared.Json = False,
    quiet: shared.Quiet = False,
) -> None:
    """Estimate how well one model will do on new rows.

    \b
    Example:
      fewest assess genes.csv --target cancer --model 'SVC(C=10)' --permutations 99
    """
    from fewest import assess
    from fewest.api.display import progress_display
    from fewest.api.estimators import procedure

    study = replace(source, roles=source.roles | {"folds": folds}).study()
    with _fitting(), progress_display(verbose=not quiet) as callback:
        found = assess(
            procedure(model, study.dataset, metric, effort, seed),
            **_arguments(study, metric, seed, jobs),
            method=method,
            cv=study.folds,
            effort=effort,
            confidence=confidence,
            permutations=permutations,
            callback=callback,
        )
    _tell(
        _in_users_terms(found, study, metric),
        study,
        documents.assessment_document if json else None,
    )


@studies_a_table()
def compare(
    source: Source,
    runs: Annotated[
        list[str] | None,
        typer.Argument(help="Where DATA is a saved run, the others.", metavar="[RUN]..."),
    ] = None,
    models: Annotated[
        str | None, option(_JUDGING, f"Simplest first. Each is {_KINDS}", metavar="A,B")
    ] = None,
    metric: shared.Metric = None,
    method: Method = "auto",
    correction: Annotated[
        str, option(_JUDGING, "holm, bonferroni, bh or by.", metavar="NAME")
    ] = "holm",
    effort: shared.Effort = "normal",
    confidence: Confidence = 0.95,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    plot: Plot = None,
    json: shared.Json = False,
    quiet: shared.Quiet = False,
    trust: shared.Trust = None,
) -> None:
    """Test whether some models, or saved runs on the same rows, are really better than others.

    \b
    Examples:
      fewest compare clinical_run/ panel_run/
      fewest compare churn.csv --target Churn --models logistic,boosting
      fewest compare churn.csv --target Churn --models 'GaussianNB,SVC(C=10)' --method holdout
    """
    from fewest import compare
    from fewest.api.display import progress_display
    from fewest.api.estimators import procedure, split_names

    if runs:
        if models or metric or method != "auto" or any(source.roles.values()) or source.reading:
            raise InputError(
                "Saved runs are compared as they were judged. Leave out the flags that describe a "
                "table or its models."
            )
        paths = [source.data, *runs]
        names = [
            f"{path} ({at + 1})" if path in paths[:at] else path for at, path in enumerate(paths)
        ]
        results = {name: opened(path, trust) for name, path in zip(names, paths, strict=True)}
        found = compare(results, correction=correction, confidence=confidence)
        draw(found, plot)
        _tell(found, None, documents.comparison_document if json else None)
        return
    if models is None:
        raise InputError("Name the --models to compare on a table, or give two saved runs.")
    study, names = source.study(), split_names(models)
    with _fitting(), progress_display(verbose=not quiet) as callback:
        found = compare(
            {name: procedure(name, study.dataset, metric, effort, seed) for name in names},
            **_arguments(study, metric, seed, jobs),
            method=method,
            correction=correction,
            effort=effort,
            confidence=confidence,
            callback=callback,
        )
    draw(found, plot)
    _tell(found, study, documents.comparison_document if json else None)


@studies_a_table()
def diagnose(
    source: Source,
    model: Annotated[
        str,
        option(
            _JUDGING, "A built-in model's name, or a class such as 'SVC(C=10)'.", metavar="NAME"
        ),
    ] = "ridge",
    metric: shared.Metric = None,
    resamples: Annotated[
        int, option(_JUDGING, "Refits a fold for bias and variance.", metavar="N")
    ] = 20,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    plot: Plot = None,
    json: shared.Json = False,
) -> None:
    """Say whether a model underfits or overfits, and if more rows help.

    \b
    Example:
      fewest diagnose houses.csv --target price --model tree --plot diagnosis.png
    """
    from fewest import diagnose
    from fewest.api.estimators import fixed_model

    study = source.study()
    with _fitting():
        found = diagnose(
            fixed_model(model, study.dataset, metric, seed),
            **_arguments(study, metric, seed, jobs),
            n_resamples=resamples,
        )
    draw(found, plot)
    _tell(found, study, documents.diagnosis_document if json else None)


def _arguments(study: "Study", metric: str | None, seed: int, jobs: int) -> dict[str, Any]:
    """What all three functions take. A dataset holds its own target."""
    return {"X": study.dataset, "y": None, "metric": metric, "seed": seed, "n_jobs": jobs}


def _in_users_terms(found: "Assessment", study: "Study", metric: str | None) -> "Assessment":
    """With the search's score on the metric's scale."""
    from fewest.assessment.own_metric import metric_for

    score, sign = found.selection_score, -metric_for(metric, study.dataset).sign
    return replace(found, selection_score=None if score is None else sign * score)


@contextmanager
def _fitting() -> Iterator[None]:
    """An estimator refuses its settings or the data with a ``ValueError``: that is bad input."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"A model could not be fitted: {' '.join(str(error).split())}") from error


def _tell(
    found: Any, study: "Study | None", as_json: Callable[[Any], documents.Document] | None
) -> None:
    notices = (*(study.notices if study else ()), *found.notices)
    if as_json is None:
        show_warnings(notices)
        show_text(replace(found, notices=()))
    else:
        print_json(as_json(replace(found, notices=notices)))
