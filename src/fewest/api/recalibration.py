"""A finished model whose intercept and slope are fitted anew, on later rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
from scipy import special

from fewest.api.cohort import Cohort
from fewest.api.rows import residual_model
from fewest.core.arrays import Floats
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.record import Record
from fewest.record.run import Recalibration
from fewest.tables import Schema
from fewest.targets import Decision, Survival, Target
from fewest.targets.follow_up import well_followed_until
from fewest.targets.links import Hazard
from fewest.validation.conformal import common_sign
from fewest.validation.decisions import operating_curve
from fewest.validation.summary import Validation
from fewest.validation.tested import TestedOnce

_LEAST_WORTH = 20
_LEAST_SLOPE, _ROUNDING = 1e-3, 1e-9
_NOT_OF_THE_NEW_MODEL = ("rate-missed", "one-class-predicted", "short-follow-up", "few-at-risk")


def recalibrated(cohort: Cohort) -> Record:
    """The columns, the fitted model and so the order of the rows stay as they are."""
    record, old, metric = cohort.record, cohort.tested, cohort.record.metric
    target, outputs, source = old.target, cohort.outputs[:, old.positions], cohort.source
    _check_suffices(target, source)
    if record.features and np.ptp(outputs, axis=1).max() <= _ROUNDING * np.abs(outputs).max():
        raise InputError(
            f"The model gives every row of {source} the same prediction, so they show no slope. "
            f"Check {listing(record.features)}."
        )
    if record.rule is not None:
        metric = record.rule.for_rows(metric, target.values, old.weights)
    decision = target.recalibrated(outputs, old.weights, metric)
    intercept, slope = _line(record.predictor.decision, decision, outputs)
    if slope is not None and slope < _LEAST_SLOPE:
        raise InputError(
            f"The model's predictions do not rise with the outcome in {source}, so no calibration "
            "can mend it. Check the labels, or run select on these rows."
        )
    forms = {form: decision.predictions(cohort.outputs, form)[0] for form in old.forms}
    tested = replace(old, forms={form: said[old.positions] for form, said in forms.items()})
    done = Recalibration(PureWindowsPath(source).name, len(target), intercept, slope)
    kept = (notice for notice in record.notices if notice.code not in _NOT_OF_THE_NEW_MODEL)
    changed = replace(
        record,
        predictor=replace(record.predictor, decision=decision),
        schema=_with_follow_up(record.schema, target),
        recalibrations=(*record.recalibrations, done),
        notices=(*kept, _notice(done), *_of_rows(cohort, done.source)),
        reference=record.reference and record.reference.recalibrated(cohort.tested_X, tested),
        validation=Validation(
            operating=operating_curve(tested) if record.threshold is not None else None
        ),
        # No fold judged the new calibration. Only a metric of ranks is the same under it.
        evidence=replace(record.evidence, held_out=None)
        if record.evidence and metric.needs in ("score", "risk") and target.n_classes <= 2
        else None,
        unsaved=record.unsaved and replace(record.unsaved, held_out={}),
        sizes=(),
        kits=(),
        effects={},
        output_span=None,
        blocks=None,
    )
    return replace(changed, misses=residual_model(changed, cohort.X, tested, _sign(record, tested)))


def _of_rows(cohort: Cohort, source: str) -> Iterator[Notice]:
    for notice in cohort.notices:
        yield replace(notice, message=f"In recalibrating on {source}: {notice.message}")
    reference = cohort.record.reference
    if reference and reference.seen[0].share_of(cohort.tested_X, cohort.tested.target):
        message = (
            f"{source} holds rows that the model was trained on, so the new calibration may be "
            "too sure of itself. Recalibrate on rows that it has never seen."
        )
        yield Notice("training-rows", message)


def _sign(record: Record, tested: TestedOnce) -> int:
    sign = common_sign(tested.target)
    return sign if record.misses is None or record.misses.sign == sign else 0


def _check_suffices(target: Target, source: str) -> None:
    if target.classes is not None:
        counts = np.bincount(target.values, minlength=target.n_classes)
        if absent := target.classes[counts == 0].tolist():
            raise InputError(
                f"{source} has no row of {listing(absent)}, so it cannot show how common that is. "
                "Recalibrate on rows of every class."
            )
    if target.worth() < _LEAST_WORTH:
        what = "rows" if target.task == "regression" else "rows with the outcome"
        raise InputError(
            f"{source} has too few {what} to fit an intercept and a slope. Recalibrate on more."
        )
    if isinstance(target, Survival) and target.horizon > (
        until := well_followed_until(target.values)
    ):
        raise InputError(
            f"The horizon is {target.horizon:g}, but few rows of {source} or none were followed "
            f"beyond {until:g}, so the chances would come out too low. Follow them for longer."
        )


def _with_follow_up(schema: Schema, target: Target) -> Schema:
    """The baseline hazard now ends with these rows' follow-up."""
    if schema.target is None or schema.target.follow_up is None:
        return schema
    longest, until = float(target.values["time"].max()), well_followed_until(target.values)
    follow_up = replace(schema.target.follow_up, longest=longest, well_followed_until=until)
    return replace(schema, target=replace(schema.target, follow_up=follow_up))


def _line(old: Decision, new: Decision, outputs: Floats) -> tuple[float | None, float | None]:
    """The new predictions as a line in the old ones, on the scale on which that is exact."""
    if old.frequencies is not None and new.frequencies is not None and old.link == "softmax":
        return None, float(new.frequencies.slopes[0] / old.frequencies.slopes[0]) if np.ptp(
            outputs
        ) else None
    ends = outputs.mean() + outputs.std() * np.array([0.0, 0.1])[None, :, None]
    (before, higher), (after, further) = (_on_link_scale(decision, ends) for decision in (old, new))
    slope = (
        float((further - after) / (higher - before))
        if abs(higher - before) > 1e-12 * abs(before)
        else None
    )
    intercept = float(after - (1 if slope is None else slope) * before)
    return intercept if np.isfinite(intercept) else None, slope


def _on_link_scale(decision: Decision, outputs: Floats) -> Floats:
    """Log odds, log rates, the log of the cumulative hazard at the horizon, or plain numbers."""
    answers = decision.answers(outputs)[:, -1]
    if isinstance(hazard := decision.inverse_link, Hazard):
        return answers + np.log(max(hazard.baseline(hazard.horizon)[0], 1e-300))
    if decision.link == "identity":
        return answers
    return special.logit(answers) if decision.link == "logit" else np.log(answers)


def _notice(done: Recalibration) -> Notice:
    fitted = {"intercept": done.intercept, "slope": done.slope}
    figures = ", ".join(
        f"{name} {value:.3g}" for name, value in fitted.items() if value is not None
    )
    message = (
        f"The calibration was refitted on {counted(done.rows, 'row')} of {done.source}"
        f"{f' ({figures})' * bool(figures)}. The columns and the order of the predictions are as "
        "they were. Evaluate it on other rows."
    )
    return Notice("recalibrated", message)
