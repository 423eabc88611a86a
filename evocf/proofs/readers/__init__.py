"""Turns each library's fitted models into one form: trees, or linear weights."""
