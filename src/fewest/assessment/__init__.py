"""Honest estimates, comparisons and diagnoses."""
