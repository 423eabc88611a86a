"""Advice: round ranges that hold, their search, their letter and their picture."""
