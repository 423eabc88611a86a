"""Plans: a few actions that many rows share, with their search, words and picture."""
