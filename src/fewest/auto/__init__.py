"""Candidate pipelines and the choice among them."""

from fewest.auto.estimators import AutoClassifier, AutoRegressor

__all__ = ["AutoClassifier", "AutoRegressor"]
