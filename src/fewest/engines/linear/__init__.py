"""Engines for the models that solve one linear system: ridge, least squares and LDA."""
