"""Orders of relevance, and where to cut them."""
