"""Audits: who among many rows has recourse, with comparisons, plots and the report."""
