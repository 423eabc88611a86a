"""Reads fitted models, and proves what is nearest under them with an integer program."""
