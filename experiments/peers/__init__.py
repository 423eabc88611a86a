"""The peers' adapters.

Each takes a case and its scorer, prepares the data once, and returns a function from a one-row
frame to a frame of counterfactuals. It returns None for a model that the peer cannot explain.
"""
