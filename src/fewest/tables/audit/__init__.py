"""Findings about a table, made before any search, and what is done about them."""
