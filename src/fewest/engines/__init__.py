"""Fast models that score whole batches of subsets."""
