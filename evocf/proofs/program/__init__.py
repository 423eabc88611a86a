"""Turns models as read and a target into an integer program, and solves it."""
