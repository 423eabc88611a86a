"""Plots and HTML, drawn from plain frames."""
