"""The main job in one call, and the questions around it that the command line asks."""
