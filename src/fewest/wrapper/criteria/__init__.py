"""Evaluators that judge a subset without cross-validation, so each gives one loss a subset."""
