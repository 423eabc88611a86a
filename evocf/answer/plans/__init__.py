"""Plans of a few shared actions for many rows: their data, words, picture and file."""
