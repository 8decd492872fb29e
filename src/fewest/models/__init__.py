"""The families of models that the automatic choice draws on, and users' own estimators."""
