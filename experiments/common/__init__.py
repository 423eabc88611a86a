"""The tables, models, scoring and printing that the experiments share."""
