"""What ``--json`` prints. Across all documents, a key has one meaning and one type."""

from dataclasses import asdict, is_dataclass
from math import isfinite
from typing import TYPE_CHECKING, Any

from fewest.core.errors import Notice

if TYPE_CHECKING:
    from fewest.assessment.comparison import Comparison
    from fewest.assessment.diagnosis import Diagnosis
    from fewest.assessment.summary import Assessment
    from fewest.ranking.table import RankTable
    from fewest.record import Record
    from fewest.targets.thresholds import ThresholdRule
    from fewest.validation.monitoring import Monitoring
    from fewest.validation.summary import Validation

Document = dict[str, Any]


def selection_document(record: "Record") -> Document:
    from fewest.record.card import card_of, points_frame
    from fewest.record.curve import size_rows
    from fewest.record.events import horizon_of
    from fewest.record.wording import comparison  # Too slow to load for a plan, or for help.

    evidence, classes = record.evidence, record.schema.classes
    return document(
        features=record.features,
        model=record.model.name,
        model_details=record.model,
        task=record.metric.task,
        classes=None if classes is None else classes.tolist(),
        horizon=horizon_of(record),
        metric=record.metric_name,
        estimate=evidence and evidence.estimate,
        assessment=evidence and evidence.description,
        optimism=evidence and evidence.optimism,
        selection_score=record.selection_score,
        baseline=evidence and evidence.baseline,
        against_baseline=evidence and evidence.against_baseline,
        against_all_columns=evidence and evidence.against_all_columns,
        against_kept=evidence and evidence.against_kept,
        conclusion=comparison(record),
        standing_out=record.marks,
        stability=evidence and evidence.stability,
        **take(record.search, "cost", "leanest", "curve"),
        bundles=record.bundles,
        scorecard=card_of(record) and points_frame(record).to_dicts(),
        recalibrations=record.recalibrations,
        **validation_keys(record.validation, record.threshold, record.rule),
        sizes=[
            take(row, "size", "features", "model", "cost", "estimate", "against_chosen")
            for row in size_rows(record)
        ],
        size_reason=record.size_reason or None,
        **take(record, "core", "substitutes"),
        rows=record.data.n_rows,
        columns=record.data.n_columns,
        reading=record.data.reading,
        seed=record.provenance.seed,
        cut_short=record.cut_short,
        warnings=record.notices,
    )


def validation_keys(
    found: "Validation", threshold: float | None, rule: "ThresholdRule | None"
) -> Document:
    from fewest.validation.calibration import INTERCEPT, SLOPE
    from fewest.validation.decisions import EXPECTED_COST, RATES

    figures = {name: found.at_threshold.get(name) for name in (*RATES, EXPECTED_COST)}
    return {
        "decision": None if threshold is None else {"threshold": threshold, "rule": rule} | figures,
        **{name: found.calibration.get(name) for name in (SLOPE, INTERCEPT)},
        **take(found, "by", "subgroups", "at_horizon"),
    }


def monitoring_keys(found: "Monitoring") -> Document:
    shifts = {name: shift.psi for name, shift in found.column_shifts.items()}
    return {
        "predicted": found.overall and found.overall.predicted,
        "observed": found.overall and found.overall.observed,
        "miscalibrated": found.mismatch is not None and found.mismatch.is_clear,
        "psi": found.score_shift and {"score": found.score_shift.psi, "by_column": shifts},
        "gains": [vars(band) for band in found.gains],
        "period": found.period,
        "periods": [take(part, "name", "rows", "predicted", "observed") for part in found.periods],
    }


def ranking_document(table: "RankTable") -> Document:
    return document(
        features=table.chosen,
        **take(table, "ranker", "correction", "level"),
        probes=table.n_probes,
        adjusted_for=table.adjusted_for,
        ranking=table.columns,
        warnings=table.notices,
    )


def assessment_document(found: "Assessment") -> Document:
    return document(
        metric=found.estimate.metric,
        estimate=found.estimate,
        assessment=found.description,
        baseline=found.baseline.value,
        **take(found, "against_baseline", "selection_score", "stability", "frequencies"),
        **take(found, "fold_values", "permutation"),
        warnings=found.notices,
    )


def comparison_document(found: "Comparison") -> Document:
    return document(
        metric=found.estimates[found.best].metric,
        estimates=[{"name": name, **asdict(each)} for name, each in found.estimates.items()],
        assessment=found.description,
        **take(found, "differences", "best", "preferred", "correction"),
        warnings=found.notices,
    )


def diagnosis_document(found: "Diagnosis") -> Document:
    return document(
        **take(found.verdict, "fit", "more_rows_help"),
        conclusion=found.verdict.message,
        **take(found, "metric", "training", "held_out", "baseline"),
        **take(found, "decomposition", "learning_curve", "complexity_curve"),
        warnings=found.notices,
    )


def take(source: object, *names: str) -> Document:
    return {name: getattr(source, name) for name in names}


def document(**values: Any) -> Document:
    return _plain(values)


def _plain(value: Any) -> Any:
    """Nothing but what JSON can say. A figure that is not finite does not exist."""
    if isinstance(value, Notice):
        return {"code": value.code, "message": value.message, "column_names": list(value.columns)}
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not isfinite(value) else value
