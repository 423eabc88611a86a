"""Advice is the same search, on round values and with a sterner test of validity."""
