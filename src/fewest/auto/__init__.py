"""Candidate pipelines and the choice among them."""
