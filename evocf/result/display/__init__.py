"""Prepares results for the views."""
