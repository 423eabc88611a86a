"""Reads the CSV and Parquet files that people have into the table that a model expects."""
