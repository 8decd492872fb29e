"""Feature selectors for scikit-learn."""
