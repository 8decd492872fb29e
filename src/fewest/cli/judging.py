"""The commands that judge named models on a table: ``assess``, ``compare`` and ``diagnose``."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Annotated, Any

from fewest.cli import options as shared
from fewest.cli.options import option, reads_a_table
from fewest.cli.output import print_json, show_warnings, warnings_as_json
from fewest.cli.studying import Plot, data_arguments, draw, read_study, show_text
from fewest.core.errors import InputError, Notice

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
Effort = Annotated[str, option(_JUDGING, "quick, normal or thorough.", metavar="LEVEL")]
Confidence = Annotated[float, option(_JUDGING, "The intervals' confidence.", metavar="X")]


@reads_a_table
def assess(
    data: shared.Data,
    model: Annotated[str, option(_JUDGING, f"One of: {_KINDS}", metavar="NAME")] = "auto",
    target: shared.Target = None,
    labels: shared.Labels = None,
    task: shared.Task = None,
    metric: shared.Metric = None,
    method: Method = "auto",
    effort: Effort = "normal",
    confidence: Confidence = 0.95,
    permutations: Annotated[
        int, option(_JUDGING, "Shuffles of the target for a permutation test.", metavar="N")
    ] = 0,
    drop: shared.Drop = None,
    group: shared.Group = None,
    time: shared.Time = None,
    weight: shared.Weight = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    json: shared.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Estimate how well one model will do on new rows.

    \b
    Example:
      fewest assess genes.csv --target cancer --model 'SVC(C=10)' --permutations 99
    """
    study = read_study(locals())
    from fewest import assessment
    from fewest.api.display import progress_display
    from fewest.api.procedures import procedure

    with _fitting(), progress_display(verbose=True) as callback:
        found = assessment.assess(
            procedure(model, study.dataset, metric, effort, seed),
            **data_arguments(study.dataset),
            metric=metric,
            method=method,
            effort=effort,
            confidence=confidence,
            permutations=permutations,
            seed=seed,
            n_jobs=jobs,
            callback=callback,
        )
    named = {study.dataset.names[int(name[1:])]: share for name, share in found.frequencies.items()}
    _tell(replace(found, frequencies=named, held_out=None), study.notices, json)


@reads_a_table
def compare(
    data: shared.Data,
    models: Annotated[str, option(_JUDGING, f"Simplest first. Each is {_KINDS}", metavar="A,B")],
    target: shared.Target = None,
    labels: shared.Labels = None,
    task: shared.Task = None,
    metric: shared.Metric = None,
    method: Method = "auto",
    correction: Annotated[
        str, option(_JUDGING, "holm, bonferroni, bh or by.", metavar="NAME")
    ] = "holm",
    effort: Effort = "normal",
    confidence: Confidence = 0.95,
    drop: shared.Drop = None,
    group: shared.Group = None,
    time: shared.Time = None,
    weight: shared.Weight = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    plot: Plot = None,
    json: shared.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Test whether some models are really better than others.

    \b
    Examples:
      fewest compare churn.csv --target Churn --models logistic,boosting
      fewest compare churn.csv --target Churn --models 'GaussianNB,SVC(C=10)' --method holdout
    """
    study = read_study(locals())
    from fewest import assessment
    from fewest.api.display import progress_display
    from fewest.api.estimators import split_names
    from fewest.api.procedures import procedure

    rivals = {
        name: procedure(name, study.dataset, metric, effort, seed) for name in split_names(models)
    }
    with _fitting(), progress_display(verbose=True) as callback:
        found = assessment.compare(
            rivals,
            **data_arguments(study.dataset),
            metric=metric,
            method=method,
            correction=correction,
            effort=effort,
            confidence=confidence,
            seed=seed,
            n_jobs=jobs,
            callback=callback,
        )
    draw(found, plot)
    _tell(found, study.notices, json)


@reads_a_table
def diagnose(
    data: shared.Data,
    model: Annotated[
        str,
        option(
            _JUDGING, "A built-in model's name, or a class such as 'SVC(C=10)'.", metavar="NAME"
        ),
    ] = "ridge",
    target: shared.Target = None,
    labels: shared.Labels = None,
    task: shared.Task = None,
    metric: shared.Metric = None,
    resamples: Annotated[
        int, option(_JUDGING, "Refits a fold for bias and variance.", metavar="N")
    ] = 20,
    drop: shared.Drop = None,
    group: shared.Group = None,
    time: shared.Time = None,
    weight: shared.Weight = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    plot: Plot = None,
    json: shared.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say whether a model underfits or overfits, and if more rows help.

    \b
    Example:
      fewest diagnose houses.csv --target price --model tree --plot diagnosis.png
    """
    study = read_study(locals())
    from fewest.api.procedures import fixed_model
    from fewest.assessment import diagnosis

    with _fitting():
        found = diagnosis.diagnose(
            fixed_model(model, study.dataset, seed),
            **data_arguments(study.dataset),
            metric=metric,
            n_resamples=resamples,
            seed=seed,
            n_jobs=jobs,
        )
    draw(found, plot)
    _tell(found, study.notices, json)


@contextmanager
def _fitting() -> Iterator[None]:
    """An estimator refuses its settings or the data with a ``ValueError``: that is bad input."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"A model could not be fitted: {' '.join(str(error).split())}") from error


def _tell(found: Any, audit: list[Notice], json: bool) -> None:
    notices = [*audit, *found.notices]
    if json:
        document = {
            name: value
            for name, value in asdict(found).items()
            if name != "held_out" or value is not None
        }
        print_json(warnings_as_json(document, notices))
    else:
        show_warnings(notices)
        show_text(replace(found, notices=()))
