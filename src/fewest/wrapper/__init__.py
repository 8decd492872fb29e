"""Running a search: the driver, the archive and the evaluators."""
