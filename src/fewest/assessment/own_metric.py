"""The metric of a run, which may be the user's own and may ask for more than predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fewest.core.arrays import Array, Estimator, Ints, take_rows
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.metrics import Metric
from fewest.metrics.own import is_own, resolve_metric
from fewest.models.requests import asked_by_scorer


@dataclass(frozen=True)
class _FactsOfRows:
    data: Dataset
    keywords: Mapping[str, str]

    def __call__(self, rows: Ints, y: Array) -> tuple[Any, Any, dict[str, Any]]:
        assert self.data.metadata is not None
        metadata = self.data.metadata.take(rows)
        further = {
            self.keywords[n]: value for n, value in metadata.arguments(self.keywords).items()
        }
        return take_rows(self.data.X, rows), metadata.labelled(y), further


def metric_for(
    metric: Any, data: Dataset, estimators: Sequence[Estimator] = (), *, method: str = "auto"
) -> Metric:
    """A name, a scorer or a function as the metric that judges ``estimators`` on ``data``."""
    if is_own(metric) and method in ("bbc", ".632", ".632+"):
        raise InputError(f"The method {method!r} needs a built-in metric. Use 'nested'.")
    keywords = asked_by_scorer(metric, data.metadata.params if data.metadata else ())
    return resolve_metric(
        metric,
        data.task,
        data.target,
        data.classes,
        is_weighted=data.rows.weights is not None,
        has_probabilities=all(
            hasattr(e, "predict_proba") for e in estimators if hasattr(e, "predict")
        ),
        facts=_FactsOfRows(data, keywords) if data.metadata else None,
        keywords=list(keywords.values()),
    )
