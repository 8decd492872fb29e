"""The vocabulary that every other package shares: problems, subsets, batches, metrics, errors."""
