"""An outside cohort: later rows with true values, and a finished model's predictions for them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewest.api.evaluation import Evaluation
from fewest.api.options import read_later
from fewest.api.rows import encoded
from fewest.core.arrays import Floats, Matrix
from fewest.core.errors import Notice, counted
from fewest.metrics import METRICS, Metric
from fewest.metrics.own import resolve_metric
from fewest.record import Evidence, Record
from fewest.record.monitoring import RateWords, monitoring_notices
from fewest.record.run import Unsaved
from fewest.stats import holdout_estimate
from fewest.tables.membership import Membership
from fewest.tables.periods import read_periods
from fewest.targets import HeldOut, Survival
from fewest.targets.follow_up import follow_up_notices
from fewest.validation.monitoring import Monitoring
from fewest.validation.summary import validate
from fewest.validation.tested import TestedOnce


@dataclass(frozen=True)
class Cohort:
    record: Record
    metric: Metric
    source: str
    n_rows: int
    tested: TestedOnce
    membership: Membership | None
    notices: tuple[Notice, ...]
    joins: tuple[str, ...]
    X: Matrix
    """The chosen columns of the rows that have a true value."""
    outputs: Floats
    periods: Membership | None

    @classmethod
    def read(
        cls,
        record: Record,
        data: Any,
        labels: Any,
        label_map: Mapping[Any, Any] | None,
        by: Any,
        metric: Any,
        reading: Mapping[str, Any],
    ) -> Self:
        schema, predictor = record.schema, record.predictor
        table = read_later(schema, data, reading, labels)
        X, notices = encoded(record, table)
        truth = schema.encode_outcome(table, labels, label_map)
        membership = None if by is None else Membership.read(by, table, truth.labelled)
        target, X = truth.response, X[truth.labelled]
        outputs = predictor.outputs(X)
        used, is_weighted = record.metric, truth.rows.weights is not None
        if metric is not None:
            sample = target.values, target.classes
            used = resolve_metric(metric, used.task, *sample, is_weighted=is_weighted)
        wanted = {each.needs for each in (used, *_usual_metrics(used))} | {*target.forms}
        forms = {form: predictor.decision.predictions(outputs, form)[0] for form in wanted}
        tested = TestedOnce.of(target, forms, truth.rows)
        found = (*notices, *truth.notices)
        periods = read_periods(schema, table, truth.labelled, truth.rows.time)
        about = table.source, len(target), tested, membership, found, table.joins
        return cls(record, used, *about, X, outputs, periods)

    @property
    def tested_X(self) -> Matrix:
        return self.X[self.tested.positions]

    def evaluation(self) -> Evaluation:
        record, metric, tested = self.record, self.metric, self.tested
        rows = tested.rows.take(tested.positions)
        found = holdout_estimate(
            tested.target.values,
            tested.forms[metric.needs],
            metric,
            groups=rows.groups,
            time=rows.time,
            sample_weight=rows.weights,
        )
        others = {each.name: tested.estimate(each) for each in _usual_metrics(metric)}
        is_own = record.evidence is not None and metric.name == record.metric_name
        names, words = list(record.schema.names), RateWords.of(record)
        n_calibrating = (
            record.recalibrations[-1].rows if record.recalibrations else record.data.n_rows
        )
        watched = Monitoring.of(
            tested,
            self.tested_X,
            names,
            record.reference,
            n_calibrating,
            self.periods,
            self.membership,
        )
        notices = list(monitoring_notices(watched, words, self.notices))
        if isinstance(tested.target, Survival):
            notices += follow_up_notices(tested.target.values, "these rows")
        return Evaluation(
            **vars(found),
            rows=self.n_rows,
            expected=record.evidence.estimate if record.evidence and is_own else None,
            warnings=tuple(notices),
            metrics={name: each for name, each in others.items() if each},
            validation=validate(
                tested, metric, record.predictor.decision, record.rule, self.membership
            ),
            threshold=record.threshold,
            rule=record.rule,
            joins=self.joins,
            own_metric=metric.own,
            monitoring=watched,
            words=words,
        )

    def as_record(self, found: Evaluation) -> Record:
        """The run's record with these rows as its evidence, from which the report is drawn."""
        metric, tested, target = self.metric, self.tested, self.tested.target
        forms, weights = tested.forms, tested.weights
        held_out = HeldOut(
            np.arange(len(target)),
            target.values,
            forms[metric.needs],
            forms.get("label"),
            forms.get("proba", forms.get("chance")),
            forms.get("score", forms.get("risk")),
        )
        guess = np.repeat(target.baseline(metric, weights), len(target), axis=0)
        part = " that took no part in the model" if self.record.reference else ""
        part = ", among them rows that the model has seen" if any(found.monitoring.seen) else part
        evidence = Evidence(
            found,
            metric.value(metric.loss(target.values, guess, weights)),
            f"{counted(self.n_rows, 'row')}{part}",
            held_out=target.summarise(held_out, weights),
        )
        is_weighted = tested.rows.weights is not None
        data = replace(
            self.record.data, source=self.source, n_rows=self.n_rows, is_weighted=is_weighted
        )
        return replace(
            self.record,
            metric_name=metric.name,
            own_metric=metric.own,
            unsaved=Unsaved(metric, {}),
            evidence=evidence,
            validation=found.validation,
            notices=found.warnings,
            data=data,
        )


def _usual_metrics(like: Metric) -> list[Metric]:
    """The built-in metrics for the same kind of target, less any that only restate another."""
    distinct = {each.function: each for each in reversed(METRICS.values())}
    return [
        each
        for each in METRICS.values()
        if each.task == like.task and distinct[each.function] is each
    ]
