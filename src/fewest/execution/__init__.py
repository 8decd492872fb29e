"""Where and how tasks run: processes, clusters, and the journal of finished work."""
