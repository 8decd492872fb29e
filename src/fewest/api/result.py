"""What `select` returns, and what `load` gives back."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewest.api import rows
from fewest.api.cohort import Cohort
from fewest.api.documents import selection_document
from fewest.api.evaluation import Evaluation, evaluation_lines
from fewest.api.events import hazard_at, horizon_notices
from fewest.api.fitted import as_estimator
from fewest.api.recalibration import recalibrated
from fewest.assessment.held_out import held_out_frame
from fewest.assessment.pairing import JudgedRun
from fewest.core.arrays import Array, Estimator, Floats
from fewest.core.columns import Columns
from fewest.core.drawing import Drawable
from fewest.core.errors import FewestWarning, InputError, Notice
from fewest.core.files import expanded, guarding_inputs, refuse_to_replace, write_file
from fewest.core.terminal import printable_lines
from fewest.export import export
from fewest.models.base import Pipeline
from fewest.models.custom import Custom, CustomModel
from fewest.models.predictor import ModelSummary
from fewest.record import Record, card, frames, terms
from fewest.record.card_text import card_lines
from fewest.record.decisions import under_rule
from fewest.record.effects import effect_frame
from fewest.record.events import horizon_of
from fewest.record.screen import first_screen
from fewest.record.screen_text import screen_lines
from fewest.stats.estimate import Estimate
from fewest.storage import RunFolder, load_run
from fewest.storage.estimators import dump_estimator
from fewest.storage.layout import REPORT
from fewest.targets.thresholds import ThresholdRule

if TYPE_CHECKING:
    import polars as pl


class Result(Drawable):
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
    def core(self) -> tuple[str, ...]:
        """The chosen columns that nearly every fold chose too, or replaced by a substitute."""
        return self.record.core or ()

    @property
    def model(self) -> ModelSummary:
        return self.record.model

    @property
    def estimator(self) -> Estimator:
        """The model as a fitted scikit-learn estimator, which takes the table as it was given.

        Its ``fit`` makes the whole choice again, so that cross-validating it is honest.
        """
        return as_estimator(self)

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
        return [point.size or len(point.features) for point in self.record.sizes or [self.record]]

    def at(self, size: int | None = None, *, budget: float | None = None) -> "Result":
        """The model with at most ``size`` columns, and its own estimate. Nothing is refitted.

        A size between two of `sizes` gets the smaller. A bundle counts as one column. For a run
        with costs, ``budget`` gives the best model whose columns cost at most so much.
        """
        if budget is not None and size is None:
            return Result(self.record.within(budget))
        if size is None or budget is not None:
            raise InputError("Give either a size or a budget.")
        return Result(self.record.at(size))

    @property
    def threshold(self) -> float | None:
        """The probability of the second of two classes from which a row is given that class."""
        return self.record.threshold

    def with_threshold(
        self,
        threshold: float | None = None,
        *,
        sensitivity: float | None = None,
        specificity: float | None = None,
        error_costs: Mapping[str, float] | None = None,
    ) -> "Result":
        """The same model with its threshold set in another way. Nothing is refitted.

        Figures that depend on the threshold are dropped, since no fold judged the new one.
        """
        rule = ThresholdRule.checked(threshold, sensitivity, specificity, error_costs)
        return Result(under_rule(self.record, rule))

    def predict(
        self,
        data: Any,
        *,
        threshold: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        error_costs: Mapping[str, float] | None = None,
        **reading: Any,
    ) -> Array:
        """A class, a number, a risk score or an expected count for each row, in their order.

        The threshold can be set anew, as in `with_threshold`.
        """
        rule = ThresholdRule.checked(threshold, sensitivity, specificity, error_costs)
        record = under_rule(self.record, rule)
        return _read(record, data, reading).predictions()

    def predict_proba(self, data: Any, *, horizon: float | None = None, **reading: Any) -> Floats:
        """For each row, the probability of each of `classes`, or of the event by ``horizon``."""
        if hazard := hazard_at(self.record, horizon):
            for notice in horizon_notices(self.record, horizon):
                warnings.warn(notice.message, FewestWarning, stacklevel=2)
            outputs = self.record.predictor.outputs(_read(self.record, data, reading).X)
            return hazard.predictions(outputs, "chance")[0]
        if self.classes is None:
            raise InputError("The target is a number, so there are no probabilities. Use predict.")
        return self.record.predictor.predictions(_read(self.record, data, reading).X, "proba")

    def predict_interval(self, data: Any, level: float = 0.9, **reading: Any) -> Floats:
        """For each row, a lower and an upper end that hold this share of the true numbers."""
        interval = rows.intervals(self.record, level)
        return interval(_read(self.record, data, reading).X)

    def explain(self, data: Any, **reading: Any) -> "pl.DataFrame":
        """For each row, what each chosen column or bundle adds to the ``baseline``, which is last.

        A row adds up to its predicted number, to the probability of the second of two classes, or
        to that of the predicted one of more.
        """
        return rows.explanation(self.record, _read(self.record, data, reading).X)

    @guarding_inputs()
    def evaluate(
        self,
        data: Any,
        labels: Any = None,
        *,
        metric: Any = None,
        label_map: Mapping[Any, Any] | None = None,
        by: Any = None,
        report: str | PathLike[str] | None = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        error_costs: Mapping[str, float] | None = None,
        **reading: Any,
    ) -> Evaluation:
        """Judge the model on untouched rows, whose true values are in ``data`` or ``labels``.

        ``by`` is a column, or its values, whose subgroups each get a figure. ``report`` is an HTML
        file to write. The threshold can be set anew, as in `with_threshold`.
        """
        rule = ThresholdRule.checked(threshold, sensitivity, specificity, error_costs)
        record = under_rule(self.record, rule)
        return evaluated(Cohort.read(record, data, labels, label_map, by, metric, reading), report)

    def recalibrated(
        self,
        data: Any,
        labels: Any = None,
        *,
        label_map: Mapping[Any, Any] | None = None,
        **reading: Any,
    ) -> "Result":
        """The same model with only its intercept and slope refitted on these later rows.

        For survival times, the baseline hazard is the intercept. The result says in its warnings
        what was done. It has this one size, and an estimate only in a metric of ranks.
        """
        cohort = Cohort.read(self.record, data, labels, label_map, None, None, reading)
        return Result(recalibrated(cohort))

    def formula(self) -> str:
        """A linear model in full, in the columns' own units and with its calibration."""
        return printable_lines(terms.formula(self.record))

    def coefficient_frame(self) -> "pl.DataFrame":
        """The terms of `formula`, with odds ratios for classes."""
        return terms.coefficient_frame(self.record)

    def points_frame(self) -> "pl.DataFrame":
        """A scorecard: each bin's points, with its training rows and their rate or mean."""
        return card.points_frame(self.record)

    def score_frame(self) -> "pl.DataFrame":
        """What a scorecard predicts at each score, which is the sum of a row's points."""
        return card.score_frame(self.record)

    def predict_points(self, data: Any, **reading: Any) -> "pl.DataFrame":
        """For each row, a scorecard's score and the points that each column gives it."""
        return card.row_points(self.record, _read(self.record, data, reading).X)

    def effect_frame(self, columns: Columns | None = None) -> "pl.DataFrame":
        """The accumulated local effect of each chosen column, or of ``columns``, as predictions."""
        return effect_frame(self.record, columns)

    def subgroup_frame(self) -> "pl.DataFrame":
        """The estimate within each subgroup, for a run that was given ``by``."""
        return frames.subgroup_frame(self.record)

    def threshold_frame(self) -> "pl.DataFrame":
        """The held-out sensitivity, specificity and net benefit at each threshold."""
        return frames.threshold_frame(self.record)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Save the run and its report in a folder, for `fewest.load`."""
        with RunFolder(path, overwrite=overwrite) as folder:
            save_into(folder, self.record)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from fewest.report.page import render

        _check_page_name(path, self.record)
        write_file(path, render(self.record).encode())

    def supplement(self, folder: str | PathLike[str]) -> None:
        """Write tables, vector figures, Methods and a TRIPOD+AI checklist, for a paper.

        Each row's held-out prediction goes in only from a result of `fewest.select` itself.
        """
        from fewest.report.supplement import write_supplement

        write_supplement(self.record, folder)

    def export(
        self,
        path: str | PathLike[str],
        *,
        table: str | None = None,
        dialect: str | None = None,
        id: str | None = None,
    ) -> None:
        """Write the whole pipeline as a ``.sql`` query or an ``.onnx`` graph.

        The query reads ``table``, by default ``data``, and copies its column ``id`` if one is
        named. ``dialect`` is ``postgres``, ``mysql``, ``bigquery``, ``duckdb`` or ``sqlite``; by
        default both of the last two run the query.
        """
        export(self.record, path, table, dialect, id)

    def feature_frame(self) -> "pl.DataFrame":
        """Each chosen column: how often outer folds chose it, the score without it, stand-ins."""
        return frames.feature_frame(self.record)

    def substitute_frame(self) -> "pl.DataFrame":
        """The unchosen columns that could replace a chosen one, and the held-out change if so."""
        return frames.substitute_frame(self.record)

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

    def _judged(self, name: str) -> JudgedRun:
        """What `fewest.compare` needs of a result."""
        record, metric = self.record, self.record.metric
        if record.evidence is None or record.blocks is None or record.training is None:
            raise InputError(
                f"{name!r} holds no held-out losses to compare. Run select again with this "
                "version of fewest, and with --assess auto, nested or holdout."
            )
        has_sides = metric.name in ("f1", "average_precision") or metric.own is not None
        question = tuple(record.class_names) if has_sides else ()
        return JudgedRun(
            metric,
            (horizon_of(record),) if metric.needs == "chance" else question,
            record.evidence.estimate,
            record.evidence.description,
            record.training.identity,
            record.blocks,
        )

    def __repr__(self) -> str:
        screen = screen_lines(first_screen(self.record, shell=False))
        return "\n".join([*map(str, screen), *card_lines(self.record)])

    def _repr_html_(self) -> str:
        from fewest.report.page import render_summary

        return render_summary(self.record)


def _read(record: Record, data: Any, reading: Mapping[str, Any]) -> rows.LaterRows:
    later = rows.LaterRows.read(record, data, reading)
    for notice in later.notices:
        warnings.warn(notice.message, FewestWarning, stacklevel=3)
    return later


def evaluated(cohort: Cohort, report: str | PathLike[str] | None) -> Evaluation:
    if report is None:
        return cohort.evaluation()
    from fewest.report.page import render_cohort

    _check_page_name(report, cohort.record)
    found = cohort.evaluation()
    record, miss = cohort.as_record(found), evaluation_lines(found).get("Miss")
    page = render_cohort(record, found.expected, miss, found.metrics, found.monitoring)
    write_file(report, page.encode())
    return found


def _check_page_name(path: str | PathLike[str], record: Record) -> None:
    with guarding_inputs(record.data.source):
        refuse_to_replace(path)
    if (suffix := Path(path).suffix.lower()) in (".pdf", ".docx", ".png", ".svg", ".md"):
        raise InputError(f"The report is a web page, not {suffix}. End its name in .html.")
    if suffix not in (".html", ".htm", "") and expanded(path).is_file():
        raise InputError(f"The report would replace {path}. End its name in .html.")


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
    sizes = tuple(_with_own_models(point, change) for point in record.sizes)
    kits = tuple(_with_own_models(kit, change) for kit in record.kits)
    return replace(record, predictor=predictor, sizes=sizes, kits=kits, unsaved=None)
