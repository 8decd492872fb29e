"""What `select` returns, and what `load` gives back."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewest.api.documents import selection_document
from fewest.api.evaluation import Evaluation
from fewest.api.occurrences import chance_columns, exposures, hazard_at
from fewest.api.options import read_later
from fewest.assessment.held_out import held_out_frame
from fewest.auto.summary import ModelSummary
from fewest.core.arrays import Array, Estimator, Floats, Matrix
from fewest.core.errors import FewestWarning, InputError, Notice
from fewest.core.files import write_file
from fewest.metrics import Needs
from fewest.metrics.own import resolve_metric
from fewest.models.base import Pipeline
from fewest.models.custom import Custom, CustomModel
from fewest.record import Record, frames
from fewest.record.curve import PICKING, size_lines
from fewest.record.wording import summary_lines
from fewest.stats import holdout_estimate
from fewest.stats.estimate import Estimate
from fewest.storage import RunFolder, load_run
from fewest.storage.estimators import dump_estimator
from fewest.storage.layout import REPORT

if TYPE_CHECKING:
    import polars as pl


class Result:
    """The chosen columns, the fitted model, and how well they will do on new rows.

    New rows may be a path, a frame or an array. Columns are matched by name, and only the chosen
    ones are needed. Keywords beyond those shown say how to read a file, as in `fewest.select`.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        """The plain data behind everything here. Its layout is internal, and may change."""

    @property
    def features(self) -> list[str]:
        """The chosen columns' original names, in the order in which they were picked."""
        return list(self.record.features)

    @property
    def model(self) -> ModelSummary:
        return self.record.model

    @property
    def metric(self) -> str:
        return self.record.metric_name

    @property
    def classes(self) -> Array | None:
        """The classes, in the order of `predict_proba`'s columns; None for a numeric target."""
        return self.record.schema.classes

    @property
    def estimate(self) -> Estimate | None:
        """The metric on new rows, with its interval. None if it was not asked for, or withheld."""
        return self.record.evidence.estimate if self.record.evidence else None

    @property
    def baseline(self) -> float | None:
        """The metric of a guess made without any column."""
        return self.record.evidence.baseline if self.record.evidence else None

    @property
    def selection_score(self) -> float:
        """The search's own score, on the metric's scale. It is optimistic: do not report it."""
        return self.record.selection_score

    @property
    def warnings(self) -> list[Notice]:
        return list(self.record.notices)

    @property
    def cut_short(self) -> bool:
        """Whether a limit on time or evaluations ended some of the work."""
        return self.record.cut_short

    @property
    def sizes(self) -> list[int]:
        """The sizes for which `at` has a model."""
        return [each.size or len(each.features) for each in self.record.sizes or [self.record]]

    def at(self, size: int) -> "Result":
        """The best model with at most ``size`` columns, and its own estimate. Nothing is refitted.

        A size between two of `sizes` gets the smaller. A bundle counts as one column.
        """
        return Result(self.record.at(size))

    def predict(self, data: Any, **reading: Any) -> Array:
        """A class, a number, a risk score or an expected count for each row, in their order."""
        if (classes := self.classes) is None:
            return self._predictions(data, reading, "value")
        return classes[self._predictions(data, reading, "label")]

    def predict_proba(self, data: Any, *, horizon: float | None = None, **reading: Any) -> Floats:
        """For each row, the probability of each of `classes`, or of the event by ``horizon``."""
        if hazard := hazard_at(self.record, horizon):
            outputs = self.record.predictor.outputs(self._encoded(data, reading)[0])
            return hazard.predictions(outputs, "chance")[0]
        if self.classes is None:
            raise InputError("The target is a number, so there are no probabilities. Use predict.")
        return self._predictions(data, reading, "proba")

    def evaluate(
        self,
        data: Any,
        labels: Any = None,
        *,
        metric: Any = None,
        label_map: Mapping[Any, Any] | None = None,
        **reading: Any,
    ) -> Evaluation:
        """Judge the model on untouched rows, whose true values are in ``data`` or ``labels``."""
        record = self.record
        table = read_later(record.schema, data, reading, labels)
        X, notices = record.schema.encode(table)
        truth = record.schema.encode_outcome(table, labels, label_map)
        used = record.metric
        if metric is not None:
            is_weighted = truth.rows.weights is not None
            used = resolve_metric(
                metric, used.task, truth.target, self.classes, is_weighted=is_weighted
            )
        predictions = record.predictor.predictions(X, used.needs)[truth.labelled]
        found = holdout_estimate(
            truth.target,
            predictions,
            used,
            groups=truth.rows.groups,
            time=truth.rows.time,
            sample_weight=truth.rows.weights,
        )
        return Evaluation(
            **vars(found),
            rows=len(truth.target),
            expected=self.estimate if used.name == self.metric else None,
            warnings=(*notices, *truth.notices),
            own_metric=used.own,
        )

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Save the run and its report in a folder, for `fewest.load`."""
        with RunFolder(path, overwrite=overwrite) as folder:
            save_into(folder, self.record)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from fewest.report.page import render

        if (suffix := Path(path).suffix.lower()) in (".pdf", ".docx", ".png", ".svg", ".md"):
            raise InputError(f"The report is a web page, not {suffix}. End its name in .html.")
        write_file(path, render(self.record).encode())

    def feature_frame(self) -> "pl.DataFrame":
        """Each chosen column: how often outer folds chose it, the score without it, stand-ins."""
        return frames.feature_frame(self.record)

    def frequency_frame(self) -> "pl.DataFrame":
        """The columns that outer folds chose most often, in the final model or not."""
        return frames.frequency_frame(self.record)

    def size_frame(self) -> "pl.DataFrame":
        """Each size's columns, model and estimate, and its difference from the chosen model."""
        return frames.size_frame(self.record)

    def curve_frame(self) -> "pl.DataFrame":
        """The search score, and the cost if there are costs, against the number of columns."""
        return frames.curve_frame(self.record)

    def model_frame(self) -> "pl.DataFrame":
        """Each candidate pipeline at its best size and setting, with its search score."""
        return frames.model_frame(self.record)

    def confusion_frame(self) -> "pl.DataFrame":
        """How many held-out rows of each true class were given each prediction."""
        return frames.confusion_frame(self.record)

    def held_out_frame(self) -> "pl.DataFrame":
        """Each tested row: its position, its fold, the true value and the held-out prediction."""
        return held_out_frame(self.record.unsaved and self.record.unsaved.held_out)

    def to_dict(self) -> dict[str, Any]:
        """The document that ``fewest select --json`` prints."""
        return selection_document(self.record)

    def __repr__(self) -> str:
        lines = [f"Warning: {each.message}" for each in self.record.notices]
        answer = [f"{name:<13}{text}" for name, text in summary_lines(self.record).items()]
        table = size_lines(self.record)
        return "\n".join(lines + answer + (["", *table, PICKING] if table else []))

    def _repr_html_(self) -> str:
        from fewest.report.page import render_summary

        return render_summary(self.record)

    def _predictions(self, data: Any, reading: Mapping[str, Any], needs: Needs) -> Array:
        X, exposed = self._encoded(data, reading)
        predictions = self.record.predictor.predictions(X, needs)
        return predictions if exposed is None else predictions * exposed

    def _encoded(self, data: Any, reading: Mapping[str, Any]) -> tuple[Matrix, Floats | None]:
        table = read_later(self.record.schema, data, reading)
        X, notices = self.record.schema.encode(table)
        exposed = exposures(self.record, table, notices)
        for notice in notices:
            warnings.warn(notice.message, FewestWarning, stacklevel=4)
        return X, exposed


def load(path: str | PathLike[str], *, trust: Collection[str] | bool = ()) -> Result:
    """Open a saved run. No code in it is run.

    ``trust`` matters only where the model is a user's own estimator. It lists the types that the
    estimator may import beyond those known to be safe; the refusal names them.
    """
    record, estimator = load_run(path, Record, trust=trust)
    estimators = iter(estimator if isinstance(estimator, list) else [estimator])
    return Result(_with_own_models(record, lambda model: [next(estimators)]))


def check_savable(pipelines: Iterable[Pipeline]) -> None:
    """Refuse before the work, and not after it, an estimator that a run could not hold."""
    for family in dict.fromkeys(pipeline.family for pipeline in pipelines):
        if isinstance(family, Custom):
            dump_estimator(family.estimator)


def save_into(folder: RunFolder, record: Record) -> None:
    from fewest.report.page import render

    estimators: list[Estimator] = []

    def take_out(model: CustomModel) -> list[Estimator]:
        estimators.extend(model.estimators)
        return []

    plain, report = _with_own_models(record, take_out), {REPORT: render(record).encode()}
    folder.save(plain, estimator=estimators or None, extra_files=report)


def _with_own_models(record: Record, change: Callable[[CustomModel], list[Estimator]]) -> Record:
    """The record with each user's estimator changed: the chosen one, then those of the curve."""
    predictor = record.predictor
    if isinstance(model := predictor.model, CustomModel):
        predictor = replace(
            predictor, model=CustomModel(change(model), model.n_classes, model.task)
        )
    sizes = tuple(_with_own_models(each, change) for each in record.sizes)
    return replace(record, predictor=predictor, sizes=sizes, unsaved=None)


def score_sheet(
    record: Record,
    data: Any,
    identifier: str | None,
    reading: Mapping[str, Any],
    horizon: float | None = None,
) -> tuple[dict[str, Any], list[Notice]]:
    """Columns by name: the ``identifier`` as it was written, then the model's answers."""
    table = read_later(record.schema, data, reading)
    X, notices = record.schema.encode(table)
    answers = _answers(record, X, horizon)
    if (exposed := exposures(record, table, notices)) is not None:
        answers = {"prediction": answers["prediction"] * exposed, "rate": answers["prediction"]}
    if identifier is None:
        return answers, notices
    name = table.names[table.find(identifier)]
    return {f"id_{name}" if name in answers else name: table.text(identifier), **answers}, notices


def _answers(record: Record, X: Matrix, horizon: float | None) -> dict[str, Array]:
    outputs, decision = record.predictor.outputs(X), record.predictor.decision
    chances = chance_columns(record, outputs, horizon)
    if (classes := record.schema.classes) is None:
        return {"prediction": decision.predictions(outputs, "value")[0], **chances}
    names = (f"probability_{name}" for name in record.class_names)
    probabilities = zip(names, decision.predictions(outputs, "proba")[0].T, strict=True)
    return {"prediction": classes[decision.predictions(outputs, "label")[0]], **dict(probabilities)}
