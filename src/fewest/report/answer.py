"""What only the report's first screen has. Its sentences are in `fewest.record.screen`."""

from dataclasses import dataclass

from fewest.record import Record
from fewest.report.names import legible


@dataclass(frozen=True)
class Gauge:
    """The estimate, its interval and the baseline, as percentages of a line."""

    low: float
    value: float
    high: float
    baseline: float


def gauge(record: Record) -> Gauge | None:
    if record.evidence is None:
        return None
    estimate = record.evidence.estimate
    values = estimate.low, estimate.value, estimate.high, record.evidence.baseline
    least, most = min(0, *values), max(float(record.metric.gain), *values)
    return Gauge(*(100 * (value - least) / ((most - least) or 1) for value in values))


def target_name(record: Record) -> str:
    return legible(record.data.target, 60)
