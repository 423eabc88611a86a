"""Asks the models in shared, timely calls, and reads their outputs against the target."""
