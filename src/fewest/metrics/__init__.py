"""Metrics as losses. Each is one entry of the registry, which holds all that is known of it."""

from fewest.metrics.losses import balanced_weights
from fewest.metrics.metric import Metric, Needs, Task
from fewest.metrics.registry import METRICS, find_metric, get_metric

__all__ = ["METRICS", "Metric", "Needs", "Task", "balanced_weights", "find_metric", "get_metric"]
