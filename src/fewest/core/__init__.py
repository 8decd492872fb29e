"""The vocabulary that every other package shares: arrays, subsets, units, errors."""
