"""Findings about a table, made before any search. Whatever looks at the target only warns."""
