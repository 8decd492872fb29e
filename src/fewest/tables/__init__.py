"""Reading, typing and auditing tables."""
