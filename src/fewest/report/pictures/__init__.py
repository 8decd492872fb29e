"""Matplotlib functions, one file for each subject."""
